"""GTD, GTD2 and TDC for control: the target policy is the greedy one, as in Greedy-GQ (Maei et al., 2010)."""

from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Bytes, Floats, Ints, Tensors
from gamebots.classic.gradient_td import GTD, GTD2, TDC, coefficients
from gamebots.compiled import kernel
from gamebots.features import Features, FeatureSettings
from gamebots.learner import Settings
from gamebots.learners.classic.base import LinearLearner
from gamebots.learners.classic.moves import AFTER, BEFORE, Moves
from gamebots.learners.classic.settings import combine
from gamebots.learners.classic.td import FEATURE_DECAYS, TABLE_DECAYS, TD_GROUPS, squared_length, td_error
from gamebots.learners.classic.values import value
from gamebots.spaces import Spaces


class _SecondStep(Settings, frozen=True):
    second_step: Annotated[
        float, Meta(gt=0, le=0.5, description="The step size of the weights that estimate the error.")
    ] = 0.1


@kernel
def _learn(
    method: int, w: Floats, u: Floats, facts: Array, allowed: Bytes, indices: Ints, values: Floats,
    step: float, second_step: float,
) -> float:  # fmt: skip
    """GTD shrinks all of u at every step. That is put off: u is to be multiplied by what this returns."""
    shrunk = 1.0
    for t in range(len(facts)):
        action, length = facts[t]["action"], squared_length(values[t, BEFORE])
        error, next_action = td_error(w, facts[t], allowed[t], indices[t], values[t])
        estimate = shrunk * value(u, indices[t, BEFORE], values[t, BEFORE], action)
        along, onward, towards, leak = coefficients(method, error, estimate, facts[t]["discount"])
        shrunk *= 1 - leak * second_step / max(length, 8.0)
        for j in range(indices.shape[2]):
            w[indices[t, BEFORE, j], action] += step / length * along * values[t, BEFORE, j]
            w[indices[t, AFTER, j], next_action] += step / length * onward * values[t, AFTER, j]
            u[indices[t, BEFORE, j], action] += second_step / length * towards * values[t, BEFORE, j] / shrunk
    return shrunk


class _GradientTd(LinearLearner):
    method: ClassVar[int]

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        tensors, _ = super().make_tables(spaces, settings, features)
        return tensors, {"second": np.zeros_like(tensors["weights"])}

    def update(self, moves: Moves) -> None:
        second, step = self.state["second"], self.step_size
        second_step = self.settings.second_step * step / self.settings.step_size
        described = self.describe(moves)
        shrunk = _learn(
            self.method, self.weights, second, moves.facts, moves.allowed, *described, step, second_step
        )
        if shrunk != 1:
            second *= shrunk
            second[np.abs(second) < 1e-20] = 0  # subnormal numbers are many times slower


_GROUPS = *TD_GROUPS, _SecondStep, FeatureSettings


class Gtd(_GradientTd):
    summary = "The first gradient TD method that is stable off-policy: slow, and here for comparison"
    settings_type = combine(*_GROUPS, feature_count=4096, step_size=1.0, second_step=0.02, **TABLE_DECAYS)
    method = GTD


class Gtd2(_GradientTd):
    summary = "Gradient descent on the projected Bellman error: stable off-policy, and faster than gtd"
    settings_type = combine(*_GROUPS, step_size=0.1, **TABLE_DECAYS)
    method = GTD2


class Tdc(_GradientTd):
    summary = "Linear Q-learning with a gradient correction: pick it when linear-q diverges"
    settings_type = combine(*_GROUPS, second_step=0.01, **FEATURE_DECAYS)
    method = TDC
