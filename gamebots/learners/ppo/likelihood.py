"""How likely the policy is to take an action, and how that changes with the network's outputs.

A continuous value is a squashed mean plus Gaussian noise, held to [-1, 1]. A step records only the held
value, so a bound has the whole probability of the tail beyond it. A choice is a softmax of allowed options.
"""

import math

import numpy as np

from gamebots.arrays import Floats, Ints
from gamebots.compiled import kernel
from gamebots.neural.actor import softmax

AT_BOUND = 1 - 1e-5
_ROOT_TAU = math.sqrt(2 * math.pi)


@kernel
def log_likelihood(
    outputs: Floats, taken: Floats, choices: Ints, spread: Floats, slope: Floats, spread_slope: Floats
) -> float:
    """`taken` is an action, with continuous values in [-1, 1], and then its mask.

    Fills `spread_slope`, by the logarithm of each spread, and `slope`: by each continuous output, and then
    the probability of each option.
    """
    continuous = len(spread)
    exponent, factor = 0.0, 1.0
    for i in range(continuous):
        shrink = np.float32(1) / np.sqrt(np.float32(1) + outputs[i] * outputs[i])
        away = (taken[i] - outputs[i] * shrink) / spread[i]
        if abs(taken[i]) < AT_BOUND:
            exponent -= 0.5 * away * away
            factor /= _ROOT_TAU * spread[i]
            pull, spread_slope[i] = away, away * away - np.float32(1)
        else:
            beyond = min(abs(away), np.float32(12))
            tail = np.float32(0.5) * math.erfc(beyond * np.float32(math.sqrt(0.5)))
            hazard = np.exp(np.float32(-0.5) * beyond * beyond) / (np.float32(_ROOT_TAU) * tail)
            factor *= float(tail)
            pull, spread_slope[i] = hazard * taken[i], hazard * beyond
        slope[i] = pull / spread[i] * shrink * shrink * shrink
        if not 1e-100 < factor < 1e100:
            exponent, factor = exponent + math.log(factor), 1.0
    first, mask_at = continuous, len(choices)
    for i in range(len(choices)):
        softmax(outputs[first:], taken[mask_at + first : mask_at + first + choices[i]], slope[first:])
        factor *= max(slope[first + int(taken[continuous + i])], 1e-14)
        first += choices[i]
        if factor < 1e-100:
            exponent, factor = exponent + math.log(factor), 1.0
    return exponent + math.log(factor)
