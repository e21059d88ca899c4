"""The 10-armed testbed, win-stay/lose-shift, and the reward of motivated learning."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gamebots.arrays import Array, Doubles, Floats
from gamebots.classic import motivation
from gamebots.experiments.findings import Finding, by_count, near
from gamebots.experiments.tasks import Run, Task, numbered
from gamebots.plots import Plot

_PULLS = 1000
# The learner and its settings, then the expected reward and share of best pulls.
_PLAYERS: dict[str, tuple[str, dict[str, Any], float, float]] = {
    "greedy": ("greedy", {}, 1.04, 0.37),
    "epsilon 0.01": ("epsilon-greedy", {"epsilon": 0.01}, 1.30, 0.60),
    "epsilon 0.1": ("epsilon-greedy", {"epsilon": 0.1}, 1.36, 0.80),
    "softmax 0.2": ("softmax", {"temperature": 0.2}, 1.44, 0.75),
    "UCB1": ("ucb1", {}, 1.51, 0.91),
    "optimistic": ("optimistic", {"initial_value": 5, "step_size": 0.1}, 1.50, 0.86),
}


class _Bandits(Task):
    """Each pull is a life. Within one life, a learner hears of a reward only after it has chosen again."""

    def __init__(self, means: Doubles, pay: Callable[[np.random.Generator, Doubles], Array]) -> None:
        super().__init__(numbered(len(means), choices=(means.shape[1],)), len(means))
        self._means, self._pay = means, pay
        self.rewards: list[float] = []
        self.best_shares: list[float] = []

    def start(self) -> Array:
        return self.rows.copy()

    def move(self, states: Array, actions: Floats) -> tuple[Array, Array, bool]:
        means = self._means[states, actions[:, 0].astype(int)]
        rewards = self._pay(self.rng, means)
        if not self.frame.ending.any():  # the action that answers a life's last row is not played
            self.rewards.append(rewards.mean())
            self.best_shares.append((means == self._means.max(1)).mean())
        return states, rewards, True

    def play(self, learner: str, **settings: Any) -> _Bandits:
        Run(self, learner, bins=len(self.rows), **settings).training.advance(_PULLS * len(self.rows))
        return self


def testbed() -> Iterator[Finding]:
    means, curves = np.random.default_rng(0).normal(size=(2000, 10)), {}
    yield near("the best arm's reward", 1.54, means.max(1).mean(), 0.03, published=True)
    for name, (learner, settings, reward, share) in _PLAYERS.items():
        played = _Bandits(means, lambda rng, means: rng.normal(means)).play(learner, **settings)
        late_reward, late_share = np.mean(played.rewards[900:]), np.mean(played.best_shares[900:])
        yield near(f"{name}: reward over pulls 901-1000", reward, late_reward, 0.05)
        yield near(f"{name}: share of best pulls", share, late_share, 0.04)
        if name == "greedy":
            yield near("greedy earns about", 1, late_reward, 0.1, published=True)
            yield near("greedy finds the best arm in", 1 / 3, late_share, 0.05, published=True)
        curves[name] = played.rewards
    yield Plot("The 10-armed testbed", "pull", "mean reward of 2000 tasks", by_count(curves))


def win_stay() -> Iterator[Finding]:
    arms = _Bandits(np.tile([0.8, 0.4], (100, 1)), lambda rng, means: rng.random(len(means)) < means)
    rewards = arms.play("win-stay", aspiration=0.5).rewards
    yield near("reward per pull, with arms of 0.8 and 0.4", 0.70, np.mean(rewards), 0.01)


def interest() -> Iterator[Finding]:
    curve = [motivation.interest(novelty) for novelty in (0.0, 0.5, 1.0)]
    yield near("interest at novelty 0, 0.5 and 1", (0.007, 0.987, 0.007), curve, 0.001)
    novelty, earned = 1.0, []
    for _ in range(5):
        novelty = motivation.tired(novelty)
        earned.append(motivation.interest(novelty))
    yield near("one event, five times", (0.74, 0.99, 0.88, 0.52, 0.22), earned, 0.005)
