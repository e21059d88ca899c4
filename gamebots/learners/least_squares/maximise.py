"""The exact best action of a concave quadratic: an active-set solve in the bounds, and the best options."""

import math

from gamebots.arrays import Bytes, Doubles, Ints
from gamebots.compiled import kernel

SCRATCH_ROWS = 2  # scratch space is (continuous + SCRATCH_ROWS, continuous)
_GUESSING_SWEEPS = 3


@kernel
def _rise(slope: Doubles, curvature: Doubles, action: Doubles, i: int) -> float:
    rise = slope[i]
    for j in range(len(curvature)):
        rise -= curvature[i, j] * action[j]
    return rise


@kernel
def _newton_step(slope: Doubles, curvature: Doubles, action: Doubles, scratch: Doubles) -> None:
    """The step to the top that moves no held value, by Cholesky's method."""
    size = len(curvature)
    held, step = scratch[size], scratch[size + 1]
    for i in range(size):
        step[i] = 0.0 if held[i] else _rise(slope, curvature, action, i)
        for j in range(i + 1):
            if held[i] or held[j]:
                scratch[i, j] = i == j
                continue
            rest = curvature[i, j]
            for k in range(j):
                rest -= scratch[i, k] * scratch[j, k]
            if j < i:
                scratch[i, j] = rest / scratch[j, j]
                step[i] -= scratch[i, j] * step[j]
            else:
                scratch[i, i] = math.sqrt(rest)
                step[i] /= scratch[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            step[i] -= scratch[k, i] * step[k]
        step[i] /= scratch[i, i]


@kernel
def maximise(slope: Doubles, curvature: Doubles, bounds: Doubles, action: Doubles, scratch: Doubles) -> None:
    """The action within rows low and high of `bounds` that maximises slope.a - a.curvature.a / 2.

    `curvature` is positive definite. Clipping the unbounded answer would be right only if it were diagonal.
    """
    size = len(curvature)
    low, high, held, step = bounds[0], bounds[1], scratch[size], scratch[size + 1]
    for i in range(size):
        action[i] = min(max(0.0, low[i]), high[i])
    # Coordinate ascent is cheap, and usually finds which bounds hold.
    for _ in range(_GUESSING_SWEEPS if size > 1 else 1):
        for i in range(size):
            top = action[i] + _rise(slope, curvature, action, i) / curvature[i, i]
            action[i] = min(max(top, low[i]), high[i])
            held[i] = action[i] != top
    # Each pass holds or frees one value. The cap only matters if rounding makes that cycle.
    for _ in range(10 * size if size > 1 else 0):
        _newton_step(slope, curvature, action, scratch)
        share, blocked = 1.0, -1
        for i in range(size):
            room = (high[i] if step[i] > 0 else low[i]) - action[i]
            if abs(step[i]) * share > abs(room):
                share, blocked = room / step[i], i
        for i in range(size):
            action[i] = min(max(action[i] + share * step[i], low[i]), high[i])
        if blocked >= 0:
            action[blocked], held[blocked] = high[blocked] if step[blocked] > 0 else low[blocked], 1.0
            continue
        strongest, freed = 0.0, -1
        for i in range(size):
            if held[i] and low[i] < high[i]:
                inwards = _rise(slope, curvature, action, i) * (1.0 if action[i] == low[i] else -1.0)
                if inwards > strongest:
                    strongest, freed = inwards, i
        if freed < 0:
            return
        held[freed] = 0.0


@kernel
def best_action(
    slopes: Doubles, curvature: Doubles, bounds: Doubles, choices: Ints, mask: Bytes, action: Doubles,
    scratch: Doubles,
) -> None:  # fmt: skip
    """`slopes` has an entry for each continuous value, then for each option."""
    continuous = len(curvature)
    maximise(slopes, curvature, bounds, action, scratch)
    first = 0
    for choice in range(len(choices)):
        best, highest = 0, -math.inf
        for option in range(choices[choice]):
            if mask[first + option] and slopes[continuous + first + option] > highest:
                best, highest = option, slopes[continuous + first + option]
        action[continuous + choice] = best
        first += choices[choice]


@kernel
def best_actions(
    slopes: Doubles, curvature: Doubles, bounds: Doubles, choices: Ints, masks: Bytes, actions: Doubles,
    scratch: Doubles,
) -> None:  # fmt: skip
    for row in range(len(slopes)):
        best_action(slopes[row], curvature, bounds, choices, masks[row], actions[row], scratch)
