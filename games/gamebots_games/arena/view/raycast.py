"""Paints the first-person view into rows of 0x00RRGGBB."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gamebots.arrays import Array, Bytes, Doubles
from gamebots.compiled import kernel
from gamebots_games.arena.grid import first_crossing
from gamebots_games.arena.state import COVER, HALF_VIEW, WALL, Record

TEXELS, LIGHT_TEXELS = 256, 32  # along a tile
HAZE = (176, 150, 168)
_PACKED_HAZE = HAZE[0] << 16 | HAZE[1] << 8 | HAZE[2]
_WALL_HEIGHT, _CRATE_HEIGHT = 1.5, 0.92  # a crate hides a robot, and shows the wall behind
_FLOOR_TEXTURE, _CRATE_TEXTURE, _WALL_TEXTURE = range(3)
_SECOND_PAINTER = ThreadPoolExecutor(1)

type _View = tuple[float, ...]  # the camera, the focal length and the horizon's row

# The upright strip of a wall or a crate that one column of pixels shows.
STRIP = np.dtype(
    [("depth", "f4"), ("stride", "f4")]
    + [(name, "i4") for name in ("top", "bottom", "texel", "level", "keep", "haze")]
    + [("start", "f4"), ("sky", "i4")]
)


@kernel
def _scaled(colour: Any, share: Any) -> int:
    """`share` is out of 256. Both are int64, so that this compiles once."""
    return ((colour & 0xFF00FF) * share >> 8) & 0xFF00FF | ((colour & 0xFF00) * share >> 8) & 0xFF00


@kernel
def _clarity(depth: float) -> int:
    return int(256 * math.exp(-0.028 * depth))


@kernel
def _level(texels_a_pixel: float) -> int:
    return min(int(math.log2(max(1.4 * texels_a_pixel, 1.0))), 4)


@kernel
def _trace(
    strips: Record,
    tiles: Bytes,
    x: float,
    y: float,
    dx: float,
    dy: float,
    eye: float,
    focal: float,
    horizon: float,
) -> None:
    """Find one column's wall, and the nearest crate before it."""
    column, row = int(x), int(y)
    step_x, next_x, stride_x = first_crossing(x, dx)
    step_y, next_y, stride_y = first_crossing(y, dy)
    strips[1].depth, strips[1].top, strips[1].bottom = math.inf, 0, 0
    while True:
        depth, upright = max(min(next_x, next_y), 0.01), next_x < next_y
        if upright:
            column, next_x = column + step_x, next_x + stride_x
        else:
            row, next_y = row + step_y, next_y + stride_y
        border = not (0 < row < tiles.shape[0] - 1 and 0 < column < tiles.shape[1] - 1)
        wall = border or tiles[row, column] == WALL
        if wall or (tiles[row, column] == COVER and strips[1].depth == math.inf):
            strip, height = strips[0 if wall else 1], _WALL_HEIGHT if wall else _CRATE_HEIGHT
            texture = _WALL_TEXTURE + ((row + column) % 3 == 0) if wall else _CRATE_TEXTURE
            along = (y + dy * depth if upright else x + dx * depth) % 1
            level = _level(TEXELS * depth / focal / math.sqrt(abs(dx if upright else dy) + 1e-3))
            side, top = TEXELS >> level, horizon - (height - eye) * focal / depth
            light = (256 if step_x > 0 else 178) if upright else (226 if step_y > 0 else 198)
            strip.depth, strip.level = depth, level
            strip.top, strip.bottom = math.ceil(top), math.ceil(horizon + eye * focal / depth)
            strip.start, strip.stride = top, (side - 0.01) * depth / focal / height
            strip.texel = (texture * 5 + level) * TEXELS * TEXELS + int(along * side)
            strip.keep, strip.haze = (
                light * _clarity(depth) >> 8,
                _scaled(_PACKED_HAZE, 256 - _clarity(depth)),
            )
            if wall:
                return


def paint_world(
    pixels: Array, strips: Record, camera: Doubles, tiles: Bytes, textures: Array, sky: Array, light: Bytes
) -> None:
    """`camera` is x, y, angle and the eye's height. `strips` is left holding each column's wall and crate."""
    high, wide = pixels.shape
    view = *camera.tolist(), wide / 2 / math.tan(HALF_VIEW), high / 2 - 0.5
    _trace_columns(strips, view, tiles, sky)
    # A pool holds a job's arguments for a moment after its result, and `pixels` keeps its surface locked.
    lent = [pixels]
    odd_rows = _SECOND_PAINTER.submit(lambda: _paint_rows(lent.pop(), 1, strips, view, textures, sky, light))
    _paint_rows(pixels, 0, strips, view, textures, sky, light)
    odd_rows.result()


@kernel
def _trace_columns(strips: Record, view: _View, tiles: Bytes, sky: Array) -> None:
    x, y, angle, eye, focal, horizon = view
    cos, sin, wide = math.cos(angle), math.sin(angle), len(strips)
    for column in range(wide):
        slope = (column - wide / 2) / focal
        _trace(strips[column], tiles, x, y, cos - slope * sin, sin + slope * cos, eye, focal, horizon)
        strips[column, 0].sky = int((angle + math.atan(slope)) / (2 * math.pi) % 1 * (sky.shape[1] - 1))


@kernel
def _paint_rows(
    pixels: Array, first: int, strips: Record, view: _View, textures: Array, sky: Array, light: Bytes
) -> None:
    """Every other row."""
    x, y, angle, eye, focal, horizon = view
    cos, sin, wide = math.cos(angle), math.sin(angle), len(strips)
    for row in range(first, len(pixels), 2):
        line, above = pixels[row], sky[int(math.tanh(2 * abs(horizon - row) / focal) * (len(sky) - 1))]
        depth = eye * focal / max(row - horizon, 0.5)
        level, clarity = _level(TEXELS * depth / focal * math.sqrt(depth / eye)), _clarity(depth)
        side, haze, floor = (
            TEXELS >> level,
            _scaled(_PACKED_HAZE, 256 - clarity),
            (_FLOOR_TEXTURE * 5 + level) * TEXELS * TEXELS,
        )
        step_x, step_y = -sin * depth / focal, cos * depth / focal
        left_x, left_y = x + cos * depth - step_x * wide / 2, y + sin * depth - step_y * wide / 2
        for column in range(wide):
            crate = strips[column, 1]
            strip = crate if crate.top <= row and crate.bottom else strips[column, 0]
            if row < strip.top:
                line[column] = above[strip.sky]
            elif row < strip.bottom:
                texel = textures[
                    strip.texel
                    + min(int((row - strip.start) * strip.stride), (TEXELS >> strip.level) - 1) * TEXELS
                ]
                line[column] = _scaled(np.int64(texel), np.int64(strip.keep)) + strip.haze
            else:
                at_x, at_y = left_x + step_x * column, left_y + step_y * column
                texel = textures[
                    floor + (int(at_y * side) & side - 1) * TEXELS + (int(at_x * side) & side - 1)
                ]
                lit = light[
                    min(int(at_y * LIGHT_TEXELS), len(light) - 1),
                    min(int(at_x * LIGHT_TEXELS), light.shape[1] - 1),
                ]
                line[column] = _scaled(np.int64(texel), lit * clarity >> 8) + haze


@kernel
def paint_sprite(
    pixels: Array,
    strips: Record,
    image: Array,
    depth: float,
    left: float,
    top: float,
    size: float,
    opacity: int,
    glare: int,
) -> None:
    """A square picture, behind whatever stands nearer. `opacity` and `glare` are out of 256."""
    stride, clarity = (len(image) - 0.01) / size, _clarity(depth)
    keep = clarity * (256 - glare) >> 8
    tint = _scaled(_scaled(_PACKED_HAZE, 256 - clarity), 256 - glare) + _scaled(np.int64(0xFFFFFF), glare)
    for row in range(max(math.ceil(top), 0), min(math.ceil(top + size), pixels.shape[0])):
        line, texels = pixels[row], image[int((row - top) * stride)]
        for column in range(max(math.ceil(left), 0), min(math.ceil(left + size), pixels.shape[1])):
            texel, crate = np.int64(texels[int((column - left) * stride)]), strips[column, 1]
            cover = ((texel >> 24) + 1) * opacity >> 8
            if cover > 1 and depth < strips[column, 0].depth and (depth < crate.depth or row < crate.top):
                line[column] = _scaled(_scaled(texel, keep) + tint, cover) + _scaled(
                    np.int64(line[column]), 256 - cover
                )
