/* See drive.py. */
#define GAMEBOTS_IMPLEMENTATION
#include "gamebots.h"
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *script;
static float take(void) {
    float value;
    return fscanf(script, "%f", &value) == 1 ? value : 0;
}
#define COLUMN(type, name, count) \
    static type name[1 << 16];    \
    for (int i = 0, all = count; i < all; i++) name[i] = (type)take()

int main(void) {
    static const char *const names[] = {"höhe", "b"};
    gb_options given;
    int options = 0;
    memset(&given, 0, sizeof given);
    script = fopen(getenv("SCRIPT"), "r");
    given.name = "driven";
    given.size = (int)take(), given.continuous = (int)take(), given.choice_count = (int)take();
    given.every = (int)take(), given.lockstep = take() != 0, given.deadline = take();
    if (take()) {
        given.frozen = given.opponent = true;
        given.names = names, given.rate = 7.5, given.learner = "auto", given.seed = 5;
        given.settings = " history=2  discount=0.75";
    }
    COLUMN(float, low, given.continuous);
    COLUMN(float, high, given.continuous);
    COLUMN(int, choices, given.choice_count);
    given.low = low, given.high = high, given.choices = choices;
    for (int i = 0; i < given.choice_count; i++) options += choices[i];
    int width = given.continuous + given.choice_count;
    gb_bot *bot = gb_open(&given);

    for (int command; (command = (int)take());) {
        float value = take();
        gb_batch batch;
        memset(&batch, 0, sizeof batch);
        if (command == 1) {
            int rows = (int)value, has_mask = (int)take(), has_applied = (int)take();
            COLUMN(int, ids, rows);
            COLUMN(float, reward, rows);
            COLUMN(bool, terminated, rows);
            COLUMN(bool, truncated, rows);
            COLUMN(bool, human, rows);
            COLUMN(float, obs, rows * given.size);
            COLUMN(bool, mask, has_mask * rows * options);
            COLUMN(float, applied, has_applied * rows * width);
            gb_batch all = {rows, ids, obs, reward, terminated, truncated, has_mask ? mask : NULL, has_applied ? applied : NULL, human};
            bool plain = rows == 1 && !ids[0] && !truncated[0] && !human[0] && !has_mask && !has_applied;
            const float *actions = plain ? gb_act(bot, obs, reward[0], terminated[0]) : gb_act_batch(bot, &all);
            printf("= %d %lld", gb_connected(bot), gb_steps(bot));
            for (int i = 0; i < rows * width; i++) printf(" %.9g", actions[i]);
            puts("");
        } else if (command == 2) gb_result(bot, value);
        for (int left = command == 4 ? (int)(1000 * value) : 20000; command > 2 && left; left--) {
            if (gb_error(bot) || (command == 3 && gb_connected(bot) == (value != 0))) break;
            gb_act_batch(bot, &batch);
            poll(NULL, 0, 1);
        }
    }
    gb_close(bot);
    fclose(script);
    return 0;
}
