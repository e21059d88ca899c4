/* A paddle learns to catch a falling ball, drawn in the terminal.
 *     cc -O2 catch.c -o catch && ./catch
 */
#define GAMEBOTS_IMPLEMENTATION
#include "gamebots.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#define wait_a_frame() Sleep(16)
#else
#include <poll.h>
#define wait_a_frame() poll(NULL, 0, 16)
#endif

enum { WIDTH = 60, HEIGHT = 60, REACH = 4, ROUND = 20 };

static void draw(float paddle, float ball, int height) {
    char line[WIDTH + 2 * REACH + 2] = {0};
    memset(line, ' ', sizeof line - 1);
    memset(line + (int)paddle, '=', 2 * REACH + 1);
    line[(int)ball + REACH] = "Oo."[3 * height / (HEIGHT + 1)]; /* it grows as it nears */
    printf("|%s|\r", line);
    fflush(stdout);
    wait_a_frame();
}

int main(void) {
    static const float low[] = {-1.5f}, high[] = {1.5f};
    static const char *const senses[] = {"ball ahead", "ball height"};
    gb_options options;
    memset(&options, 0, sizeof options);
    options.name = "catch-c";
    options.size = 2, options.names = senses;
    options.continuous = 1, options.low = low, options.high = high;
    options.rate = 15, options.every = 4;
    gb_bot *bot = gb_open(&options);

    const char *seed = getenv("GAMEBOTS_SEED"); /* each launched copy gets its own */
    srand(seed ? (unsigned)atoi(seed) : 0);
    float paddle = WIDTH / 2;
    for (int balls = 1, caught = 0; !gb_error(bot); balls++) {
        float ball = (float)(rand() % WIDTH);
        for (int height = HEIGHT; height >= 0; height--) {
            float obs[] = {ball - paddle, (float)height};
            bool landed = height == 0, hit = landed && obs[0] <= REACH && obs[0] >= -REACH;
            float miss = (obs[0] < 0 ? -obs[0] : obs[0]) / WIDTH;
            const float *action = gb_act(bot, obs, landed ? hit - miss : 0, landed);
            caught += hit;
            if (!landed) paddle += action[0];
            paddle = paddle < 0 ? 0 : paddle > WIDTH ? WIDTH : paddle;
            if (!gb_lockstep(bot)) draw(paddle, ball, height);
        }
        if (balls % ROUND == 0) {
            printf("caught %d of %d%*s\n", caught, ROUND, WIDTH, "");
            fflush(stdout);
            caught = 0;
        }
    }
    gb_close(bot);
    return 1;
}
