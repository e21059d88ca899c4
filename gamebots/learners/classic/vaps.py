"""Value and policy search (Baird and Moore, 1999): true gradient descent on an episode's total error."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from gamebots.arrays import Doubles, Floats, Ints
from gamebots.features import FeatureSettings
from gamebots.learner import Settings
from gamebots.learners.classic.base import LinearLearner
from gamebots.learners.classic.moves import AFTER, BEFORE, Moves
from gamebots.learners.classic.settings import Cooling, Discounting, Levels, Stepping, combine


class _Blend(Settings, frozen=True):
    beta: Annotated[
        float, Meta(ge=0, le=1, description="0 learns values alone, and 1 searches for a policy alone.")
    ] = 0.9
    temperature: Annotated[float, Meta(ge=1e-6, le=1e9, description="Of the softmax over values.")] = 1.0


def vaps_slopes(
    worths: Doubles, moves: Moves, next_actions: Ints, beta: float, temperature: float
) -> Doubles:
    """A sample of the gradient of an episode's expected error, with respect to `worths`.

    `worths` is Q before and after each move, for every action. The error of step t is
    (1 - beta) d^2 / 2 - beta g r, where d is SARSA's and g the discount from the episode's start.
    """
    facts, steps = moves.facts, np.arange(len(moves.facts))
    taken = steps[:, None], [BEFORE, AFTER], np.column_stack([facts["action"], next_actions])
    signs = np.column_stack([np.full(len(steps), -1.0), facts["discount"]])
    differences = facts["reward"] + (signs * worths[taken]).sum(1)
    discounts = np.append(1, facts["discount"][:-1]).cumprod()
    errors = (1 - beta) * differences**2 / 2 - beta * discounts * facts["reward"]

    # An action answers for every error from its own step on, and as a' for the TD error of the step before.
    blame = np.column_stack([errors[::-1].cumsum()[::-1], (1 - beta) * differences**2 / 2])
    blame[:, AFTER] *= facts["discount"] > 0
    slopes = -softmax(worths, moves, temperature) * blame[:, :, None] / temperature
    slopes[taken] += blame / temperature + (1 - beta) * differences[:, None] * signs
    return slopes


def softmax(worths: Doubles, moves: Moves, temperature: float) -> Doubles:
    allowed = np.where(moves.allowed, worths, -np.inf)
    odds = np.exp((allowed - allowed.max(2, keepdims=True)) / temperature)
    return odds / odds.sum(2, keepdims=True)


class Vaps(LinearLearner):
    summary = "Blends value learning with policy search: for states that look alike, where chance is best"
    settings_type = combine(Discounting, Stepping, Cooling, _Blend, Levels, FeatureSettings, step_size=0.02)
    episode_limit = 1000

    def update(self, moves: Moves) -> None:
        indices, values = self.describe(moves)
        worths = np.einsum("tsj,tsja->tsa", values, self.weights[indices]).astype(float)
        temperature = max(self.settings.temperature * self.policy.cooling, 1e-9)
        # No action followed the last move, so one is drawn, in case the episode was only cut short.
        odds = softmax(worths, moves, temperature)[-1, AFTER]
        drawn = np.argmax(odds / self.rng.exponential(size=len(odds)))
        next_actions = np.append(moves.facts["action"][1:], drawn)
        slopes = vaps_slopes(worths, moves, next_actions, self.settings.beta, temperature)
        self._descend(indices, values, slopes)

    def _descend(self, indices: Ints, values: Floats, slopes: Doubles) -> None:
        step = self.step_size / (values[:, BEFORE] ** 2).sum(1).mean()
        rows, places = np.unique(indices, return_inverse=True)
        spread = [(values * slope[:, :, None]).ravel() for slope in np.moveaxis(slopes, 2, 0)]
        change = step * np.column_stack([np.bincount(places.ravel(), column) for column in spread])
        # A long episode's gradient can be huge. Only its length is limited, never its direction.
        largest = np.abs(change).max() * (values[:, BEFORE] ** 2).sum(1).mean() / self.settings.temperature
        self.weights[rows] -= change / max(largest, 1)
