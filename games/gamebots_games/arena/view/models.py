"""Robots, guns and items, built from rounded boxes and photographed into sprites.

A model's axes are forward, right and up, in tiles. A part is its middle, its half sizes, the radius of its
edges, and its material.
"""

import math

import numpy as np

from gamebots.arrays import Array, Doubles
from gamebots.compiled import kernel
from gamebots_games.ui.canvas import Colour

Part = tuple[tuple[float, float, float], tuple[float, float, float], float, int]

PAINT, DARK, STEEL, WHITE, LAMP = range(5)
_MATERIALS = [(52, 57, 72), (136, 146, 166), (238, 240, 246)]

ROBOT: list[Part] = [
    ((0, 0, 0.47), (0.15, 0.19, 0.15), 0.09, PAINT),
    ((0.13, 0, 0.49), (0.035, 0.1, 0.07), 0.03, WHITE),
    ((-0.17, 0, 0.48), (0.06, 0.13, 0.13), 0.04, DARK),
    ((0, 0, 0.29), (0.1, 0.12, 0.08), 0.07, DARK),
    ((0, 0, 0.19), (0.16, 0.19, 0.045), 0.045, STEEL),
    ((0, 0, 0.135), (0.09, 0.11, 0.03), 0.03, LAMP),
    ((0, 0, 0.735), (0.12, 0.135, 0.1), 0.075, WHITE),
    ((0.08, 0, 0.735), (0.06, 0.11, 0.055), 0.04, DARK),
    *(((0.125, side * 0.048, 0.74), (0.022, 0.024, 0.024), 0.02, LAMP) for side in (-1, 1)),
    *(((0, side * 0.235, 0.55), (0.08, 0.07, 0.07), 0.06, PAINT) for side in (-1, 1)),
    *(((0.03, side * 0.25, 0.43), (0.045, 0.045, 0.1), 0.04, DARK) for side in (-1, 1)),
    ((0.17, 0.23, 0.39), (0.17, 0.05, 0.055), 0.025, STEEL),
    ((0.36, 0.23, 0.4), (0.08, 0.026, 0.026), 0.025, DARK),
]
HEALTH_PACK: list[Part] = [
    ((0, 0, 0.4), (0.14, 0.3, 0.24), 0.07, WHITE),
    ((0, 0, 0.4), (0.155, 0.16, 0.05), 0.01, LAMP),
    ((0, 0, 0.4), (0.155, 0.05, 0.16), 0.01, LAMP),
    ((0, 0, 0.4), (0.05, 0.315, 0.13), 0.01, LAMP),
    ((0, 0, 0.66), (0.04, 0.13, 0.04), 0.03, DARK),
]
AMMO_PACK: list[Part] = [
    ((0, 0, 0.3), (0.15, 0.3, 0.15), 0.04, DARK),
    ((0, 0, 0.3), (0.16, 0.31, 0.03), 0.02, LAMP),
    *(((0, across * 0.18, 0.5), (0.07, 0.07, 0.22), 0.07, PAINT) for across in (-1, 0, 1)),
]
# The guns are seen from the eye, which is at the origin.
RIFLE: list[Part] = [
    ((0.4, 0.17, -0.17), (0.16, 0.032, 0.04), 0.012, STEEL),
    ((0.58, 0.17, -0.16), (0.1, 0.028, 0.03), 0.014, DARK),
    ((0.74, 0.17, -0.152), (0.12, 0.012, 0.012), 0.012, STEEL),
    ((0.84, 0.17, -0.152), (0.03, 0.018, 0.018), 0.012, DARK),
    ((0.42, 0.17, -0.128), (0.12, 0.012, 0.008), 0.003, DARK),
    ((0.66, 0.17, -0.122), (0.008, 0.004, 0.014), 0.003, LAMP),
    ((0.42, 0.17, -0.175), (0.09, 0.036, 0.016), 0.008, PAINT),
    *(((0.53 + 0.035 * slot, 0.17, -0.158), (0.009, 0.03, 0.007), 0.004, LAMP) for slot in range(4)),
    ((0.5, 0.17, -0.25), (0.035, 0.02, 0.07), 0.01, DARK),
]
LAUNCHER: list[Part] = [
    ((0.48, 0.2, -0.18), (0.3, 0.055, 0.055), 0.055, DARK),
    ((0.74, 0.2, -0.18), (0.08, 0.072, 0.072), 0.05, STEEL),
    ((0.44, 0.2, -0.18), (0.085, 0.064, 0.064), 0.045, PAINT),
    ((0.59, 0.2, -0.18), (0.035, 0.058, 0.058), 0.035, LAMP),
    ((0.5, 0.17, -0.108), (0.035, 0.014, 0.016), 0.007, STEEL),
    ((0.62, 0.2, -0.28), (0.025, 0.018, 0.07), 0.012, DARK),
]


@kernel
def _meet(
    part: Doubles, x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> tuple[float, float, float, float]:
    """How far a ray goes to meet a part, or infinity, and the surface's normal there."""
    x, y, z, radius = x - part[0], y - part[1], z - part[2], part[6]
    length, leaves = 0.0, math.inf
    for start, direction, half in ((x, dx, part[3]), (y, dy, part[4]), (z, dz, part[5])):
        middle, span = -start / direction, half / abs(direction)
        length, leaves = max(length, middle - span), min(leaves, middle + span)
    while length < leaves:
        px, py, pz = x + dx * length, y + dy * length, z + dz * length
        nx = math.copysign(max(abs(px) - part[3] + radius, 0.0), px)
        ny = math.copysign(max(abs(py) - part[4] + radius, 0.0), py)
        nz = math.copysign(max(abs(pz) - part[5] + radius, 0.0), pz)
        core = math.sqrt(nx * nx + ny * ny + nz * nz)
        if core - radius < 3e-4:
            return length, nx / core, ny / core, nz / core
        length += core - radius
    return math.inf, 0.0, 0.0, 0.0


@kernel
def _photograph(parts: Doubles, camera: Doubles, materials: Array, light: Doubles) -> None:
    back, eye, turn, left, top, pixel = camera[0], camera[1], camera[2], camera[3], camera[4], camera[5]
    cos, sin = math.cos(turn), math.sin(turn)
    for row in range(light.shape[0]):
        for column in range(light.shape[1]):
            right, up = left + pixel * (column + 0.5), top - pixel * (row + 0.5)
            norm = math.sqrt(1 + right * right + up * up)
            dx, dy, dz = (cos - right * sin) / norm, (sin + right * cos) / norm, up / norm
            nearest = math.inf
            for part in parts:
                length, nx, ny, nz = _meet(part, -back * cos, -back * sin, eye, dx, dy, dz)
                if length < nearest:
                    # The lamp is above the camera's left shoulder.
                    lit = max(0.72 * nz - 0.5 * (nx * cos + ny * sin) - 0.48 * (ny * cos - nx * sin), 0.0)
                    nearest, materials[row, column] = length, part[7]
                    light[row, column] = 0.48 + 0.6 * lit + 0.35 * lit**16


class Photo:
    """A model, seen from `back` tiles behind it once the camera has been turned round it by `turn`.

    `frame` is the picture's left and top edges and its width, as slopes from the camera.
    """

    def __init__(
        self,
        model: list[Part],
        size: tuple[int, int],
        frame: tuple[float, float, float],
        back: float = 0,
        eye: float = 0,
        turn: float = 0,
    ) -> None:
        parts = np.array(
            [(*middle, *half, radius, material) for middle, half, radius, material in model], float
        )
        self._materials, light = np.full(size[::-1], -1), np.zeros(size[::-1])
        _photograph(
            parts, np.array([back, eye, turn, *frame[:2], frame[2] / size[0]]), self._materials, light
        )
        self._shades = (np.where(self._materials == LAMP, 1.0, light) * 128).astype(np.int64)

    def painted(self, paint: Colour, lamp: Colour) -> Array:
        """Rows of 0xAARRGGBB."""
        shaded = np.array([paint, *_MATERIALS, lamp])[:, None] * (np.arange(256) / 128)[:, None]
        table = np.vstack([pack(shaded), np.zeros((1, 256), np.uint32)])
        return table[self._materials, self._shades]


def pack(colours: Array, opacity: Array | float = 255) -> Array:
    """From red, green and blue on the last axis to 0xAARRGGBB."""
    red, green, blue = np.moveaxis(np.clip(colours, 0, 255).astype(np.uint32), -1, 0)
    return np.clip(opacity, 0, 255).astype(np.uint32) << 24 | red << 16 | green << 8 | blue
