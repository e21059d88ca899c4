"""Maps from a seed: square rooms, with a wall, a doorway or nothing between each two."""

from gamebots.arrays import Bytes, Ints
from gamebots.chance import Stream, below, uniform
from gamebots.compiled import kernel
from gamebots_games.arena.grid import flood
from gamebots_games.arena.state import AMMO, COVER, FLOOR, HEALTH, SPAWN, WALL

_PITCH = 5  # a room and one of its walls
_NO_DOOR = -2
_ITEMS = (HEALTH, AMMO)


def generated_size(players: int) -> tuple[int, int]:
    """The tiles along a side, and the number of items."""
    rooms = 3 if players <= 3 else 4 if players <= 6 else 5
    return rooms * _PITCH + 1, 2 * rooms - 2


@kernel(exact=True)
def _build(tiles: Bytes, column: int, row: int, across: int, door: int) -> None:
    """A wall from one corner of a room to the next, open for two tiles from `door`."""
    for along in range(_PITCH + 1):
        tiles[row + along * (1 - across), column + along * across] = FLOOR if 0 <= along - door < 2 else WALL


@kernel(exact=True)
def _is_clear(tiles: Bytes, column: int, row: int) -> bool:
    """Whether a tile and its eight neighbours are bare: a crate there cannot block a way."""
    taken = 0
    for near in range(9):
        taken += tiles[row + near // 3 - 1, column + near % 3 - 1] != FLOOR
    return taken == 0


@kernel(exact=True)
def generate(tiles: Bytes, items: int, rng: Stream, steps: Ints, queue: Ints) -> None:
    side = len(tiles)
    rooms = side // _PITCH
    for row in range(side):
        for column in range(side):
            tiles[row, column] = FLOOR if 0 < row < side - 1 and 0 < column < side - 1 else WALL
    walled = 0.3 + 0.4 * uniform(rng)
    for edge in range(2 * rooms * (rooms - 1)):
        across, line, start = edge % 2, (edge // 2 // rooms + 1) * _PITCH, edge // 2 % rooms * _PITCH
        column, row = (start, line) if across else (line, start)
        if uniform(rng) < walled:
            _build(tiles, column, row, across, _NO_DOOR)
            if uniform(rng) < 0.6 or flood(tiles, 1, 1, steps, queue):
                _build(tiles, column, row, across, 1 + below(rng, _PITCH - 2))
    for _ in range(rooms * rooms * (1 + below(rng, 3))):
        column, row = 1 + below(rng, side - 2), 1 + below(rng, side - 2)
        if _is_clear(tiles, column, row):
            tiles[row, column] = COVER
    placed = 0
    while placed < items + 3 * rooms:
        column, row = 1 + below(rng, side - 2), 1 + below(rng, side - 2)
        if tiles[row, column] == FLOOR:
            tiles[row, column] = _ITEMS[placed % 2] if placed < items else SPAWN
            placed += 1
