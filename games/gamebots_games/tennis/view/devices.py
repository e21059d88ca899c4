"""Keyboard, mouse and gamepad, read as a player's intent."""

import math

import pygame

from gamebots_games.tennis.controls import AIM_WIDTH, Intent, Shot
from gamebots_games.tennis.court import HALF_LENGTH, HALF_WIDTH
from gamebots_games.tennis.state import Record
from gamebots_games.tennis.view.camera import Camera
from gamebots_games.ui import inputs as buttons
from gamebots_games.ui.inputs import Inputs
from gamebots_games.ui.menu import Controls

_AIM_LEFT, _AIM_RIGHT = (pygame.K_j, buttons.PAD_LEFT_BUMPER), (pygame.K_l, buttons.PAD_RIGHT_BUMPER)
_SHOTS = {
    Shot.DRIVE: (pygame.K_i, buttons.MOUSE_LEFT, buttons.PAD_X, buttons.PAD_RIGHT_TRIGGER),
    Shot.DROP: (pygame.K_k, buttons.PAD_B, buttons.PAD_LEFT_TRIGGER),
    Shot.LOB: (pygame.K_SPACE, buttons.MOUSE_RIGHT, buttons.PAD_A),
}
SERVE = (pygame.K_SPACE, pygame.K_RETURN, buttons.MOUSE_LEFT, buttons.PAD_A)

CONTROLS: dict[str, Controls] = {
    "keyboard": (
        ("WASD / arrows", "run"),
        ("J / L", "hold to aim"),
        ("I", "drive"),
        ("K", "drop shot"),
        ("Space", "serve, lob"),
    ),
    "mouse": (
        ("WASD / point near", "run"),
        ("Point far", "aim"),
        ("Left button", "serve, drive"),
        ("K", "drop shot"),
        ("Right button", "lob"),
    ),
    "gamepad": (
        ("Left stick", "run"),
        ("Right stick / bumpers", "aim"),
        ("X / RT", "drive"),
        ("B / LT", "drop shot"),
        ("A", "serve, lob"),
    ),
}


class Hands:
    """The pointer aims while it is over the far half, and leads the player while it is over the near one."""

    def __init__(self) -> None:
        self.device = "keyboard"  # whose controls to show
        self._pointed_at: tuple[float, float] | None = None

    def intent(self, inputs: Inputs, camera: Camera, pointer: tuple[int, int], player: Record) -> Intent:
        run_x, run_y = inputs.direction()
        x, y = camera.ground(pointer)
        if y > 0 and any(inputs.mouse_travel):
            self._pointed_at = min(max(x, -HALF_WIDTH), HALF_WIDTH), min(max(y, 3.0), HALF_LENGTH)
        elif y <= 0 and inputs.device == "mouse" and not (run_x or run_y):
            distance = max(0.7, math.hypot(x - player.x, y - player.y))
            run_x, run_y = (x - player.x) / distance, (y - player.y) / distance

        aim = inputs.axis(_AIM_LEFT, _AIM_RIGHT) or inputs.stick(right=True)[0]
        if aim or inputs.device == "gamepad":
            self._pointed_at = None
        self.device = "mouse" if self._pointed_at else inputs.device
        across, depth = self._pointed_at or (AIM_WIDTH * aim, None)
        shot = next((shot for shot, keys in _SHOTS.items() if inputs.held(*keys)), Shot.RALLY)
        return Intent(
            run_x, run_y, across, None if shot is Shot.DROP else depth, shot, inputs.pressed(*SERVE)
        )
