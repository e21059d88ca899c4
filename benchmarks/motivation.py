"""A curious bot in the arena, with no reward from the game: python benchmarks/motivation.py [cells] [object]

Each bot starts blank, plays several one-minute matches at once, and is measured while it learns. The other
seat stands still. Beside it run the same learner without curiosity, and random actions.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from gamebots.botfile import StoredBot
from gamebots.game import OUTSIDE
from gamebots.headless import Seats
from gamebots_games.arena import GENERATED, ArenaOptions
from gamebots_games.arena.matches import Solo
from gamebots_games.arena.senses import SPACES

MATCHES = 4
PLAYERS = {"curious": 1.0, "no curiosity": 0.0, "random": None}
SETTINGS = {"weights": dict.fromkeys(SPACES.parts, 0), "updates": 0.5}
ROOM = """
#############
#S.........S#
#...........#
#..X.....X..#
#...........#
#.....H.....#
#...........#
#..X.....X..#
#...........#
#S.........S#
#############
"""
NEAR = 1.5  # tiles
SEES_IT = SPACES.observation_names.index("health_pack_visible")
STAGES = {"before": range(8, 12), "new": range(12, 16), "later": range(24, 28)}  # in minutes, from 0


class Visitor:
    """Plays the arena's first seat, a minute at a time."""

    def __init__(self, curiosity, map_name, seed):
        self.game = Solo(MATCHES, ArenaOptions(players=2, map=map_name))
        self.game.scripts[:] = OUTSIDE
        self.game.reset(range(MATCHES * seed, MATCHES * (seed + 1)))
        self.rng, self.learner = np.random.default_rng(seed), None
        if curiosity is not None:
            self.learner = StoredBot.blank(
                SPACES, "auto", SETTINGS | {"curiosity": curiosity}, seed
            ).learner()
            self.seats = Seats(self.learner.policy, MATCHES, seed, parts=SPACES.parts)

    def minute(self):
        """Yields the bot's bodies before each decision of one match."""
        game = self.game
        while True:
            yield game.players[:, 0]
            over = game.matches["over"][0]
            game.step(self._learn_and_act() if self.learner else self._act_at_random())
            if over:
                return

    def _learn_and_act(self):
        learner, lives = self.learner, self.seats.lives
        if lives.pending >= learner.stride:
            learner.add(lives.take_steps())
            while learner.learn():
                pass
        return self.seats.answer(learner.policy, self.game.frame, learn=True)

    def _act_at_random(self):
        actions = self.rng.uniform(-1, 1, (MATCHES, SPACES.action_size))
        actions[:, SPACES.continuous :] = actions[:, SPACES.continuous :] > 0
        return actions


def cells_in_a_minute(visitor):
    tiles = np.array([me["x"].astype(int) * 1000 + me["y"].astype(int) for me in visitor.minute()])
    return np.mean([len(set(match)) for match in tiles.T])


def cells(seeds):
    print("| player | cells entered in a minute, over minutes 6 to 10 | on each seed |\n|---|---|---|")
    for name, curiosity in PLAYERS.items():
        visitors = (Visitor(curiosity, GENERATED, seed) for seed in seeds)
        found = [np.mean([cells_in_a_minute(visitor) for _ in range(10)][5:]) for visitor in visitors]
        print(
            f"| {name} | {np.mean(found):.0f} | {', '.join(f'{count:.0f}' for count in found)} |", flush=True
        )


def attention_in_a_minute(visitor, placed):
    """The shares of the time spent near the pack's place, and with the pack in view."""
    packs, shares = visitor.game.items[:, 0], []
    for me in visitor.minute():
        packs["wait"] = 0 if placed else 1000
        near = np.hypot(me["x"] - packs["x"], me["y"] - packs["y"]) < NEAR
        shares.append([near.mean(), visitor.game.frame.obs[:, SEES_IT].mean()])
    return np.mean(shares, axis=0)


def new_object(seeds):
    print("| player | time |", " | ".join(STAGES), "|\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        (room := Path(folder, "room.txt")).write_text(ROOM)
        for name, curiosity in PLAYERS.items():
            visitors = (Visitor(curiosity, str(room), seed) for seed in seeds)
            placed = np.arange(STAGES["later"].stop) >= STAGES["new"].start
            shares = np.array([[attention_in_a_minute(each, now) for now in placed] for each in visitors])
            for column, measure in enumerate(("near it", "with it in view")):
                stages = [100 * shares[:, minutes, column].mean(axis=1) for minutes in STAGES.values()]
                told = (f"{each.mean():.0f}% ({' '.join(f'{s:.0f}' for s in each)})" for each in stages)
                print(f"| {name} | {measure} |", " | ".join(told), "|", flush=True)


if __name__ == "__main__":
    parts = {"cells": cells, "object": new_object}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="cells|object")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](range(arguments.seeds))
