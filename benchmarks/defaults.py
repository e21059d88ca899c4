"""The steps that a learner's defaults need on small tasks, and whether a game's units change them.

python benchmarks/defaults.py [--seeds 10] [--learner auto]
"""

import argparse
from statistics import median

import numpy as np

from gamebots.botfile import StoredBot
from gamebots.game import Frame
from gamebots.headless import SCORING_SEEDS, Training, episode_scores, next_scoring
from gamebots.registry import find_game

BUDGET = 20_000
TASKS = {
    "mountaincar": lambda scores: scores.min() > -999,  # the flag in every episode
    "cartpole": lambda scores: scores.mean() >= 475,
    "gym:Pendulum-v1": lambda scores: scores.mean() >= -200,
}
UNITS = {
    "as it is": {},
    "obs x 1000": {"obs_factor": 1000},
    "obs + 100": {"obs_shift": 100},
    "reward x 100": {"reward_factor": 100},
    "reward x 0.01": {"reward_factor": 0.01},
}


class InOtherUnits:
    def __init__(self, game, obs_factor=1, obs_shift=0, reward_factor=1):
        self.game, self.spaces, self.factors = game, game.spaces, (obs_factor, obs_shift, reward_factor)
        self.reset, self.step = game.reset, game.step

    @property
    def frame(self):
        (obs, reward, *rest), (obs_factor, obs_shift, reward_factor) = self.game.frame, self.factors
        return Frame(obs * obs_factor + obs_shift, reward * np.float32(reward_factor), *rest)


def steps_needed(task, units, learner, seed):
    info = find_game(task)
    exam = InOtherUnits(info.make(len(SCORING_SEEDS), info.options()), **units)
    student = StoredBot.blank(exam.spaces, learner, {}, seed).learner()
    training = Training(InOtherUnits(info.make(student.matches, info.options()), **units), student, seed)
    while training.outcome.steps < BUDGET:
        training.advance(min(next_scoring(training.outcome.steps), BUDGET))
        if TASKS[task](episode_scores(exam, student.policy)):
            return training.outcome.steps
    return np.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--learner", default="auto")
    options = parser.parse_args()
    for task in TASKS:
        for name, units in UNITS.items():
            needed = [steps_needed(task, units, options.learner, seed) for seed in range(options.seeds)]
            solved = f"{np.isfinite(needed).sum()}/{len(needed)} solved"
            print(f"{task:16} {name:14} {solved}, median {median(needed):.0f} steps, most {max(needed):.0f}")


if __name__ == "__main__":
    main()
