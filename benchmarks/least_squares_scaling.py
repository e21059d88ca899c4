"""How the time and score of `lspi`, with its defaults, grow with the numbers of actions and states.

python benchmarks/least_squares_scaling.py {actions,states} [--seeds 3] [--steps 12000]

The task is a random linear regulator. Doing nothing scores 0, and the Riccati controller 1.
"""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.linalg import expm, solve_discrete_are
from threadpoolctl import threadpool_limits

from gamebots.botfile import StoredBot
from gamebots.game import GOING, TRUNCATED, Frame
from gamebots.headless import Training, episode_scores
from gamebots.spaces import Spaces

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SWEEPS = {
    "actions": ("actions, with 8 states", {actions: (8, actions) for actions in (1, 2, 4, 8, 16)}),
    "states": ("states, with 2 actions", {states: (states, 2) for states in (2, 4, 8, 16, 32, 64)}),
}
LIFE, EFFORT = 50, 0.1
EXAM = range(10_000, 10_040)


class Regulator:
    """Lightly damped coupled oscillators, started at random. The cost is their size, and a little effort."""

    def __init__(self, states, actions, matches):
        rng = np.random.default_rng([states, actions])
        coupling = rng.normal(size=(states, states)) / np.sqrt(states)
        self.drift = 0.99 * expm(0.1 * (coupling - coupling.T))
        self.push = 0.3 * rng.normal(size=(states, actions)) / np.sqrt(states)
        self.spaces = Spaces(size=states, low=(-1.0,) * actions, high=(1.0,) * actions, rate=10)
        frame = Frame.empty(self.spaces, matches)
        self.frame = frame._replace(score=frame.reward)

    def moved(self, states, actions):
        return states @ self.drift.T + actions @ self.push.T

    def reward(self, states, actions):
        return -(states**2).sum(axis=1) - EFFORT * (actions**2).sum(axis=1)

    def gain(self, discount=1.0):
        drift, push = np.sqrt(discount) * self.drift, np.sqrt(discount) * self.push
        effort = EFFORT * np.eye(push.shape[1])
        cost = solve_discrete_are(drift, push, np.eye(len(drift)), effort)
        return np.linalg.solve(effort + push.T @ cost @ push, push.T @ cost @ drift)

    def reset(self, seeds):
        self.rngs, self.age = [np.random.default_rng(seed) for seed in seeds], LIFE
        self.step(None)

    def step(self, actions):
        obs, reward, ending, *_ = self.frame
        if self.age == LIFE:
            obs[:], reward[:], self.age = [rng.uniform(-1, 1, obs.shape[1]) for rng in self.rngs], 0, 0
        else:
            obs[:], reward[:], self.age = self.moved(obs, actions), self.reward(obs, actions), self.age + 1
        ending[:] = TRUNCATED if self.age == LIFE else GOING

    def score_of(self, gain):
        self.reset(EXAM)
        total = 0.0
        for _ in range(LIFE):
            self.step(np.clip(-self.frame.obs @ gain.T, -1, 1))
            total += self.frame.reward.mean()
        return total


def measure(states, actions, seed, steps):
    """The score, the seconds of training, and the longest call of `learn`."""
    exam = Regulator(states, actions, len(EXAM))
    learner = StoredBot.blank(exam.spaces, "lspi", {}, seed).learner()
    learn, longest = learner.learn, 0.0

    def timed_learn():
        nonlocal longest
        started, updates = time.perf_counter(), learn()
        longest = max(longest, time.perf_counter() - started)
        return updates

    learner.learn = timed_learn
    training = Training(Regulator(states, actions, 1), learner, seed)
    training.advance(steps)
    idle, best = exam.score_of(0 * exam.gain()), exam.score_of(exam.gain())
    score = (episode_scores(exam, learner.policy, EXAM).mean() - idle) / (best - idle)
    return score, training.outcome.seconds, longest


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sweep", choices=SWEEPS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=12_000)
    options = parser.parse_args()
    threadpool_limits(1)
    measure(2, 2, 0, 1000)  # loads the kernels
    (label, sweep), seeds = SWEEPS[options.sweep], range(options.seeds)
    runs = np.array([[measure(*sizes, seed, options.steps) for seed in seeds] for sizes in sweep.values()])
    for count, results in zip(sweep, runs, strict=True):
        (score, seconds, _), longest = np.median(results, axis=0), results[:, 2].max()
        print(f"{count:2} {label}: score {score:5.2f}, {seconds:.2f} s, longest learn() {longest:.2f} s")
    figure, panels = plt.subplots(1, 2, figsize=(9, 2.8), layout="constrained")
    for index, title in enumerate(("score (Riccati = 1)", f"seconds for {options.steps:,} steps")):
        panel = panels[index]
        panel.plot(list(sweep), runs[:, :, index], "o", color="C0", alpha=0.4, markersize=4)
        panel.plot(list(sweep), np.median(runs[:, :, index], axis=1), color="C0")
        panel.set_xscale("log", base=2)
        panel.set_xticks(list(sweep), list(sweep))
        panel.set(title=title, xlabel=label)
        panel.grid(alpha=0.3)
    figure.savefig(IMAGES / f"least-squares-{options.sweep}.png", dpi=100)


if __name__ == "__main__":
    main()
