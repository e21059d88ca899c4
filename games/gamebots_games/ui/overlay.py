"""What a bot senses, does and expects, drawn over any game."""

import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pygame

from gamebots.arrays import Floats
from gamebots.spaces import Spaces
from gamebots_games.ui.canvas import ACCENT, FAINT, GOLD, INK, MUTED, NIGHT, Box, Canvas, Colour, blend
from gamebots_games.ui.inputs import PAD_LEFT_STICK, Inputs
from gamebots_games.ui.menu import Item, setting

if TYPE_CHECKING:
    from gamebots import Bot

Senses = dict[str, float]
Picture = Callable[[Canvas, Box, Senses], None]  # a game's own drawing of the senses

OVERLAY_CONTROL = ("O", "bot's mind")
_TOGGLE = (pygame.K_o, PAD_LEFT_STICK)
_SOLID = (*NIGHT, 232)
_ABOVE, _BELOW = blend(NIGHT, ACCENT, 0.5), blend(NIGHT, (255, 128, 150), 0.55)
_TRACK = blend(NIGHT, INK, 0.08)
_PAD, _HEAD, _ACTION_ROW, _VALUE_HEIGHT = 12, 32, 20, 84
_REMEMBERED = 300  # values


class Overlay:
    """Follows one agent. Values are asked of the server only while it is shown."""

    def __init__(self, bot: Bot, spaces: Spaces) -> None:
        self.bot, self.spaces = bot, spaces
        self.shown = False
        self.senses: Senses = dict.fromkeys(spaces.observation_names, 0.0)
        self.values: deque[float] = deque(maxlen=_REMEMBERED)
        self.action = np.zeros(spaces.action_size, np.float32)
        self._applied: Floats | None = None
        self._agent = 0

    def menu_item(self) -> Item:
        return setting("The bot's mind", {False: "Hidden", True: "Shown"}, lambda: self.shown, self.show)

    def show(self, shown: bool) -> None:
        self.bot.asks_values = self.shown = shown
        self.values.clear()

    def take_keys(self, inputs: Inputs) -> None:
        if inputs.pressed(*_TOGGLE):
            self.show(not self.shown)

    def note(self, obs: Floats, action: Floats, applied: Floats | None = None, agent: int = 0) -> None:
        """`applied` is what a person did in the bot's place."""
        if not self.shown:
            return
        if agent != self._agent:
            self.values.clear()
        self.senses = dict(zip(self.senses, obs.tolist(), strict=True))
        self.action, self._applied, self._agent = action.copy(), applied, agent
        if (value := self.bot.value(agent)) is not None and math.isfinite(value):
            self.values.append(value)

    def draw(
        self, canvas: Canvas, left: Box, right: Box, picture: Picture | None = None, name: str = "The bot"
    ) -> None:
        """The senses hang from the top of the `left` box, and the rest stands on the foot of the `right`."""
        if not self.shown:
            return
        self._draw_senses(canvas, left, picture, name)
        x, top, wide, room = right
        high = _HEAD + _ACTION_ROW * len(self.action) + _VALUE_HEIGHT + _PAD
        top += room - high
        canvas.panel((x, top, wide, high), _SOLID)
        self._draw_action(canvas, x + _PAD, top, wide - 2 * _PAD, name)
        self._draw_value(canvas, x + _PAD, top + high - _PAD - _VALUE_HEIGHT, wide - 2 * _PAD)

    def _draw_senses(self, canvas: Canvas, box: Box, picture: Picture | None, name: str) -> None:
        x, top, wide, room = box
        rows, picture_high = math.ceil(len(self.senses) / 2), 150 if picture else 0
        row = min((room - _HEAD - picture_high - _PAD) // rows, 19)
        canvas.panel((x, top, wide, _HEAD + picture_high + rows * row + _PAD - 2), _SOLID)
        canvas.text(f"{name} senses", (x + _PAD, top + 17), 14, INK, "midleft", bold=True)
        if picture:
            picture(canvas, (x + _PAD, top + _HEAD, wide - 2 * _PAD, picture_high - 8), self.senses)
        cell = (wide - 2 * _PAD - 4) / 2
        bounds = zip(self.spaces.observation_low, self.spaces.observation_high, strict=True)
        for index, ((sense, value), (low, high)) in enumerate(zip(self.senses.items(), bounds, strict=True)):
            left, y = x + _PAD + index // rows * (cell + 4), top + _HEAD + picture_high + index % rows * row
            share = min(abs(value) / max(abs(low or 0), abs(high or 0)), 1.0)
            canvas.block((left, y, cell, row - 2), _TRACK)
            canvas.block((left, y, cell * share, row - 2), _ABOVE if value > 0 else _BELOW)
            canvas.text(sense, (left + 4, y + row / 2 - 1), 11, INK if value else MUTED, "midleft")

    def _draw_action(self, canvas: Canvas, x: float, top: float, wide: float, name: str) -> None:
        spaces, applied = self.spaces, self._applied
        canvas.text(
            f"{name} {'does' if applied is None else 'would do'}", (x, top + 17), 14, INK, "midleft", True
        )
        if applied is not None:
            canvas.text("You", (x + wide, top + 17), 14, GOLD, "midright", bold=True)
        start, length = x + 62, wide - 62
        for index, label in enumerate(spaces.action_names):
            y = top + _HEAD + _ACTION_ROW * (index + 0.5)
            canvas.text(label, (x, y), 12, MUTED, "midleft")
            if index < spaces.continuous:
                low, high = spaces.low[index], spaces.high[index]
                canvas.panel((start, y - 4, length, 8), FAINT, 4)
                rest, at = start + length * np.interp([0, self.action[index]], [low, high], [0, 1])
                canvas.block((min(rest, at) - 1, y - 4, abs(at - rest) + 2, 8), ACCENT)
            else:
                low, high = -0.5, (options := spaces.choices[index - spaces.continuous]) - 0.5
                for option in range(options):
                    box = start + length * option / options, y - 4, length / options - 3, 8
                    canvas.panel(box, ACCENT if option == self.action[index] else FAINT, 4)
            if applied is not None:
                _mark(canvas, start + length * float(np.interp(applied[index], [low, high], [0, 1])), y, GOLD)

    def _draw_value(self, canvas: Canvas, x: float, top: float, wide: float) -> None:
        canvas.text("Reward that it expects", (x, top + 18), 14, INK, "midleft", bold=True)
        if not self.values:
            canvas.text("No value yet", (x + wide / 2, top + 56), 13, MUTED, "center")
            return
        canvas.text(f"{self.values[-1]:+.2f}", (x + wide, top + 18), 16, ACCENT, "midright", bold=True)
        values = np.array(self.values)[::-4]
        middle, reach = (values.max() + values.min()) / 2, max(np.ptp(values) / 2, 0.25)
        xs = x + wide - 4 - (wide - 4) * 4 * np.arange(len(values)) / _REMEMBERED
        ys = top + 58 - 22 * (values - middle) / reach
        if abs(middle) <= reach:
            canvas.panel((x, top + 58 + 22 * middle / reach, wide, 1), FAINT, 0)
        points = list(zip(xs.tolist(), ys.tolist(), strict=True))
        canvas.line(points, ACCENT)
        canvas.circle(points[0], 3.5, ACCENT)


def _mark(canvas: Canvas, x: float, y: float, colour: Colour) -> None:
    canvas.circle((x, y), 7, NIGHT)
    canvas.circle((x, y), 5.5, colour)
