"""The table in docs/learners.md: every learner's score and time on mountain car and cart pole.

python benchmarks/classic_table.py [LEARNER...] [--seed 0] [--seconds 1]

Each bot has its default settings, and trains until it reaches the goal or runs out of time. It is scored on
20 greedy episodes after each half as many steps again, with the clock stopped.
"""

import argparse
import math

from threadpoolctl import threadpool_limits

from gamebots.botfile import StoredBot
from gamebots.headless import SCORING_SEEDS, episode_scores
from gamebots.registry import find_game, find_learner, learner_names
from gamebots.searching import start_training

GOALS = {"mountaincar": -150, "cartpole": 475}


def train(game, name, seed, seconds, most_steps=math.inf):
    info = find_game(game)
    exam = info.make(len(SCORING_SEEDS), info.options())
    learner = StoredBot.blank(exam.spaces, name, {}, seed).learner()
    training = start_training(info.make(learner.matches, info.options()), learner, seed)
    outcome = training.outcome
    while not outcome.solved and outcome.seconds < seconds and outcome.steps < most_steps:
        training.advance(max(3 * outcome.steps // 2, 1000), seconds)
        outcome.score = episode_scores(exam, learner.policy).mean()
        outcome.solved = outcome.score >= GOALS[game]
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=learner_names())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=1.0)
    arguments = parser.parse_args()
    threadpool_limits(1)
    for name in arguments.learners:
        train("cartpole", name, 0, math.inf, 1500)  # compiles
        # A bandit looks no further than the next reward, so more steps would not help it here.
        most = math.inf if "discount" in find_learner(name).settings_type.__struct_fields__ else 10_000
        cells = [f"`{name}`"]
        for game in GOALS:
            run = train(game, name, arguments.seed, arguments.seconds, most)
            score = f"**{run.score:.0f}**" if run.solved else f"{run.score:.0f}"
            cells += [score, f"{run.seconds:.2f}", f"{run.steps:,}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
