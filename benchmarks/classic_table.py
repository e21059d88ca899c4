"""The table in docs/learners.md: every learner's score and time on mountain car and cart pole.

python benchmarks/classic_table.py [LEARNER...] [--seeds 3] [--seconds 1]

Each bot has its default settings, and trains as `gamebots train --until` does, until it reaches the goal or
runs out of time. The table has the seed with the middle result.
"""

import argparse

from threadpoolctl import threadpool_limits

from gamebots.botfile import StoredBot
from gamebots.headless import SCORING_SEEDS, episode_scores, next_scoring
from gamebots.registry import find_game, learner_names
from gamebots.searching import start_training

GOALS = {"mountaincar": -150, "cartpole": 475}


def train(game, name, seed, seconds, most_steps=float("inf")):
    info = find_game(game)
    exam = info.make(len(SCORING_SEEDS), info.options())
    learner = StoredBot.blank(exam.spaces, name, {}, seed).learner()
    training = start_training(info.make(learner.matches, info.options()), learner, seed)
    outcome = training.outcome
    while not outcome.solved and outcome.seconds < seconds and outcome.steps < most_steps:
        training.advance(
            max(next_scoring(outcome.steps), 2 * outcome.steps if outcome.steps < 4000 else 0), seconds
        )
        outcome.score = episode_scores(exam, learner.policy).mean()
        outcome.solved = outcome.score >= GOALS[game]
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=learner_names())
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1.0)
    arguments = parser.parse_args()
    threadpool_limits(1)
    for name in arguments.learners:
        train("cartpole", name, 0, float("inf"), 1500)  # compiles
        cells = [f"`{name}`"]
        for game in GOALS:
            runs = [train(game, name, seed, arguments.seconds) for seed in range(arguments.seeds)]
            runs.sort(key=lambda run: (0, run.seconds) if run.solved else (1, -run.score))
            middle, solved = runs[len(runs) // 2], sum(run.solved for run in runs)
            cells += [
                f"{middle.score:.0f}",
                f"{middle.seconds:.2f}",
                f"{middle.steps:,}",
                f"{solved}/{len(runs)}",
            ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
