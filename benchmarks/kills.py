"""Kills the server that two games share, at random moments, and counts what that costs.

python benchmarks/kills.py [--kills 100] [--seed 0]

Every second time its learners are killed with it, as in a power cut, so that they cannot save.
"""

import argparse
import bisect
import contextlib
import logging
import math
import tempfile
import time

import numpy as np
import psutil

import gamebots
from gamebots_server.home import Home

RATE = 60
PATIENCE_SECONDS = 60


class Game:
    def __init__(self, name, home):
        self.name, self.bot = name, gamebots.connect(name, 2, [-1], [1], home=home, rate=RATE)
        self.steps, self.times = [], []  # of this server's life
        self.rng = np.random.default_rng(0)

    def frame(self):
        self.bot.act(self.rng.normal(size=2), self.rng.normal())
        self.steps.append(self.bot.steps)
        self.times.append(time.monotonic())

    def seconds_beyond(self, saved):
        """How much of this life's play came after that step."""
        first_lost = bisect.bisect_right(self.steps, saved)
        return self.times[-1] - self.times[first_lost] if first_lost < len(self.times) else 0.0


def play_until(games, condition, what):
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > give_up:
            raise SystemExit(f"Failed: {what}")
        for game in games:
            game.frame()
        time.sleep(1 / RATE)


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def servers():
    return [child for child in psutil.Process().children() if not is_gone(child)]


def kill_once(games, home, seconds, learners_too):
    """Returns the most seconds of a game's steps that were lost, and the seconds until both had rejoined."""
    for game in games:
        game.steps, game.times = [], []
    due = time.monotonic() + seconds
    play_until(games, lambda: time.monotonic() > due and len(servers()) == 1, "several servers stayed")
    (server,) = servers()
    family = [server, *server.children()]
    for process in family if learners_too else [server]:
        process.kill()
    killed = time.monotonic()
    play_until([], lambda: all(map(is_gone, family)), "a process was left behind")
    lost = max(game.seconds_beyond(home.read(game.name).card.steps) for game in games)
    play_until(games, lambda: not any(game.bot.connected for game in games), "the loss went unnoticed")
    play_until(games, lambda: all(game.bot.connected for game in games), "a game did not rejoin")
    return lost, time.monotonic() - killed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    # As many moments fall while a learner starts as long after.
    moments = np.exp(np.random.default_rng(options.seed).uniform(math.log(0.1), math.log(20), options.kills))
    with tempfile.TemporaryDirectory() as folder:
        games = [Game(name, folder) for name in "ab"]
        costs = [kill_once(games, Home(folder), seconds, n % 2) for n, seconds in enumerate(moments)]
        for game in games:
            game.bot.close()
        play_until([], lambda: not servers(), "the last server stayed")
    print(f"{options.kills} kills: every bot opened whole, no process stayed, and both games rejoined")
    print("at most {:.1f} s of steps lost, and {:.1f} s to rejoin".format(*np.max(costs, axis=0)))


if __name__ == "__main__":
    main()
