"""Matrix products for small networks."""

from collections.abc import Callable

import numpy as np

from gamebots.arrays import Floats
from gamebots.compiled import kernel
from gamebots.neural.vectors import NARROW, WIDE, add_scaled, load, store

NO_FLOOR = np.float32(-np.inf)


def _columns_kernel(lanes: int) -> Callable[..., None]:
    def columns(
        out: Floats, left: Floats, down: int, across: int, right: Floats, depth: int, start: Floats,
        floor: np.float32, column: int,
    ) -> None:  # fmt: skip
        rows, width = out.shape
        tiled = rows - rows % 4
        for row in range(0, tiled, 4):
            sum0 = sum1 = sum2 = sum3 = load(start, column, lanes)
            for k in range(depth):
                vector, at = load(right, k * width + column, lanes), row * down + k * across
                sum0 = add_scaled(sum0, vector, left, at)
                sum1 = add_scaled(sum1, vector, left, at + down)
                sum2 = add_scaled(sum2, vector, left, at + 2 * down)
                sum3 = add_scaled(sum3, vector, left, at + 3 * down)
            store(out, row * width + column, sum0, floor)
            store(out, (row + 1) * width + column, sum1, floor)
            store(out, (row + 2) * width + column, sum2, floor)
            store(out, (row + 3) * width + column, sum3, floor)
        for row in range(tiled, rows):
            sum0 = load(start, column, lanes)
            for k in range(depth):
                sum0 = add_scaled(sum0, load(right, k * width + column, lanes), left, row * down + k * across)
            store(out, row * width + column, sum0, floor)

    columns.__qualname__ += str(lanes)  # numba names cache files and symbols after it
    return kernel(columns)


_wide_columns, _narrow_columns = _columns_kernel(WIDE), _columns_kernel(NARROW)


@kernel
def product(
    out: Floats, left: Floats, down: int | np.int64, across: int | np.int64, right: Floats, depth: int,
    start: Floats, floor: np.float32,
) -> None:  # fmt: skip
    """`out[i, j] = max(floor, start[j] + sum(left.flat[i * down + k * across] * right[k, j]))`, k < depth.

    The strides let `left` be read transposed. `out` and `right` have one width, a multiple of NARROW.
    """
    width = out.shape[1]
    wide = width - width % WIDE
    for column in range(0, wide, WIDE):
        _wide_columns(out, left, down, across, right, depth, start, floor, column)
    for column in range(wide, width, NARROW):
        _narrow_columns(out, left, down, across, right, depth, start, floor, column)
