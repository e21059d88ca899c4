"""The arena through one player's eyes."""

import math
from typing import NamedTuple

import numpy as np
import pygame

from gamebots.arrays import Bytes
from gamebots_games.arena import state
from gamebots_games.arena.grid import sight
from gamebots_games.arena.state import Record
from gamebots_games.arena.view import art
from gamebots_games.arena.view.happenings import Happenings
from gamebots_games.arena.view.raycast import STRIP, paint_sprite, paint_world
from gamebots_games.ui.canvas import NIGHT, Canvas

_MOST_PIXELS = 1280 * 720  # a larger window gets a stretched picture
_EYE = 0.55
_TOO_NEAR = 0.3


class _Sprite(NamedTuple):
    image: int
    x: float
    y: float
    height: float  # of its middle
    size: float
    opacity: float = 1.0
    glare: float = 0.0


class FirstPerson:
    """Making one computes all the art and compiles the painters, which takes a moment."""

    def __init__(self, tiles: Bytes) -> None:
        self._textures, self._sky, self._sprites = art.textures().ravel(), art.sky(), art.sprites()
        self._guns = [art.as_surface(picture) for picture in (*art.guns(), self._sprites[art.FLARE])]
        self._fitted_guns: list[pygame.Surface] = []
        self._size = 0, 0
        self._lit_map, self._light = tiles.tobytes(), art.floor_light(tiles)
        pixels, self._strips = np.zeros((2, 2), np.uint32), np.zeros((2, 2), STRIP)
        paint_world(
            pixels, self._strips, np.array([1.5, 1.5, 0, _EYE]), tiles, self._textures, self._sky, self._light
        )
        paint_sprite(pixels, self._strips, self._sprites[0], 1.0, 0.0, 0.0, 1.0, 0, 0)

    def draw(self, canvas: Canvas, news: Happenings, me: Record, names: list[str]) -> None:
        game, size = news.game, canvas.surface.get_size()
        self._fit(size)
        tiles = game.maps[0]
        if self._lit_map != tiles.tobytes():
            self._lit_map, self._light = tiles.tobytes(), art.floor_light(tiles)
        camera = _camera(news, me)
        pixels = pygame.surfarray.pixels2d(self._picture).T
        paint_world(pixels, self._strips, camera, tiles, self._textures, self._sky, self._light)
        high, wide = pixels.shape
        seen = [(_project(camera, *sprite[1:4]), sprite) for sprite in _sprites(news, me)]
        for (depth, right, down), sprite in sorted(seen, key=lambda pair: -pair[0][0]):
            if depth > _TOO_NEAR:
                across = sprite.size * wide / 2 / depth
                left, top = (wide + right * wide - across) / 2, (high + down * wide - across) / 2
                shares = int(256 * sprite.opacity), int(256 * sprite.glare)
                paint_sprite(
                    pixels, self._strips, self._sprites[sprite.image], depth, left, top, across, *shares
                )
        del pixels  # which unlocks the picture
        fitted = self._picture if (wide, high) == size else pygame.transform.scale(self._picture, size)
        canvas.surface.blit(fitted, (0, 0))
        if me.alive:
            _draw_tags(canvas, news, me, camera, names)
            self._draw_gun(canvas, news, me)

    def _fit(self, size: tuple[int, int]) -> None:
        if size == self._size:
            return
        self._size, shrink = size, min(math.sqrt(_MOST_PIXELS / (size[0] * size[1])), 1.0)
        wide, high = (max(round(side * shrink), 2) for side in size)
        self._picture = pygame.Surface((wide, high), 0, 32, (0xFF0000, 0xFF00, 0xFF, 0))
        self._strips = np.zeros((wide, 2), STRIP)
        widths = [share * size[0] / 2 for share in (art.GUN_FRAME[2], art.GUN_FRAME[2], 0.2)]
        self._fitted_guns = [
            pygame.transform.smoothscale_by(gun, width / gun.get_width()).convert_alpha()
            for gun, width in zip(self._guns, widths, strict=True)
        ]

    def _draw_gun(self, canvas: Canvas, news: Happenings, me: Record) -> None:
        unit, since = canvas.width / 2, news.since_shot[me.seat]
        pace, stride = (
            math.hypot(me.vx, me.vy) / state.TOP_SPEED,
            news.game.matches["clock"][0] * math.pi / 20,
        )
        kick = (0.06 if me.weapon else 0.022) * 0.82**since
        x = unit * (1 + kick + 0.012 * pace * math.sin(stride))
        y = canvas.height + unit * (kick + 0.01 * pace * abs(math.cos(stride)) - 9 / 16)
        if since < 4:
            right, up = art.MUZZLES[me.weapon]
            canvas.blit(self._fitted_guns[-1], (x + unit * right, y - unit * up), "center")
        canvas.blit(self._fitted_guns[me.weapon], (x + unit * art.GUN_FRAME[0], y - unit * art.GUN_FRAME[1]))


def _camera(news: Happenings, me: Record) -> np.ndarray:
    """The dead sink, and turn to see who did it."""
    if me.alive:
        return np.array([me.x, me.y, me.angle, _EYE])
    fallen, killer = 1 - 0.9 ** news.since_death[me.seat], news.game.players[0, me.attacker]
    turn = math.remainder(math.atan2(killer.y - me.y, killer.x - me.x) - me.angle, math.tau)
    return np.array([me.x, me.y, me.angle + fallen * turn * (killer.seat != me.seat), _EYE - 0.35 * fallen])


def _project(camera: np.ndarray, x: float, y: float, height: float) -> tuple[float, float, float]:
    """A point's depth, and how far right and down of the crosshair it shows, in half widths of the view."""
    eye_x, eye_y, angle, eye = camera.tolist()
    cos, sin = math.cos(angle), math.sin(angle)
    depth = max((x - eye_x) * cos + (y - eye_y) * sin, 1e-3)
    half_width = depth * math.tan(state.HALF_VIEW)
    return depth, ((y - eye_y) * cos - (x - eye_x) * sin) / half_width, (eye - height) / half_width


def _sprites(news: Happenings, me: Record) -> list[_Sprite]:
    game = news.game
    clock, sprites = int(game.matches["clock"][0]), []
    for seat, team, x, y, angle, alive, shield in game.players[0][
        ["seat", "team", "x", "y", "angle", "alive", "shield"]
    ].tolist():
        if alive and seat != me.seat:
            facing = round((math.atan2(y - me.y, x - me.x) - angle) / math.tau * art.FACINGS) % art.FACINGS
            glare = 0.8 * 0.8 ** news.since_hurt[seat]
            sprites.append(_Sprite(team * art.FACINGS + facing, x, y, 0.45, 1.0, glare=glare))
            if shield:
                sprites.append(_Sprite(art.BUBBLE, x, y, 0.48, 0.95))
    for x, y, kind, wait in game.items[0].tolist():
        if not wait:
            first = art.HEALTH_PACK if kind == state.HEALTH else art.AMMO_PACK
            sprites.append(_Sprite(first + clock // 8 % art.FACINGS, x, y, 0.27, 0.6))
    for x, y, _, _, fuse in game.rockets[0].tolist():
        if fuse and math.hypot(x - me.x, y - me.y) > 1:  # or your own would blind you
            sprites.append(_Sprite(art.FLARE, x, y, 0.42, 0.24))
    return sprites + [
        _Sprite(puff.sprite, puff.x, puff.y, puff.height, puff.width, 1 - puff.spent**2)
        for puff in news.puffs
    ]


def _draw_tags(canvas: Canvas, news: Happenings, me: Record, camera: np.ndarray, names: list[str]) -> None:
    for other in news.game.players[0]:
        if (
            other.alive
            and other.seat != me.seat
            and sight(news.game.maps[0], me, other.x, other.y, math.inf) < math.inf
        ):
            _, right, down = _project(camera, other.x, other.y, 0.9)
            x, y = canvas.width / 2 * (1 + right), (canvas.height + down * canvas.width) / 2 - 10
            colour = art.COLOURS[other.team]
            name = names[other.seat] + " (ally)" * int(other.team == me.team)
            half = max(canvas.measure(name, 13, bold=True) / 2 + 6, 27)
            canvas.panel((x - half, y - 20, 2 * half, 29), (*NIGHT, 150), 6)
            canvas.panel((x - 23, y, 46 * other.health / state.FULL_HEALTH, 5), colour)
            canvas.text(name, (x, y - 1), 13, colour, "midbottom", bold=True)
