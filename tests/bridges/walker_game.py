"""Walk to the right-hand end. The arguments name things to get wrong."""

import os
import random
import sys

import gamebots

flaws = sys.argv[1:]
random.seed(os.environ.get("GAMEBOTS_SEED", "0"))
bot = gamebots.connect("walker", ["x", "wind"], low=[-1], high=[1], choices=[3], rate=10, lockstep=True)
bot.skill = 0.5  # which a stand-in must not obey
for _ in range(3 if "short" in flaws else 60 if "brief" in flaws else 10**6):
    x, reward = random.uniform(-1, 1), 0.0
    for age in range(1, 22):
        wind = float("nan") if "nan" in flaws and age == 3 else random.random()
        push, gear = bot.act([x, wind], reward, terminated=x > 2, truncated=age == 21, mask=[1, 1, x > 0])
        if x > 2:
            break
        move = push * 0.5 + (0 if "deaf" in flaws else gear * 0.1)
        x, reward = x + move, move
