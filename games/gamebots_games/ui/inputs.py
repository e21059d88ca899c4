"""Keyboard, mouse and gamepad, as one step of a game sees them."""

import math

import pygame
from pygame._sdl2 import controller

from gamebots_games.ui.canvas import Point

# A button is one of pygame's K_ codes, or one of these.
Button = int | str
MOUSE_LEFT, MOUSE_RIGHT, WHEEL_UP, WHEEL_DOWN = "mouse 1", "mouse 3", "mouse 4", "mouse 5"
PAD_A, PAD_B, PAD_X, PAD_Y, PAD_BACK, PAD_START = (f"pad {number}" for number in (0, 1, 2, 3, 4, 6))
PAD_LEFT_STICK, PAD_RIGHT_STICK, PAD_LEFT_BUMPER, PAD_RIGHT_BUMPER = (
    f"pad {number}" for number in range(7, 11)
)
PAD_UP, PAD_DOWN, PAD_LEFT, PAD_RIGHT = (f"pad {number}" for number in (11, 12, 13, 14))
PAD_LEFT_TRIGGER, PAD_RIGHT_TRIGGER = "axis 4+", "axis 5+"
STICK_LEFT, STICK_RIGHT, STICK_UP, STICK_DOWN = "axis 0-", "axis 0+", "axis 1-", "axis 1+"

LEFT = (pygame.K_LEFT, pygame.K_a, PAD_LEFT)
RIGHT = (pygame.K_RIGHT, pygame.K_d, PAD_RIGHT)
UP = (pygame.K_UP, pygame.K_w, PAD_UP)
DOWN = (pygame.K_DOWN, pygame.K_s, PAD_DOWN)

_DEAD_ZONE = 0.18


class Inputs:
    def __init__(self) -> None:
        self.mouse: Point = (0.0, 0.0)  # in the canvas's units
        self.mouse_travel: Point = (0.0, 0.0)  # in pixels, since the last step
        self.device = "keyboard"  # the latest used: "keyboard", "mouse" or "gamepad"
        self._down: set[Button] = set()
        self._fresh: set[Button] = set()
        self._axes = [0.0] * 6
        self._pads: list[controller.Controller] = []  # a gamepad sends events only while it is held open

    def pressed(self, *buttons: Button) -> bool:
        """Whether any went down since the last step."""
        return not self._fresh.isdisjoint(buttons)

    def held(self, *buttons: Button) -> bool:
        """A tap that came and went between two steps counts for one."""
        return not self._down.isdisjoint(buttons) or self.pressed(*buttons)

    def axis(self, negative: tuple[Button, ...], positive: tuple[Button, ...]) -> float:
        return float(self.held(*positive)) - float(self.held(*negative))

    def stick(self, right: bool = False) -> Point:
        """A gamepad's stick, from -1 to 1, with y upwards."""
        x, y = self._axes[2:4] if right else self._axes[:2]
        tilt = math.hypot(x, y)
        gain = (min(tilt, 1.0) - _DEAD_ZONE) / (1 - _DEAD_ZONE) / tilt if tilt > _DEAD_ZONE else 0.0
        return x * gain, -y * gain

    def direction(self) -> Point:
        """From the arrows, WASD, the d-pad or the left stick, with y upwards."""
        x, y = self.stick()
        return self.axis(LEFT, RIGHT) or x, self.axis(DOWN, UP) or y

    def take(self, event: pygame.event.Event, scale: float) -> None:
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                self._set(event.key, event.type == pygame.KEYDOWN, "keyboard")
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP:
                self.mouse = event.pos[0] / scale, event.pos[1] / scale
                self._set(f"mouse {event.button}", event.type == pygame.MOUSEBUTTONDOWN, "mouse")
            case pygame.MOUSEMOTION:
                self.mouse, self.device = (event.pos[0] / scale, event.pos[1] / scale), "mouse"
                self.mouse_travel = self.mouse_travel[0] + event.rel[0], self.mouse_travel[1] + event.rel[1]
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP:
                self._set(f"pad {event.button}", event.type == pygame.CONTROLLERBUTTONDOWN, "gamepad")
            case pygame.CONTROLLERAXISMOTION:
                tilt = self._axes[event.axis] = event.value / 32767
                self._set(f"axis {event.axis}+", tilt > 0.5, "gamepad")
                self._set(f"axis {event.axis}-", tilt < -0.5, "gamepad")
            case pygame.CONTROLLERDEVICEADDED:
                self._pads.append(controller.Controller(event.device_index))
            case pygame.CONTROLLERDEVICEREMOVED:
                self._pads = [pad for pad in self._pads if pad.attached()]

    def end_step(self) -> None:
        self._fresh.clear()
        self.mouse_travel = 0.0, 0.0

    def release_all(self) -> None:
        """So that the press that closes a menu does not go on to fire a gun."""
        self._down -= self._fresh
        self.end_step()

    def _set(self, button: Button, down: bool, device: str) -> None:
        if not down:
            self._down.discard(button)
        elif button not in self._down:
            self._down.add(button)
            self._fresh.add(button)
            self.device = device
