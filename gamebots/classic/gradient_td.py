"""Off-policy prediction with linear features, where plain TD can diverge: GTD, GTD2 and TDC."""

from typing import NamedTuple

import numpy as np

from gamebots.arrays import Doubles
from gamebots.compiled import kernel
from gamebots.errors import GamebotsError, unknown

METHODS = ("td", "gtd", "gtd2", "tdc")
TD, GTD, GTD2, TDC = range(4)


class Transitions(NamedTuple):
    """One in each row."""

    features: Doubles
    next_features: Doubles  # zeros for a terminal state
    rewards: Doubles
    ratios: Doubles  # the action's probability under the target policy, over that under the behaviour
    shares: Doubles  # how much each row counts; they add up to 1


@kernel
def coefficients(
    method: int, error: float, estimate: float, discount: float, ratio: float = 1.0
) -> tuple[float, float, float, float]:
    """(a, b, c, d) in w += step (a f + b f') and u += second_step (c f - d u). `estimate` is f.u."""
    along = ratio * (error if method == TD or method == TDC else estimate)  # noqa: SIM109
    onward = 0.0 if method == TD else -ratio * discount * estimate
    if method == GTD:
        return along, onward, ratio * error, 1.0
    return along, onward, ratio * error - estimate, 0.0


def gradient_td(
    method: str, w: Doubles, u: Doubles, rows: Transitions, discount: float, step: float, second_step: float
) -> None:
    """One update of the weights `w` and the second weights `u`, in place, averaged over the rows."""
    if method not in METHODS:
        raise GamebotsError(unknown("method", method, METHODS))
    each = zip(_errors(w, rows, discount), rows.features @ u, rows.ratios.astype(float), strict=True)
    terms = [coefficients(METHODS.index(method), d, guess, float(discount), rho) for d, guess, rho in each]
    along, onward, towards, leak = np.transpose(terms) * rows.shares
    w += step * (along @ rows.features + onward @ rows.next_features)
    u += second_step * (towards @ rows.features - leak.sum() * u)


def projected_error(w: Doubles, rows: Transitions, discount: float) -> float:
    """The root of the mean squared projected Bellman error, which GTD2 and TDC descend."""
    pull = (rows.shares * rows.ratios * _errors(w, rows, discount)) @ rows.features
    return float(np.sqrt(pull @ np.linalg.pinv(rows.features.T * rows.shares @ rows.features) @ pull))


def _errors(w: Doubles, rows: Transitions, discount: float) -> Doubles:
    return rows.rewards + (discount * rows.next_features - rows.features) @ w
