"""The textures, the sky and the sprites, all computed."""

import math

import numpy as np
import pygame

from gamebots.arrays import Array, Bytes, Doubles
from gamebots_games.arena.state import COVER
from gamebots_games.arena.view import models
from gamebots_games.arena.view.models import Photo, pack
from gamebots_games.arena.view.raycast import HAZE, LIGHT_TEXELS, TEXELS
from gamebots_games.ui.canvas import ACCENT, DANGER, GOLD, Colour

COLOURS: list[Colour] = [
    GOLD, DANGER, (92, 168, 255), ACCENT, (196, 132, 255), (255, 146, 64), (255, 138, 204), (168, 224, 84)
]  # fmt: skip
HEALTH_GREEN, AMMO_AMBER = (62, 208, 112), (255, 186, 56)

FACINGS, SPRITE_SIZE = 12, 192
# Where each kind starts among the sprites. Robots come first, with all facings of each colour.
HEALTH_PACK, AMMO_PACK, FLARE = (FACINGS * (len(COLOURS) + kind) for kind in range(3))
SMOKE, BUBBLE = FLARE + 1, FLARE + 2
GUN_FRAME = (0.1, -0.08, 0.9)  # left, top and width, as slopes from the eye
MUZZLES = (0.195, -0.175), (0.22, -0.195)


def _clouds(shape: tuple[int, int], roughness: float, seed: int) -> Doubles:
    """Noise of unit size that repeats without a seam."""
    waves = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    spectrum = np.fft.rfft2(np.random.default_rng(seed).normal(size=shape)) / (waves + 0.01) ** roughness
    field = np.fft.irfft2(spectrum, shape)
    return (field - field.mean()) / field.std()


def textures() -> Array:
    """Floor, crate, plain wall and lit wall, each at five sizes, since far surfaces shimmer otherwise."""
    v, u = (np.indices((TEXELS, TEXELS)) + 0.5) / TEXELS
    grain = 1 + 0.035 * _clouds(u.shape, 0.9, 0)

    def plate(colour: Colour, left: float, top: float, right: float, bottom: float, onto: Doubles) -> None:
        """With a bevel that is lit from above."""
        lit, shaded = np.minimum(u - left, (v - top) * 1.5), np.minimum(right - u, (bottom - v) * 1.5)
        inside = np.minimum(lit, shaded) > 0
        onto[inside] = (np.select([shaded < 0.016, lit < 0.016], [0.78, 1.16], 1) * grain)[
            inside, None
        ] * colour

    floor, crate, wall = (
        np.zeros((TEXELS, TEXELS, 3)) + seam for seam in ((66, 72, 90), (70, 44, 26), (62, 70, 92))
    )
    for left, top in np.ndindex(2, 2):
        slab = (124, 130, 148) if left == top else (116, 122, 141)
        plate(slab, left / 2 + 0.006, top / 2 + 0.006, left / 2 + 0.494, top / 2 + 0.494, floor)
    for plank in np.arange(5) / 5:
        plate((186, 124, 66), plank + 0.005, 0, plank + 0.195, 1, crate)
    crate[abs(u + v - 1) < 0.1] *= 0.6
    crate[abs(u + v - 1) < 0.085] = grain[abs(u + v - 1) < 0.085, None] * (214, 152, 84)
    for x0, y0, x1, y1 in ((0, 0, 0.12, 1), (0.88, 0, 1, 1), (0, 0, 1, 0.12), (0, 0.88, 1, 1)):
        plate((222, 160, 90), x0, y0, x1, y1, crate)
    for left, top in np.ndindex(2, 2):
        plate((104, 110, 128), 0.84 * left, 0.84 * top, 0.84 * left + 0.16, 0.84 * top + 0.16, crate)
    plate((88, 98, 126), 0, 0, 1, 0.07, wall)
    plate((196, 202, 216), 0.008, 0.08, 0.992, 0.42, wall)
    plate((186, 193, 209), 0.008, 0.43, 0.992, 0.72, wall)
    plate((58, 132, 150), 0, 0.73, 1, 0.78, wall)
    plate((92, 102, 130), 0.008, 0.79, 0.992, 1, wall)
    wall[np.hypot(abs(u - 0.5) - 0.42, (abs(v - 0.25) - 0.125) * 1.5) < 0.015] *= 0.6
    lamp = wall.copy()
    plate((58, 66, 88), 0.2, 0.17, 0.8, 0.29, lamp)
    plate((150, 255, 240), 0.24, 0.2, 0.76, 0.26, lamp)
    for slat in range(4):
        plate((52, 58, 78), 0.25, 0.83 + slat * 0.036, 0.75, 0.852 + slat * 0.036, lamp)

    sheets, packed = np.stack([floor, crate, wall, lamp]), np.zeros((4, 5, TEXELS, TEXELS), np.uint32)
    for level in range(5):
        side = TEXELS >> level
        packed[:, level, :side, :side] = pack(
            sheets.reshape(4, side, 2**level, side, 2**level, 3).mean((2, 4))
        )
    return packed


def sky() -> Array:
    """Once round the horizon, from there upwards."""
    height = np.linspace(0, 1, 256)[:, None]
    stops = np.array([HAZE, (226, 150, 150), (118, 104, 172), (40, 50, 108)])
    colours = np.stack([np.interp(height, (0, 0.22, 0.55, 1), channel) for channel in stops.T], -1)
    cloud = np.clip(_clouds((256, 512), 2.2, 1) - 0.3, 0, 2)[..., None] * 0.16
    rows = colours + cloud * ((255, 204, 190) - colours)
    return pack(
        np.stack([(1 - part) * rows + part * np.roll(rows, -1, 1) for part in np.arange(4) / 4], 2)
    ).reshape(256, -1)


def floor_light(tiles: Bytes) -> Bytes:
    """Soft shadows beside walls and crates, in LIGHT_TEXELS for each tile."""
    solid = np.kron(tiles >= COVER, np.ones((8, 8)))
    shadow = np.max([np.roll(solid, (step // 2, step), (0, 1)) for step in range(6)], axis=0)
    light = 255 * (1 - 0.5 * solid) * (1 - 0.28 * shadow)
    for axis in (0, 1, 0, 1):
        light = np.mean([np.roll(light, step, axis) for step in (-1, 0, 1)], axis=0)
    coarse = pygame.surfarray.make_surface(np.stack([light] * 3, -1).astype(np.uint8))
    fine = pygame.transform.smoothscale(coarse, [side * LIGHT_TEXELS for side in tiles.shape])
    return np.ascontiguousarray(pygame.surfarray.array_red(fine))


def sprites() -> Array:
    y, x = (np.indices((SPRITE_SIZE, SPRITE_SIZE)) + 0.5) / SPRITE_SIZE * 2 - 1
    shadow = pack(np.zeros(3), 150 * (1 - (x / 0.56) ** 2 - ((y - 0.9) / 0.09) ** 2))

    def turntable(model: list[models.Part], paints: list[Colour], lamp: Colour) -> list[Array]:
        turns = np.arange(FACINGS) * 2 * math.pi / FACINGS
        photos = [Photo(model, (SPRITE_SIZE,) * 2, (-0.125, 0.075, 0.25), 4, 0.65, turn) for turn in turns]
        pictures = [photo.painted(paint, lamp) for paint in paints for photo in photos]
        return [np.where(picture, picture, shadow) for picture in pictures]

    radius, billow = np.hypot(x, y), _clouds(x.shape, 2.0, 2)
    heat = np.clip((1 - radius) * (1.3 + 0.22 * billow), 0, 1)
    return np.stack(
        [
            *turntable(models.ROBOT, COLOURS, (130, 250, 255)),
            *turntable(models.HEALTH_PACK, [HEALTH_GREEN], HEALTH_GREEN),
            *turntable(models.AMMO_PACK, [AMMO_AMBER], AMMO_AMBER),
            pack(np.stack([np.full_like(heat, 255), 70 + 230 * heat, 420 * heat - 170], -1), 520 * heat),
            pack(np.array([206, 204, 214]), 190 * heat),
            pack(np.array([150, 230, 255]), (30 + 170 * radius**6) * (radius < 1)),
        ]
    )


def guns() -> list[Array]:
    return [
        Photo(model, (864, 480), GUN_FRAME).painted(GOLD, (130, 250, 255))
        for model in (models.RIFLE, models.LAUNCHER)
    ]


def as_surface(picture: Array) -> pygame.Surface:
    return pygame.image.frombytes(picture.astype("<u4").tobytes(), picture.shape[::-1], "BGRA")
