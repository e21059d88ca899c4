"""Bots that learn against the ball machine over the socket, at real speed, one court each.

python benchmarks/live_tennis.py [--seconds 180] [--seeds 5]

Blank bots and copies of the shipped bot play at the same time, so they share the machine. Twice a minute a
frozen copy of each is scored on 200 fresh feeds.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from serving import paced, serving, status

import gamebots
from gamebots.botfile import read_bot
from gamebots.game import GOING
from gamebots.headless import episode_scores
from gamebots.registry import find_game
from gamebots_server import shelf
from gamebots_server.home import BOT_FILE, Home

TENNIS = find_game("tennis")
FEEDS = range(10_000, 10_200)


class Court:
    def __init__(self, name, seed, address):
        self.game = TENNIS.make(1, TENNIS.options())
        self.game.reset([seed])
        self.bot = gamebots.connect(name, self.game.spaces, address=address, seed=seed)

    def decide(self):
        frame = self.game.frame
        self.game.step(self.bot.act(frame.obs[0], frame.reward[0], frame.ending[0] != GOING)[None])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    with serving() as server, tempfile.TemporaryDirectory() as copies:
        home, courts = Home(server.home), {}
        for seed in range(options.seeds):
            shelf.add(home, f"shipped-{seed}", read_bot(TENNIS.shipped))
            for name in (f"blank-{seed}", f"shipped-{seed}"):
                courts[name] = Court(name, seed, server.address)
        rate = round(courts[name].game.spaces.rate)
        for tick in paced(rate, options.seconds + 1 / rate):
            for name, court in courts.items():
                court.decide()
                if tick % (30 * rate) == 0 or tick == options.seconds * rate:
                    shutil.copy(home.bots / name / BOT_FILE, Path(copies, f"{name}.{tick:08}"))
        exam = TENNIS.make(len(FEEDS), TENNIS.options())
        for name in sorted(courts):
            frozen = (read_bot(path).policy for path in sorted(Path(copies).glob(f"{name}.*")))
            rates = np.array([episode_scores(exam, policy, FEEDS).mean() for policy in frozen])
            counts = "{steps} steps, {updates} updates".format(**status(server.address, name))
            print(f"{name:10}", *(f"{rate:4.0%}" for rate in rates), f" ({counts})")
            courts[name].bot.close()


if __name__ == "__main__":
    main()
