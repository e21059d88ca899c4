"""95% confidence intervals, and what they say about a bar that must be cleared."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

Verdict = Literal["passed", "failed", "undecided"]
_Z = 1.959964


class Interval(NamedTuple):
    low: float
    high: float

    def verdict(self, at_least: float) -> Verdict:
        return "passed" if self.low >= at_least else "failed" if self.high < at_least else "undecided"


def share_interval(share: float, count: int) -> Interval:
    """Wilson's, which stays honest at no wins and at all wins. Draws, as half wins, leave it a bit wide."""
    pull = _Z * _Z / count
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return Interval(0.0 if share == 0 else middle - reach, 1.0 if share == 1 else middle + reach)


def mean_interval(values: Sequence[float]) -> Interval:
    """Student's. One value says nothing of the spread."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return Interval(-math.inf, math.inf)
    reach = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values))
    return Interval(float(np.mean(values) - reach), float(np.mean(values) + reach))
