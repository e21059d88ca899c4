"""Restricted gradient descent (Barreto and Anderson, 2008): Gaussian units that may only close in."""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Bytes, Doubles, Floats, Ints
from gamebots.compiled import kernel
from gamebots.features.encoding import COUNT
from gamebots.learner import Settings
from gamebots.learners.classic.moves import BEFORE, Moves
from gamebots.learners.classic.settings import combine
from gamebots.learners.classic.td import FEATURE_DECAYS, TD_GROUPS, td_error
from gamebots.learners.classic.units import Growing, GrowingLearner, scaled_points, unit_width

_NARROWEST = 0.2  # of a new unit's width
_RANGE_SQUARED = 4.0  # the rule is stated for inputs in [0, 1], and scaled inputs span 2


class Restriction(Settings, frozen=True):
    coverage: Annotated[
        float, Meta(gt=0, lt=1, description="A unit is added where none is as active as this.")
    ] = 0.5
    unit_step: Annotated[
        float, Meta(ge=0, le=1, description="The step size of the units' centres and widths.")
    ] = 1e-7


@kernel
def activate(table: Floats, count: int, point: Doubles, activity: Floats) -> int:
    """Fill in each unit's activity, and give the most active one: 0 if there is none."""
    activity[0], winner = 1, 0
    for unit in range(1, count):
        distance = 0.0
        for i in range(len(point)):
            distance += (point[i] - table[i, unit]) ** 2
        activity[unit] = math.exp(-min(distance * table[-1, unit], 30.0))
        if winner == 0 or activity[unit] > activity[winner]:
            winner = unit
    return winner


@kernel
def restrict(
    form: Ints, table: Floats, point: Doubles, unit: int, activity: float, pull: float, coverage: float,
    width: float,
) -> None:  # fmt: skip
    """Add a unit, or adjust the most active one. `pull` is the step size times the error times its weight."""
    if unit == 0 or activity < coverage:
        if form[COUNT] < table.shape[1]:
            for i in range(len(point)):
                table[i, form[COUNT]] = point[i]
            table[-1, form[COUNT]] = 0.5 / width**2
            form[COUNT] += 1
        return
    sigma = math.sqrt(0.5 / table[-1, unit])
    slope = 2 * _RANGE_SQUARED * pull * activity / sigma**2
    distance = 0.0
    for i in range(len(point)):
        away = point[i] - table[i, unit]
        distance += away * away
        table[i, unit] += min(max(slope, 0.0), 1.0) * away
    if slope < 0:
        table[-1, unit] = 0.5 / max(sigma + slope * distance / sigma, _NARROWEST * width) ** 2


@kernel
def _learn(
    weights: Floats, form: Ints, table: Floats, facts: Array, allowed: Bytes, points: Doubles, units: Ints,
    activity: Floats, step: float, unit_step: float, coverage: float, width: float,
) -> None:  # fmt: skip
    for t in range(len(facts)):
        action, count, winner = facts[t]["action"], form[COUNT], 0
        for side in range(1, -1, -1):
            winner = activate(table, count, points[t, side], activity[side])
        error = td_error(weights, facts[t], allowed[t], units, activity)[0]
        here, length = activity[BEFORE], 0.0
        for unit in range(1, count):
            length += here[unit] ** 2
        for unit in range(1, count):
            # Where many units overlap, the plain step would overshoot.
            weights[unit, action] += min(step, 1 / length) * error * here[unit]
        pull = unit_step * error * weights[winner, action]
        restrict(form, table, points[t, BEFORE], winner, here[winner], pull, coverage, width)


class Rgd(GrowingLearner):
    summary = "SARSA on Gaussian units that it adds, moves and narrows: a small model of a few smooth inputs"
    settings_type = combine(*TD_GROUPS, Growing, Restriction, step_size=0.1, **FEATURE_DECAYS)

    def update(self, moves: Moves) -> None:
        features, settings = self.features, self.settings
        reach = min(features.size + len(moves.facts), features.active)
        _learn(
            self.weights, features.form, features.table, moves.facts, moves.allowed,
            scaled_points(features, moves.obs), np.tile(np.arange(reach), (2, 1)),
            np.zeros((2, reach), np.float32), self.step_size, settings.unit_step, settings.coverage,
            unit_width(self.spaces, settings),
        )  # fmt: skip
