"""Turns stored steps into a least-squares problem that does not depend on the game's units."""

from typing import NamedTuple

import numpy as np

from gamebots.arrays import Doubles, Floats
from gamebots.features import Features
from gamebots.horizon import default_discount
from gamebots.learners.least_squares.knownness import knownness
from gamebots.learners.least_squares.policy import state_features
from gamebots.learners.least_squares.settings import LeastSquaresSettings
from gamebots.learners.least_squares.solvers import Samples
from gamebots.steps import Steps

_DENSITY_RANGE = 3.0  # densities are held within this factor of their median, or a few rows would decide all
_SHORTEST = 0.01  # of a decision: a step that takes no time would leave values unbounded


class Problem(NamedTuple):
    """A value v of this problem is worth `origin + unit * v` in the game's rewards."""

    samples: Samples
    value_range: tuple[float, float]
    origin: float
    unit: float


def surprises(steps: Steps) -> int:
    """How many steps ended a life, or paid other than a fixed amount and a cost of effort.

    With none, the best that can be learned is to stand still.
    """
    rewards, effort = steps.reward.astype(float), unit_actions(steps)[:, : steps.spaces.continuous]
    terms = np.column_stack([np.ones(len(steps)), effort, effort**2])
    low, high = np.quantile(rewards, [0.02, 0.98], method="nearest")
    usual = (low <= rewards) & (rewards <= high)
    expected = terms @ np.linalg.lstsq(terms[usual], rewards[usual])[0]
    return int(np.count_nonzero(steps.terminated | (np.abs(rewards - expected) > 1e-4 * max(-low, high))))


def step_discounts(steps: Steps, settings: LeastSquaresSettings) -> Doubles:
    """For the time that each step took, and 0 into a terminal state."""
    discount = default_discount(steps.spaces) if settings.discount is None else settings.discount
    return discount ** np.maximum(steps.duration.astype(float), _SHORTEST) * ~steps.terminated


def pose(steps: Steps, features: Features, settings: LeastSquaresSettings, seeking: bool) -> Problem:
    """With `seeking`, a step into a little-known state is taken to earn more than any seen so far."""
    spaces = steps.spaces
    rewards, discounts = steps.reward.astype(float), step_discounts(steps, settings)
    next_features = state_features(features, steps.next_obs)
    # A return lies between the best and worst of these: a reward for ever, or once if it ends the life.
    extremes = rewards / (1 - discounts)
    lowest, highest = extremes.min(), extremes.max()
    if seeking:
        highest += (highest - lowest) or abs(highest) or 1.0
        known = knownness(0.5 + 0.5 * next_features[:, 1 : 1 + spaces.size])
        rewards, discounts = known * rewards + (1 - known) * highest, known * discounts
    # The ridge pulls values to 0, so 0 is made the value of an average step repeated.
    origin = rewards.mean() / (1 - discounts.mean())
    unit = (highest - lowest) or abs(highest) or 1.0
    same_life = np.diff(steps.life, prepend=-1) == 0  # though steps between may not have been kept
    samples = Samples(
        features=state_features(features, steps.obs),
        actions=unit_actions(steps),
        rewards=(rewards - (1 - discounts) * origin) / unit,
        next_features=next_features,
        discounts=discounts,
        next_masks=steps.next_mask.astype(np.uint8),
        follows=steps.follows & (steps.obs == np.roll(steps.next_obs, 1, axis=0)).all(axis=1) & same_life,
        densities=_tempered(steps.density),
    )
    return Problem(samples, ((lowest - origin) / unit, (highest - origin) / unit), origin, unit)


def unit_actions(steps: Steps) -> Doubles:
    actions, (low, high) = steps.action.astype(float), steps.spaces.bounds.astype(float)
    actions[:, : len(low)] = (2 * actions[:, : len(low)] - low - high) / np.where(high > low, high - low, 1)
    return actions


def _tempered(densities: Floats) -> Doubles:
    """An unknown density, as of a person's action, counts as a usual one."""
    known = densities > 0
    usual = float(np.median(densities[known])) if known.any() else 1.0
    return np.clip(np.where(known, densities.astype(float) / usual, 1), 1 / _DENSITY_RANGE, _DENSITY_RANGE)
