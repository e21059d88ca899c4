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
    static const char *const names[] = {"höhe", "b"}, *const part_names[] = {"kill", "größe"};
    gb_options given;
    int options = 0;
    memset(&given, 0, sizeof given);
    script = fopen(getenv("SCRIPT"), "r");
    given.name = "driven", given.seed = 5;
    given.size = (int)take(), given.continuous = (int)take(), given.choice_count = (int)take();
    given.every = (int)take(), given.lockstep = take() != 0, given.deadline = take();
    given.part_count = (int)take(), given.parts = part_names;
    if (take()) {
        given.copy = "origin";
        given.frozen = given.opponent = true;
        given.names = names, given.rate = 7.5, given.learner = "auto";
        given.settings = " history=2  discount=0.75";
    }
    COLUMN(float, low, given.continuous);
    COLUMN(float, high, given.continuous);
    COLUMN(int, choices, given.choice_count);
    given.low = low, given.high = high, given.choices = choices;
    for (int i = 0; i < given.choice_count; i++) options += choices[i];
    int width = given.continuous + given.choice_count;
    gb_bot *bot = gb_open(&given);
    if (given.copy) gb_set_skill(bot, 0.25);

    for (int command; (command = (int)take());) {
        float value = take();
        gb_batch batch;
        memset(&batch, 0, sizeof batch);
        if (command == 1) {
            int rows = (int)value, has_mask = (int)take(), has_applied = (int)take();
            int has_parts = (int)take(), has_dt = (int)take();
            COLUMN(int, ids, rows);
            COLUMN(float, reward, rows);
            COLUMN(bool, terminated, rows);
            COLUMN(bool, truncated, rows);
            COLUMN(bool, human, rows);
            COLUMN(float, obs, rows * given.size);
            COLUMN(bool, mask, has_mask * rows * options);
            COLUMN(float, applied, has_applied * rows * width);
            COLUMN(float, parts, has_parts * rows * given.part_count);
            COLUMN(float, dt, has_dt * rows);
            gb_batch all = {rows, ids, obs, has_parts && rows % 2 ? NULL : reward, terminated, truncated, has_mask ? mask : NULL,
                            has_applied ? applied : NULL, human, has_parts ? parts : NULL, has_dt ? dt : NULL};
            bool plain = rows == 1 && !ids[0] && !truncated[0] && !human[0] && !has_mask && !has_applied && !has_parts && !has_dt;
            const float *actions = plain ? gb_act(bot, obs, reward[0], terminated[0]) : gb_act_batch(bot, &all);
            printf("= %d %lld %.9g", gb_connected(bot), gb_steps(bot), gb_skill(bot));
            for (int i = 0; i < rows * width; i++) printf(" %.9g", actions[i]);
            puts("");
        } else if (command == 2) gb_result(bot, value);
        else if (command == 3) gb_set_skill(bot, value < 0 ? (float)GB_AUTO_SKILL : value);
        for (int left = command == 5 ? (int)(1000 * value) : 20000; command > 3 && left; left--) {
            if (gb_error(bot) || (command == 4 && gb_connected(bot) == (value != 0))) break;
            gb_act_batch(bot, &batch);
            poll(NULL, 0, 1);
        }
    }
    gb_close(bot);
    fclose(script);
    return 0;
}
