"""Plays the script that SCRIPT names. Every drive.* does the same; engine_support.py writes the scripts."""

import os
import time
from pathlib import Path

import gamebots

words = map(float, Path(os.environ["SCRIPT"]).read_text().split())


def take(count):
    return [next(words) for _ in range(int(count))]


size, continuous, choice_count, every, lockstep, deadline, part_count, everything = take(8)
low, high, choices = take(continuous), take(continuous), take(choice_count)
options = {"every": int(every), "lockstep": bool(lockstep), "deadline": deadline, "seed": 5}
options["parts"] = names = ["kill", "größe"][: int(part_count)]
if everything:
    options |= {"copy": "origin", "skill": 0.25}
    options |= {"learn": False, "opponent": True, "rate": 7.5, "learner": "auto"}
    options["settings"] = {"history": 2, "discount": 0.75}
bot = gamebots.connect("driven", ["höhe", "b"] if everything else int(size), low, high, choices, **options)

for command in words:
    value = next(words)
    if command == 1:
        count = int(value)
        has_mask, has_applied, has_parts, has_dt = take(4)
        ids, reward, terminated, truncated, human = (take(count) for _ in range(5))
        obs = [take(size) for _ in range(count)]
        mask = [take(sum(choices)) for _ in range(count)] if has_mask else None
        applied = [take(continuous + choice_count) for _ in range(count)] if has_applied else None
        if has_parts:
            reward = [dict(zip(names, take(part_count), strict=True)) for _ in range(count)]
        dt = take(count) if has_dt else None
        if ids == [0]:
            row = obs[0], reward[0], terminated[0], truncated[0], mask and mask[0], applied and applied[0]
            actions = [bot.act(*row, human[0], dt=dt and dt[0])]
        else:
            actions = bot.act_batch(
                list(map(int, ids)), obs, reward, terminated, truncated, mask, applied, human, dt=dt
            )
        print(
            "=", int(bot.connected), bot.steps, bot.skill, *(float(value) for row in actions for value in row)
        )
    elif command == 2:
        bot.result(value)
    elif command == 3:
        bot.skill = "auto" if value < 0 else value
    else:
        give_up = time.monotonic() + (value if command == 5 else 20)
        while time.monotonic() < give_up and (command == 5 or bot.connected != value):
            bot.act_batch([], [])
            time.sleep(0.001)
bot.close()
