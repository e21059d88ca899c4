"""The key that takes over a bot's body, and the sign that somebody has."""

from collections.abc import Callable

import pygame

from gamebots_games.ui.canvas import GOLD, NIGHT, Canvas
from gamebots_games.ui.inputs import PAD_RIGHT_STICK
from gamebots_games.ui.menu import Item, button

TAKE_OVER = (pygame.K_t, PAD_RIGHT_STICK)
_RIM = 5


def teaching_control(teaching: bool) -> tuple[str, str]:
    return "T", "hand back" if teaching else "teach"


def teaching_item(teaching: bool, swap: Callable[[], object]) -> Item:
    return button("Hand the bot its body back" if teaching else "Teach the bot: play in its body", swap)


def draw_teaching(canvas: Canvas, name: str = "the bot", top: float = 0) -> None:
    """A rim in the person's colour round the window, and a label."""
    wide, high = canvas.width, canvas.height
    for box in (
        (0, 0, wide, _RIM),
        (0, high - _RIM, wide, _RIM),
        (0, 0, _RIM, high),
        (wide - _RIM, 0, _RIM, high),
    ):
        canvas.panel(box, GOLD, 0)
    words = f"You are playing as {name}, and it learns from you"
    length = canvas.measure(words, 15, bold=True) + 36
    canvas.panel(((wide - length) / 2, top - 10 * (not top), length, 26 + 10 * (not top)), GOLD, 10)
    canvas.text(words, (wide / 2, top + 13), 15, NIGHT, "center", bold=True)
