"""RGD's growing units as the features of LSPI, which gives them continuous actions and needs no step size.

Between rounds the units grow, move and narrow by RGD's rule, on the errors of the latest Q.
"""

import copy
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from gamebots.arrays import Doubles, Floats, Ints, Tensors
from gamebots.compiled import kernel
from gamebots.features import Features
from gamebots.features.encoding import COUNT
from gamebots.learner import Settings
from gamebots.learners.classic.discretiser import unit_actions
from gamebots.learners.classic.rgd import Restriction, activate, restrict
from gamebots.learners.classic.settings import combine
from gamebots.learners.classic.units import scaled_points
from gamebots.learners.least_squares import Lspi
from gamebots.learners.least_squares.policy import state_features
from gamebots.learners.least_squares.problem import step_discounts
from gamebots.learners.least_squares.settings import LspiSettings, blank_q
from gamebots.spaces import Spaces
from gamebots.steps import Steps

_FIRST_WIDTH, _WIDENING = 0.4, 1.25  # in scaled inputs, whose range is 2
_SAMPLE = 1000
_FAR = 100.0  # where a unit that is not yet in use lies


class _Units(Settings, frozen=True):
    features: Annotated[Literal["gaussian-kernel"], Meta(description="Always Gaussian units")] = (
        "gaussian-kernel"
    )


@kernel
def _grow(
    form: Ints,
    table: Floats,
    points: Doubles,
    pulls: Doubles,
    activity: Floats,
    coverage: float,
    width: float,
) -> None:
    for row in range(len(points)):
        unit = activate(table, form[COUNT], points[row], activity)
        restrict(form, table, points[row], unit, activity[unit], pulls[row, unit], coverage, width)


class GrowingLspi(Lspi):
    summary = "lspi on Gaussian units that grow where the bot goes, and close in where its errors are"
    settings_type = combine(LspiSettings, _Units, Restriction, unit_step=0.01)

    @classmethod
    def blank(cls, spaces: Spaces, settings: Any, rng: np.random.Generator) -> tuple[Tensors, Tensors]:
        tensors, state = super().blank(spaces, settings, rng)
        units = copy.deepcopy(Features.within(state, "latest"))
        units.form[COUNT] = 1
        return tensors, state | units.named("grown") | {"grown.width": np.array([_FIRST_WIDTH])}

    def _features(self, settings: Any, steps: Steps) -> Features:
        fitted, width = super()._features(settings, steps), self.state["grown.width"]
        units = Features.within(self.state, "grown")
        units.form[COUNT] = min(max(units.size, 1), units.active)
        sample = Steps(self.spaces, steps.records[self.rng.integers(len(steps), size=_SAMPLE)])
        pulls = self._pulls(sample, units)
        # The range of the inputs changes with the data, and the centres stay where they were in the game.
        centres = units.table[:-1].T / units.scale[1] + units.scale[0]
        units.scale[:] = fitted.scale
        units.table[:-1] = scaled_points(units, centres).T
        points, activity = scaled_points(units, sample.obs), np.zeros(units.active, np.float32)
        for _ in range(50):
            _grow(units.form, units.table, points, pulls, activity, self.settings.coverage, width.item())
            if units.size < units.active:
                break
            # There is no room to cover what the bot meets, so it starts again with wider units.
            units.form[COUNT], pulls[:] = 1, 0
            width *= _WIDENING
        table = units.table.copy()
        table[:-1, units.size :], table[-1, units.size :] = _FAR, 1
        table[-1] *= (self.settings.bandwidth / settings.bandwidth) ** 2
        return fitted._replace(table=table)

    def _pulls(self, steps: Steps, units: Features) -> Doubles:
        """For each step and unit: the step size, times the TD error, times the weight for that action."""
        state, spaces, pulls = self.state, self.spaces, np.zeros((len(steps), units.active))
        origin, unit = state["latest.units"]
        if not unit:
            return pulls
        q = blank_q(spaces, self.settings, bool(state["latest.style"][0]))
        q, latest = (
            replace(q, weights=state["latest.weights"][: len(q.weights)]),
            Features.within(state, "latest"),
        )
        actions = unit_actions(spaces, steps.action)
        onward = origin + unit * q.best_values(state_features(latest, steps.next_obs), steps.next_mask)
        targets = steps.reward + step_discounts(steps, self.settings) * onward
        errors = (targets - origin) / unit - q.values(state_features(latest, steps.obs), actions)
        weights = np.tile(q.weights[: q.features], (len(steps), 1))
        weights[:, : q.slope_features] += q.actions.linear_terms(actions) @ q.slope_weights
        products = errors[:, None] * weights[:, 1 + spaces.size : 1 + spaces.size + units.size]
        pulls[:, : units.size] = self.settings.unit_step * products / (products.std() + 1e-30)
        return pulls
