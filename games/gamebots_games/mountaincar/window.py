"""Draws mountain car."""

import math

import numpy as np

from gamebots.arrays import Doubles
from gamebots.game import TERMINATED, Play
from gamebots_games.driving_scene import Rig, drive
from gamebots_games.mountaincar.rules import FLAG, LEFT_END, RIGHT_END, MountainCar
from gamebots_games.ui.canvas import (
    DANGER,
    INK,
    NIGHT,
    Canvas,
    Colour,
    Point,
    backdrop,
    blend,
    gradient,
    turned,
)
from gamebots_games.ui.window import Window

_ACROSS, _RISE = 610, 140  # the canvas's units for one of position, and for one of height
_CABIN = [(-29, -35), (-20, -52), (10, -52), (23, -35)]
_BODY = [(-44, -13), (-46, -28), (-40, -34), *_CABIN, (42, -31), (47, -23), (45, -13)]
_GLASS = [(-23, -36), (-17, -48), (-6, -48), (-6, -36)], [(-2, -36), (-2, -48), (8, -48), (17, -36)]
_HAZE = (250, 208, 170)


def _ground(canvas: Canvas, position: float, depth: float = 0) -> Point:
    x = canvas.width / 2 + (position - (LEFT_END + RIGHT_END) / 2) * _ACROSS
    return x, canvas.height / 2 + 152 - _RISE * math.sin(3 * position) + depth


def _paint_valley(canvas: Canvas) -> None:
    wide, middle = canvas.width, canvas.height / 2
    canvas.blit(gradient(canvas.surface.get_size(), (52, 96, 168), (132, 168, 214), _HAZE, _HAZE), (0, 0))
    for radius, opacity in ((120, 16), (88, 26), (64, 44), (44, 255)):
        canvas.circle((wide / 2 + 40, middle - 70), radius, (255, 244, 214, opacity))
    rng, corners = np.random.default_rng(3), [(wide, canvas.height), (0, canvas.height)]
    for base, rough, haze in ((10, 62, 0.62), (80, 46, 0.42), (160, 30, 0.22)):
        xs = np.linspace(0, wide, round(wide / 46))
        heights = middle + base + rough * (np.sin(xs / 150 + base) * 0.7 + rng.uniform(-0.4, 0.4, len(xs)))
        canvas.polygon([*zip(xs, heights, strict=True), *corners], blend((54, 78, 128), _HAZE, haze))
    reach = wide / 2 / _ACROSS + 0.1
    positions = np.linspace(-reach, reach, 160) + (LEFT_END + RIGHT_END) / 2
    for position in rng.uniform(positions[0], positions[-1], 26):
        (x, y), tall = _ground(canvas, position, 16), rng.uniform(50, 86)
        for tier in (0.0, 0.25, 0.5) if abs(position - FLAG) > 0.12 else ():
            half, foot = tall * (0.3 - 0.25 * tier), y - tall * tier
            canvas.polygon([(x - half, foot), (x, foot - tall / 2), (x + half, foot)], (62, 106, 112))
    for depth, soil in ((0, (150, 208, 104)), (12, (86, 156, 88)), (46, (62, 124, 82)), (130, (46, 98, 74))):
        canvas.polygon([*(_ground(canvas, position, depth) for position in positions), *corners], soil)
    canvas.polygon(_placed(canvas, LEFT_END, [(-60, 8), (-60, -44), (-48, -44), (-48, 8)]), (122, 84, 62))
    x, y = _ground(canvas, FLAG)
    canvas.polygon([(x, y - 104), (x + 58, y - 86), (x, y - 68)], DANGER)
    canvas.panel((x - 2, y - 108, 4, 112), INK, 2)


def _placed(canvas: Canvas, position: float, points: list[tuple[int, int]]) -> list[Point]:
    """Points of something that stands on the slope."""
    return turned(points, -math.atan(3 * _RISE * math.cos(3 * position) / _ACROSS), _ground(canvas, position))


def _draw(canvas: Canvas, state: Doubles, push: float, colour: Colour) -> None:
    backdrop(canvas, _paint_valley)
    position = float(state[0])
    behind = -1 if push > 0 else 1
    for puff in range(round(4 * abs(push))):
        at = _placed(canvas, position, [(behind * (56 + 15 * puff), -16 - 4 * puff)])[0]
        canvas.circle(at, 5 + 2 * puff, (255, 255, 255, 190 - 40 * puff))
    canvas.polygon(_placed(canvas, position, _BODY), colour)
    canvas.polygon(
        _placed(canvas, position, [(-44, -13), (-45, -19), (46, -19), (45, -13)]), blend(colour, NIGHT, 0.4)
    )
    for pane in _GLASS:
        canvas.polygon(_placed(canvas, position, pane), (36, 54, 84))
    canvas.circle(_placed(canvas, position, [(41, -26)])[0], 3.5, (255, 250, 220))
    for hub in _placed(canvas, position, [(-26, -12), (27, -12)]):
        canvas.circle(hub, 13, NIGHT)
        canvas.circle(hub, 7.5, (214, 220, 232))
        canvas.line(turned([(-6, 0), (6, 0)], position * _ACROSS / 13, hub), NIGHT)


RIG = Rig(
    view=_draw,
    goal="Too steep to climb: rock your way to the flag",
    measure="The bot's steps to the flag",
    success=TERMINATED,
    won="At the flag!",
    lost="Out of time",
    action_top=500,
)


def play(window: Window, request: Play) -> None:
    drive(window, request, MountainCar, RIG, discrete=False)


def play_discrete(window: Window, request: Play) -> None:
    drive(window, request, MountainCar, RIG, discrete=True)
