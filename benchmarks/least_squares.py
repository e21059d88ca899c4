"""What `lspi` and `fqi` solve, and in how many steps. No figure here depends on the machine's speed.

python benchmarks/least_squares.py {solve,tennis,knownness,features,losses} [--seeds 10] [--first 0]

`features` and `losses` draw their plots into docs/images.
"""

import argparse
from itertools import islice
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
import numpy as np
from defaults import TASKS
from least_squares_scaling import Regulator
from threadpoolctl import threadpool_limits

from gamebots.botfile import StoredBot
from gamebots.features import FEATURE_KINDS
from gamebots.headless import SCORING_SEEDS, Training, episode_scores, next_scoring
from gamebots.learners.least_squares import Actions, Method, QuadraticQ, Samples, lspi
from gamebots.losses import LOSS_NAMES, LinearSettings
from gamebots.registry import find_game

IMAGES = Path(__file__).parents[1] / "docs" / "images"
BUDGET, SHORT_BUDGET = 50_000, 15_000


def start(task, learner, settings, seed, **watching):
    info = find_game(task)
    game = info.make(1, info.options())
    return Training(game, StoredBot.blank(game.spaces, learner, settings, seed).learner(), seed, **watching)


def exam_for(task, seeds):
    info = find_game(task)
    exam = info.make(len(seeds), info.options())
    return lambda policy: episode_scores(exam, policy, seeds)


def steps_needed(task, learner, settings, seed, budget=BUDGET):
    training, exam, scored = start(task, learner, settings, seed), exam_for(task, SCORING_SEEDS), None
    while training.outcome.steps < budget:
        training.advance(min(next_scoring(training.outcome.steps), budget))
        policy = training.learner.policy
        if policy.tensors["best.slopes"] is not scored and TASKS[task](exam(policy)):
            return training.outcome.steps
        scored = policy.tensors["best.slopes"]
    return np.inf


def report(label, needed):
    done = f"{np.isfinite(needed).sum()}/{len(needed)}"
    print(f"{label:42} {done:>5}, median {median(needed):6.0f} steps, most {max(needed):6.0f}", flush=True)


def solve(seeds):
    for learner in ("lspi", "fqi"):
        for features in ("fourier", "polynomial-kernel"):
            for task in TASKS if features == "fourier" else ("mountaincar", "cartpole"):
                needed = [steps_needed(task, learner, {"features": features}, seed) for seed in seeds]
                report(f"{learner} {features} {task}", needed)


def tennis(seeds):
    exam = exam_for("tennis", range(10_000, 10_200))
    for learner in ("lspi", "auto"):
        trainings = [start("tennis", learner, {}, seed) for seed in seeds]
        for steps in (2_700, 9_000, 27_000):  # 3, 10 and 30 minutes of play
            for training in trainings:
                training.advance(steps)
            rates = [exam(training.learner.policy).mean() for training in trainings]
            print(
                f"{learner:5}{steps:7} steps: median {median(rates):.0%}, {min(rates):.0%}-{max(rates):.0%}"
            )


def knownness(seeds):
    """The steps before the car first reaches the flag, which nothing in the reward points to."""

    def first_flag(settings, seed):
        flags = []
        training = start("mountaincar", "lspi", settings, seed, on_steps=lambda s: flags.extend(s.terminated))
        while not any(flags) and len(flags) < SHORT_BUDGET:
            training.advance(len(flags) + 200)
        return np.argmax(flags) + 1 if any(flags) else np.inf

    for label, settings in {
        "brief noise": {"knownness": "never"},
        "noise that lasts a second": {"knownness": "never", "noise_seconds": 1},
        "knownness, with that noise": {},
    }.items():
        report(label, [first_flag(settings, seed) for seed in seeds])


def compare(setting, values, seeds, extra_panels=0):
    figure, panels = plt.subplots(
        1, len(TASKS) + extra_panels, figsize=(11, 3), sharey=True, layout="constrained"
    )
    for panel, task in zip(panels, TASKS, strict=False):
        for row, value in enumerate(values):
            needed = np.array(
                [steps_needed(task, "lspi", {setting: value}, seed, SHORT_BUDGET) for seed in seeds]
            )
            report(f"{value} {task}", needed)
            rows, solved = row + np.linspace(-0.2, 0.2, len(seeds)), np.isfinite(needed)
            panel.plot(needed[solved] / 1000, rows[solved], "o", color="C0", markersize=5)
            panel.plot(np.full((~solved).sum(), SHORT_BUDGET / 1000 + 1), rows[~solved], "x", color="C3")
        panel.set(title=task, xlabel="thousand steps (x: unsolved)", xlim=(0, SHORT_BUDGET / 1000 + 2))
        panel.grid(alpha=0.3)
    panels[0].set_yticks(range(len(values)), values)
    panels[0].invert_yaxis()
    return figure, panels[-1]


def features(seeds):
    compare("features", FEATURE_KINDS, seeds)[0].savefig(IMAGES / "least-squares-features.png", dpi=100)


def gain_error(loss, seed):
    """How far the plain `lspi` is from a regulator's best gain when one reward in 50 is a wild glitch."""
    plant, rng = Regulator(2, 2, 1), np.random.default_rng(seed)
    states, actions = rng.uniform(-1, 1, (2, 2000, 2))
    rewards = plant.reward(states, actions) + (rng.random(2000) < 0.02) * rng.normal(0, 10, 2000)

    def monomials(rows):
        return np.column_stack([rows, rows**2, rows.prod(axis=1)])

    after, discount = plant.moved(states, actions), 0.9
    samples = Samples(monomials(states), actions, rewards, monomials(after), np.full(2000, discount))
    blank = QuadraticQ.zero(Actions([-5, -5], [5, 5]), 5, slope_features=2)
    *_, q = islice(lspi(blank, samples, Method(loss=LinearSettings(loss=loss, loss_width=0.1))), 30)
    return np.abs(np.linalg.solve(q.curvature, q.slope_weights) + plant.gain(discount)).max()


def losses(seeds):
    figure, panel = compare("loss", LOSS_NAMES, seeds, extra_panels=1)
    for row, loss in enumerate(LOSS_NAMES):
        errors = [gain_error(loss, seed) for seed in seeds]
        print(f"{loss:12} median error of the gain {median(errors):.2g}")
        panel.semilogx(errors, row + np.linspace(-0.2, 0.2, len(seeds)), "o", color="C2", markersize=5)
    panel.set(title="regulator, 2% wild rewards", xlabel="error of the gain")
    panel.grid(alpha=0.3)
    figure.savefig(IMAGES / "least-squares-losses.png", dpi=100)


def main():
    parts = {part.__name__: part for part in (solve, tennis, knownness, features, losses)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    threadpool_limits(1)  # more threads round differently, and a run then takes another course
    parts[options.part](range(options.first, options.first + options.seeds))


if __name__ == "__main__":
    main()
