"""A match seen from above, as pixels. It needs no display and no graphics library."""

from collections.abc import Callable, Sequence
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import numpy as np

from gamebots.arrays import Bytes
from gamebots.game import Contest

GROUND, FIELD, LINE, SOLID, BRIGHT, GOOD, FIRST_TEAM = range(7)
PALETTE = (
    (20, 27, 43), (38, 74, 110), (205, 214, 226), (86, 98, 120), (255, 232, 92), (110, 214, 140),
    (255, 138, 76), (92, 184, 255), (226, 120, 226), (150, 226, 92),
    (255, 96, 112), (96, 226, 214), (176, 150, 255), (240, 240, 240),
)  # fmt: skip


class Mark(NamedTuple):
    """A box or an ellipse, by its middle and its size, all from 0 to 1 as a contest's `places` are."""

    x: float
    y: float
    width: float
    height: float
    colour: int  # an index of PALETTE
    rounded: bool = False


class Sketch(NamedTuple):
    """What there is to see besides the players."""

    aspect: float = 1.0  # width over height
    marks: Sequence[Mark] = ()


def find_sketcher(game: str) -> Callable[[Any], Sketch]:
    """A `gamebots.sketches` entry point, named as its game is, sketches a contest's first match."""
    for entry in entry_points(group="gamebots.sketches", name=game):
        return entry.load()
    return lambda contest: Sketch()


def team_colour(team: int) -> int:
    return FIRST_TEAM + team % (len(PALETTE) - FIRST_TEAM)


def draw(contest: Contest, sketch: Sketch, most_width: int, most_height: int) -> Bytes:
    """The first match, as indices of PALETTE. A tall field is laid on its side."""
    aspect = max(sketch.aspect, 1 / sketch.aspect)
    short = max(int(min(most_height, most_width / aspect)), 1)
    pixels = np.full((short, int(short * aspect)), GROUND, np.uint8)
    upright = pixels if sketch.aspect >= 1 else np.rot90(pixels, -1)
    height, width = upright.shape
    marks = list(sketch.marks)
    for seat, team in enumerate(contest.teams):
        sizes = [(0.065, BRIGHT)] * bool(contest.shots[seat]) + [(0.04, team_colour(team))]
        x, y = contest.places[seat].tolist()
        marks += [
            Mark(x, y, size * short / width, size * short / height, colour, True) for size, colour in sizes
        ]
    for mark in marks:
        area = upright[_span(mark.y, mark.height, height), _span(mark.x, mark.width, width)]
        if mark.rounded and area.size:
            down, across = ((2 * np.arange(side) + 1) / side - 1 for side in area.shape)
            area[down[:, None] ** 2 + across**2 <= 1] = mark.colour
        else:
            area[:] = mark.colour
    return pixels


def _span(middle: float, size: float, pixels: int) -> slice:
    """At least one pixel, so that nothing small is lost."""
    if not np.isfinite(middle):
        return slice(0)
    start = round((middle - size / 2) * pixels)
    return slice(max(start, 0), max(round((middle + size / 2) * pixels), start + 1, 0))
