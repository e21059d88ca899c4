"""How well each state is known, at a resolution that rises with the data (Nouri and Littman, 2008)."""

import numpy as np

from gamebots.arrays import Array, Doubles

LEAF_POINTS = 10
_DEEPEST = 40  # equal points can never be parted


def knownness(points: Array, leaf_points: int = LEAF_POINTS) -> Doubles:
    """From 0 to 1 for each visited point, given with every input scaled to [0, 1].

    A cell is halved, along each input in turn, while it holds over `leaf_points`. A point is known when its
    cell is both full and as small as this much data allows.
    """
    count, size = points.shape
    resolution = 1 / max(int((count * size / leaf_points) ** (1 / size) + 1e-9), 1)
    digits = (np.clip(points, 0, 1 - 1e-6) * 2.0**_DEEPEST).astype(np.int64)
    known = np.ones(count)
    rows: Array = np.arange(count)
    cells: Array = np.zeros(count, np.int64)
    for depth in range(_DEEPEST * size):
        halvings, axis = divmod(depth, size)
        crowds = np.bincount(cells)
        neighbours = crowds[cells]
        settled = neighbours <= leaf_points
        known[rows[settled]] = neighbours[settled] / leaf_points * resolution * 2.0**halvings
        # Past this size a cell with even one point in it is known.
        if settled.all() or resolution * 2.0**halvings >= leaf_points:
            break
        rows, cells = rows[~settled], np.cumsum(crowds > leaf_points)[cells[~settled]]
        cells = 2 * cells + (digits[rows, axis] >> (_DEEPEST - 1 - halvings) & 1)
    return np.minimum(known, 1)
