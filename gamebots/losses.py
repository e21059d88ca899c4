"""Losses on the error `target - value`. They change what is learned, not only how fast.

Of a reward that is 10 one time in five and otherwise 0, `squared` learns the mean, 2; `absolute` the
median, 0; `huber` of width 1 learns 0.25; and `quantile` 0.9 learns 10.
"""

from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Doubles
from gamebots.compiled import kernel
from gamebots.features.settings import FeatureSettings

LossName = Literal["squared", "huber", "absolute", "insensitive", "quantile"]
LOSS_NAMES: tuple[str, ...] = get_args(LossName)
SQUARED, HUBER, ABSOLUTE, INSENSITIVE, QUANTILE = range(5)

LossKind = Annotated[LossName, Meta(description="The loss on the temporal-difference error.")]
LossWidth = Annotated[
    float, Meta(gt=0, le=1e6, description="Where huber turns linear, and what insensitive ignores.")
]
Quantile = Annotated[float, Meta(gt=0, lt=1, description="The quantile that the quantile loss learns.")]


class LinearSettings(FeatureSettings, frozen=True):
    """Features and a loss: msgspec cannot merge two bases that both have fields."""

    loss: LossKind = "squared"
    loss_width: LossWidth = 1.0
    quantile: Quantile = 0.5


def loss_of(settings: LinearSettings, unit: float = 1.0) -> tuple[int, float]:
    """The `loss` and `parameter` that `psi` and `reweighting` take. A width of 1 stands for `unit`."""
    loss = LOSS_NAMES.index(settings.loss)
    return loss, float(settings.quantile if loss == QUANTILE else settings.loss_width * unit)


@kernel
def psi(error: float, loss: int, parameter: float) -> float:
    """The loss's slope, which stands in for the error in a gradient step."""
    if loss == SQUARED:
        return error
    if loss == HUBER:
        return min(max(error, -parameter), parameter)
    if loss == QUANTILE:
        return parameter - (error < 0)
    if abs(error) <= (parameter if loss == INSENSITIVE else 0.0):
        return 0.0
    return 1.0 if error > 0 else -1.0


def reweighting(errors: Array, loss: int, parameter: float, floor: float) -> tuple[Doubles, Doubles]:
    """Weights, and the part of each error to ignore, with which repeated least squares minimises the loss.

    weight * (error - ignored) is psi(error). The corners of a loss would give endless weights, so errors
    count as at least `floor` in size.
    """
    weights, ignored = np.empty(len(errors)), np.zeros(len(errors))
    _reweight(np.array(errors, np.float64), loss, parameter, floor, weights, ignored)
    return weights, ignored


@kernel
def _reweight(
    errors: Doubles, loss: int, parameter: float, floor: float, weights: Doubles, ignored: Doubles
) -> None:
    for row in range(len(errors)):
        error = errors[row]
        if loss == INSENSITIVE:
            # psi / error would be 0 inside the tube, and leave nothing to hold the fit there.
            weights[row] = 1 / max(abs(error), parameter, floor)
            ignored[row] = error - psi(error, loss, parameter) / weights[row]
        else:
            error = max(error, floor) if error >= 0 else min(error, -floor)
            weights[row] = psi(error, loss, parameter) / error
