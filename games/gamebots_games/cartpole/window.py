"""Draws cart pole."""

import math

from gamebots.arrays import Doubles
from gamebots.game import TRUNCATED, Play
from gamebots_games.cartpole.rules import FALLEN, HALF_POLE, TRACK_END, CartPole
from gamebots_games.driving_scene import Rig, drive
from gamebots_games.ui.canvas import (
    DANGER,
    INK,
    MUTED,
    NIGHT,
    Canvas,
    Colour,
    backdrop,
    blend,
    gradient,
    turned,
)
from gamebots_games.ui.window import Window

_METRE = 222  # in the canvas's units
_CART, _WHEEL = 140, 19


def _rail(canvas: Canvas) -> float:
    return canvas.height / 2 + 225


def _paint_room(canvas: Canvas) -> None:
    middle, rail = canvas.width / 2, _rail(canvas)
    canvas.blit(gradient(canvas.surface.get_size(), (22, 30, 56), (45, 64, 106), (78, 104, 148)), (0, 0))
    for line in range(-40, 41):
        shade = (255, 255, 255, 7 if line % 4 else 15)
        canvas.panel((middle + line * _METRE / 4, 0, 1, rail), shade, 0)
        canvas.panel((0, rail - line * _METRE / 4, canvas.width, 1), shade, 0)
    canvas.blit(
        gradient(canvas.pixel((canvas.width, canvas.height - rail)), (30, 39, 62), NIGHT), (0, rail + 10)
    )
    reach = TRACK_END * _METRE + _CART / 2
    canvas.panel((middle - reach - 20, rail, 2 * reach + 40, 12), (176, 188, 208), 5)
    canvas.panel((middle - reach - 20, rail + 7, 2 * reach + 40, 5), (118, 130, 156), 2)
    for side in (-1, 1):
        canvas.panel((middle + side * (reach + 8) - 8, rail - 62, 16, 66), DANGER, 5)
    for metres in range(-2, 3):
        canvas.panel((middle + metres * _METRE - 1, rail + 16, 2, 9), MUTED, 0)
        canvas.text(f"{metres} m", (middle + metres * _METRE, rail + 38), 13, MUTED, "center")


def _draw(canvas: Canvas, state: Doubles, push: float, colour: Colour) -> None:
    backdrop(canvas, _paint_room)
    x, rail, angle = canvas.width / 2 + state[0] * _METRE, _rail(canvas), float(state[2])
    hinge, pole = (x, rail - 72), 2 * HALF_POLE * _METRE
    edge = [turned([(0, -pole - 34)], FALLEN * step / 6, hinge)[0] for step in range(-6, 7)]
    canvas.polygon([hinge, *edge], (255, 255, 255, 16))
    canvas.line(edge, (128, 146, 180))
    wood = blend((240, 222, 188), DANGER, (angle / FALLEN) ** 2)
    tip = turned([(0, -pole)], angle, hinge)[0]
    canvas.line([hinge, tip], wood, 13)
    canvas.circle(tip, 6.5, wood)
    canvas.panel((x - 17, rail - 88, 34, 40), blend(colour, NIGHT, 0.45), 17)
    canvas.circle(hinge, 6, INK)
    canvas.panel((x - _CART / 2, rail - 62, _CART, 44), blend(colour, NIGHT, 0.3), 12)
    canvas.panel((x - _CART / 2, rail - 62, _CART, 32), colour, 12)
    for side in (-1, 1):
        hub = x + 42 * side, rail - _WHEEL
        canvas.circle(hub, _WHEEL, NIGHT)
        canvas.circle(hub, 12, (200, 208, 224))
        for bolt in turned([(7, 0), (0, 7), (-7, 0), (0, -7)], state[0] * _METRE / _WHEEL, hub):
            canvas.circle(bolt, 2.2, NIGHT)
    if abs(push) > 0.05:
        way, tail = math.copysign(1, push), 22 + 56 * abs(push)
        arrow = [(0, 0), (18, -14), (18, -5), (tail, -5), (tail, 5), (18, 5), (18, 14)]
        canvas.polygon([(x - way * (_CART / 2 + 8 + dx), rail - 42 + dy) for dx, dy in arrow], INK)


RIG = Rig(
    view=_draw,
    goal="Keep the pole upright for 500 steps",
    measure="Steps that the bot lasts",
    success=TRUNCATED,
    won="Balanced!",
    lost="Lost it",
    human_pace=0.3,  # at full speed the pole falls sooner than a person reacts
)


def play(window: Window, request: Play) -> None:
    drive(window, request, CartPole, RIG, discrete=False)


def play_discrete(window: Window, request: Play) -> None:
    drive(window, request, CartPole, RIG, discrete=True)
