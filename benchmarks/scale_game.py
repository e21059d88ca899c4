"""A tiny game for scale.py to launch."""

import random

import gamebots

bot, x = gamebots.connect("walker", ["x"], low=[-1], high=[1], rate=20), 0.0
while True:
    ended = random.random() < 0.05
    (step,) = bot.act([x], -abs(x), terminated=ended)
    x = random.uniform(-1, 1) if ended else x + step
