"""Menus for keyboard, mouse and gamepad, and the list of controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pygame

from gamebots_games.ui import inputs as buttons
from gamebots_games.ui.canvas import ACCENT, FAINT, INK, MUTED, NIGHT, Box, Canvas, Point
from gamebots_games.ui.inputs import Inputs

Controls = Sequence[tuple[str, str]]  # the keys, and what they do

_WIDE, _ROW, _HEAD, _PAD = 460, 42, 104, 22


@dataclass
class Item:
    """A row of a menu. One with a `value` is a setting: `choose` gets 1 for the next, -1 for the last."""

    label: str
    choose: Callable[[int], object]
    value: Callable[[], str] | None = None


def button(label: str, action: Callable[[], object]) -> Item:
    """A row that closes the menu and acts."""
    return Item(label, lambda _: action())


def setting[Value](
    label: str, values: dict[Value, str], get: Callable[[], Value], put: Callable[[Value], object]
) -> Item:
    """A row that goes round `values`, each with its name."""
    order = list(values)
    return Item(label, lambda by: put(order[(order.index(get()) + by) % len(order)]), lambda: values[get()])


class Menu:
    def __init__(
        self, title: str, items: Sequence[Item], subtitle: str = "", controls: Controls = ()
    ) -> None:
        self.title, self.items, self.subtitle, self.controls = title, items, subtitle, controls
        self.selected = 0

    def update(self, inputs: Inputs, canvas: Canvas) -> Item | None:
        """Changes a setting, or returns the button that was chosen."""
        self.selected += inputs.pressed(*buttons.DOWN, buttons.STICK_DOWN)
        self.selected -= inputs.pressed(*buttons.UP, buttons.STICK_UP)
        self.selected %= len(self.items)
        chosen = inputs.pressed(pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE, buttons.PAD_A)
        clicked = inputs.pressed(buttons.MOUSE_LEFT)
        for index in range(len(self.items)):
            if (clicked or any(inputs.mouse_travel)) and _inside(inputs.mouse, self.row(index, canvas)):
                self.selected, chosen = index, chosen or clicked
        item = self.items[self.selected]
        if item.value is None:
            return item if chosen else None
        if chosen or inputs.pressed(*buttons.RIGHT, buttons.STICK_RIGHT):
            item.choose(1)
        elif inputs.pressed(*buttons.LEFT, buttons.STICK_LEFT):
            item.choose(-1)
        return None

    def row(self, index: int, canvas: Canvas) -> Box:
        left, top, _, _ = self._box(canvas)
        return left + _PAD, top + _HEAD + index * _ROW, _WIDE - 2 * _PAD, _ROW - 4

    def draw(self, canvas: Canvas) -> None:
        box = left, top, _, _ = self._box(canvas)
        canvas.veil((*NIGHT, 130))
        canvas.panel(box, (20, 26, 42, 245), 20)
        canvas.text(self.title, (left + _PAD + 16, top + 20), 34, bold=True)
        canvas.text(self.subtitle, (left + _PAD + 16, top + 66), 15, MUTED)
        for index, item in enumerate(self.items):
            row = x, y, wide, high = self.row(index, canvas)
            selected = index == self.selected
            if selected:
                canvas.panel(row, ACCENT, 10)
            canvas.text(
                item.label, (x + 16, y + high / 2), 19, NIGHT if selected else INK, "midleft", selected
            )
            if item.value:
                value = f"\u2039  {item.value()}  \u203a" if selected else item.value()
                canvas.text(
                    value, (x + wide - 16, y + high / 2), 18, NIGHT if selected else MUTED, "midright"
                )
        if self.controls:
            canvas.text("Controls", (left + _WIDE + 10, top + 62), 19, bold=True)
        for index, (keys, meaning) in enumerate(self.controls):
            middle = top + _HEAD + 16 + 34 * index
            _keycap(canvas, keys, (left + _WIDE + 10, middle))
            canvas.text(meaning, (left + box[2] - _PAD - 16, middle), 16, MUTED, "midright")

    def _box(self, canvas: Canvas) -> Box:
        wide = _WIDE + (420 if self.controls else 0)
        high = _HEAD + max(_ROW * len(self.items), 34 * len(self.controls)) + _PAD
        return (canvas.width - wide) / 2, (canvas.height - high) / 2, wide, high


def draw_controls(canvas: Canvas, controls: Controls) -> None:
    """One line along the foot of the window, 44 units high."""
    widths = [canvas.measure(keys, 13, True) + canvas.measure(meaning, 14) + 42 for keys, meaning in controls]
    x, middle = (canvas.width - sum(widths)) / 2 + 10, canvas.height - 26
    canvas.panel((x - 10, middle - 18, sum(widths) + 4, 36))
    for (keys, meaning), wide in zip(controls, widths, strict=True):
        canvas.text(meaning, (x + _keycap(canvas, keys, (x, middle)) + 7, middle), 14, MUTED, "midleft")
        x += wide


def _keycap(canvas: Canvas, keys: str, at: Point) -> float:
    wide = canvas.measure(keys, 13, bold=True) + 16
    canvas.panel((at[0], at[1] - 12, wide, 24), FAINT, 6)
    canvas.text(keys, (at[0] + 8, at[1]), 13, INK, "midleft", bold=True)
    return wide


def _inside(point: Point, box: Box) -> bool:
    return 0 <= point[0] - box[0] < box[2] and 0 <= point[1] - box[1] < box[3]
