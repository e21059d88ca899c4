"""Rays, bodies and routes on a map's tiles. Every map has a solid border, so nothing checks bounds."""

import math

from gamebots.arrays import Bytes, Ints
from gamebots.compiled import kernel
from gamebots_games.arena.state import COVER, HALF_VIEW, RADIUS, Record

UNREACHED = -1
_VIEW_COSINE = math.cos(HALF_VIEW)


@kernel(exact=True)
def first_crossing(start: float, direction: float) -> tuple[int, float, float]:
    """Along one axis: a ray's step in tiles, its length at the first grid line, and between two lines."""
    stride = 1.0 / max(abs(direction), 1e-12)
    inside = start - int(start)
    return (1, (1.0 - inside) * stride, stride) if direction > 0 else (-1, inside * stride, stride)


@kernel(exact=True)
def cast(tiles: Bytes, x: float, y: float, dx: float, dy: float, limit: float) -> float:
    """How many times (dx, dy) fits before something solid, up to `limit`."""
    column, row = int(x), int(y)
    step_x, next_x, stride_x = first_crossing(x, dx)
    step_y, next_y, stride_y = first_crossing(y, dy)
    while True:
        length = min(next_x, next_y)
        if length >= limit:
            return limit
        across = next_x < next_y  # multiplied in, as a branch on it could not be predicted
        column, next_x = column + across * step_x, next_x + across * stride_x
        row, next_y = row + (not across) * step_y, next_y + (not across) * stride_y
        if tiles[row, column] >= COVER:
            return length


@kernel(exact=True)
def relative(me: Record, x: float, y: float) -> tuple[float, float, float]:
    """How far ahead of a player a place is, how far to the right, and how far away (never quite 0)."""
    dx, dy = x - me.x, y - me.y
    return dx * me.cos + dy * me.sin, dy * me.cos - dx * me.sin, max(math.sqrt(dx * dx + dy * dy), 1e-6)


@kernel(exact=True)
def sight(tiles: Bytes, me: Record, x: float, y: float, within: float) -> float:
    """The distance to a place that is in view and nearer than `within`. For any other, infinity."""
    ahead, _, distance = relative(me, x, y)
    if (
        distance < within
        and ahead >= distance * _VIEW_COSINE
        and cast(tiles, me.x, me.y, x - me.x, y - me.y, 1.0) == 1.0
    ):
        return distance
    return math.inf


@kernel(exact=True)
def keep_out(tiles: Bytes, me: Record) -> None:
    """Slide a round body out of the solid tiles that it overlaps."""
    column, row = int(me.x), int(me.y)
    side_x = -1 if me.x - column < RADIUS else 1 if me.x - column > 1 - RADIUS else 0
    side_y = -1 if me.y - row < RADIUS else 1 if me.y - row > 1 - RADIUS else 0
    edge_x, edge_y = column + (side_x > 0), row + (side_y > 0)
    if tiles[row, column + side_x] >= COVER:
        me.x, me.vx, side_x = edge_x - side_x * RADIUS, 0.0, 0
    if tiles[row + side_y, column] >= COVER:
        me.y, me.vy, side_y = edge_y - side_y * RADIUS, 0.0, 0
    if tiles[row + side_y, column + side_x] >= COVER:
        dx, dy = me.x - edge_x, me.y - edge_y
        stretch = max(RADIUS / math.sqrt(dx * dx + dy * dy), 1.0)
        me.x, me.y = edge_x + dx * stretch, edge_y + dy * stretch


@kernel(exact=True)
def flood(tiles: Bytes, column: int, row: int, steps: Ints, queue: Ints) -> int:
    """Fill the flat `steps` with each tile's walk from one tile. Returns how many open tiles are cut off."""
    width, open_tiles = tiles.shape[1], 0
    for index in range(tiles.size):
        steps[index] = UNREACHED
        if tiles.flat[index] < COVER:
            open_tiles += 1
    queue[0] = row * width + column
    steps[queue[0]] = 0
    head, tail = 0, 1
    while head < tail:
        here = queue[head]
        head += 1
        for there in (here - 1, here + 1, here - width, here + width):
            if steps[there] == UNREACHED and tiles.flat[there] < COVER:
                steps[there] = steps[here] + 1
                queue[tail] = there
                tail += 1
    return open_tiles - tail
