"""Trains the two tables of the arena's classic bot, each in its own drill.

python assets/train_classic_bot.py [--steps 3000000] [--out FILE]
"""

import argparse
import itertools

import numpy as np

from gamebots import chance
from gamebots.botfile import StoredBot
from gamebots.headless import Training, episode_scores
from gamebots.learner import Turn
from gamebots_assets import CLASSIC_TABLES
from gamebots_games.arena.classic.controllers import READINGS
from gamebots_games.arena.classic.drills import Combat, Navigation

SEED, MATCHES, ROUNDS = 0, 256, 20
EXAM_SEEDS = range(500, 700)
SETTINGS = {"bins": READINGS, "discount": 0.9, "trace_decay": 0.7, "step_size": 0.1, "epsilon": 0.2}
SETTINGS |= {"step_half_life": 300_000, "decay_floor": 0.05, "exploration_half_life": 1_000_000}


def best_moves(policy):
    """With an axis for each sensor."""
    sensors = policy.spaces.size
    turn = Turn.empty(policy, READINGS**sensors, chance.stream(SEED))
    turn.obs[:] = list(itertools.product(range(READINGS), repeat=sensors))
    policy.act(turn, explore=False)
    return turn.actions.astype(np.uint8).reshape((READINGS,) * sensors)


def train(drill, steps):
    """Coarse sensors make many states look alike, so a table swings. The best round's is kept."""
    game, exam, rounds = drill(MATCHES), drill(len(EXAM_SEEDS)), []
    learner = StoredBot.blank(game.spaces, "sarsa-lambda", SETTINGS, SEED).learner()
    training = Training(game, learner, SEED)
    for number in range(1, ROUNDS + 1):
        training.advance(steps * number / ROUNDS)
        rounds.append((episode_scores(exam, learner.policy, EXAM_SEEDS).mean(), best_moves(learner.policy)))
    print(f"{drill.__name__}: reward in a life,", *(f"{score:.1f}" for score, _ in rounds), flush=True)
    return max(rounds, key=lambda each: each[0])[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3_000_000, help="for each table")
    parser.add_argument("--out", default=CLASSIC_TABLES)
    options = parser.parse_args()
    tables = {drill.__name__.lower(): train(drill, options.steps) for drill in (Navigation, Combat)}
    np.savez_compressed(options.out, **tables)
