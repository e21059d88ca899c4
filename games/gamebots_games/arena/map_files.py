"""Maps as text, one letter for each tile."""

import unicodedata
from pathlib import Path

import numpy as np

from gamebots.arrays import Bytes
from gamebots.errors import GamebotsError, unknown
from gamebots_games.arena import GENERATED
from gamebots_games.arena.grid import UNREACHED, flood
from gamebots_games.arena.state import COVER, SPAWN

LETTERS = ".SHAX#"  # in the order of the tiles' numbers
LONGEST_SIDE = 100
SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "maps").glob("*.txt"))}
_LEGEND = "# wall, X cover, . floor, S spawn, H health, A ammunition"


def load_map(name: str, players: int) -> Bytes:
    """The tiles of a shipped map, or of the file at a path."""
    path = SHIPPED.get(name.lower()) or Path(name).expanduser()
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        raise GamebotsError(unknown("map or file", name, [*SHIPPED, GENERATED])) from None
    except OSError as error:
        raise GamebotsError(f"Cannot read the map {name!r}: {error.strerror}.") from None
    return parse_map(text, players, name)


def parse_map(text: str, players: int, name: str = "map") -> Bytes:
    # NFKC undoes an editor's ellipsis for three dots.
    lines = [line.partition(";")[0] for line in unicodedata.normalize("NFKC", text).splitlines()]
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    rows = [lines[number - 1].strip() for number in numbers]
    if not rows:
        raise GamebotsError(f"{name} holds no map. Write a line for each row of tiles: {_LEGEND}.")

    def fault(row: int, column: int, problem: str) -> GamebotsError:
        line = lines[numbers[row] - 1]
        indent = len(line) - len(line.lstrip())
        return GamebotsError(f"{name}, line {numbers[row]}, column {indent + column + 1}: {problem}.")

    for row, letters in enumerate(rows):
        for column, letter in enumerate(letters):
            if letter not in LETTERS + LETTERS.lower():
                raise fault(row, column, f"{letter!r} is not a tile ({_LEGEND}, ; starts a comment)")
            if max(row, column) >= LONGEST_SIDE:
                raise fault(row, column, f"a map has at most {LONGEST_SIDE} tiles each way")
        if len(letters) != (width := len(rows[0])):
            problem = f"this row has {len(letters)} tiles, and the first has {width}"
            raise fault(row, min(len(letters), width), problem)
    tiles = np.array([[LETTERS.index(letter) for letter in letters.upper()] for letters in rows], np.uint8)

    gaps = tiles < COVER
    gaps[1:-1, 1:-1] = False
    for row, column in np.argwhere(gaps):
        raise fault(row, column, "the map's edge is open here. Close it with #")
    spawns = np.argwhere(tiles == SPAWN)
    if len(spawns) < players:
        raise GamebotsError(
            f"{name} has {len(spawns)} spawn points (S), and {players} players need one each."
        )
    steps, queue = np.empty((2, tiles.size), np.int64)
    flood(tiles, spawns[0, 1], spawns[0, 0], steps, queue)
    for row, column in np.argwhere((steps.reshape(tiles.shape) == UNREACHED) & (tiles < COVER)):
        raise fault(row, column, "there is no way here from the first S. Open one, or fill this with #")
    return tiles


def map_text(tiles: Bytes) -> str:
    return "".join("".join(LETTERS[tile] for tile in row) + "\n" for row in tiles)
