"""The shell round every game's window. Importing this module alone loads no pygame.

A game gives `GameInfo(play=windowed(NAME, TITLE, MODULE))`, and that module defines

    def play(window: Window, request: Play) -> None:
        rules, bot = window.prepare(build_the_rules, request, SPACES, every=4)
        window.run(TheScene(window, rules, bot))
"""

import importlib
import os
from collections.abc import Callable

from gamebots.errors import GamebotsError
from gamebots.game import Play


def require_pygame() -> None:
    """Import pygame without its greeting."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import pygame  # noqa: F401
    except ModuleNotFoundError:
        raise GamebotsError("A window needs pygame, which is not installed: pip install pygame-ce") from None


def windowed(game: str, title: str, module: str, function: str = "play") -> Callable[[Play], None]:
    """Open the window first, and only then import the game's `module`, which may bring numba with it."""

    def play(request: Play) -> None:
        require_pygame()
        from gamebots_games.ui.window import Window

        with Window(game, title) as window:
            loaded = window.load("Loading the game", lambda: importlib.import_module(module))
            getattr(loaded, function)(window, request)

    return play
