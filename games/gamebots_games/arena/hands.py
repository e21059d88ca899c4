"""Turns a person's keys, mouse and gamepad into the same action that a bot gives."""

import math

import numpy as np
import pygame

from gamebots.arrays import Floats
from gamebots_games.arena.rules import turn_action
from gamebots_games.arena.state import FRAME_RATE, LAUNCHER, RIFLE, TOP_TURN, Record
from gamebots_games.ui import inputs as buttons
from gamebots_games.ui.inputs import Inputs

_RADIANS_A_PIXEL = 0.0022
_KEY_TURN, _STICK_TURN = math.radians(220) / FRAME_RATE, math.radians(260) / FRAME_RATE
_MOST_OWED = 8 * TOP_TURN  # a flick beyond the body's rate of turn is finished over the next frames
_SWAP = (pygame.K_q, buttons.MOUSE_RIGHT, buttons.WHEEL_UP, buttons.WHEEL_DOWN, buttons.PAD_Y)
_FIRE = (pygame.K_SPACE, buttons.MOUSE_LEFT, buttons.PAD_RIGHT_TRIGGER, buttons.PAD_A)


class Hands:
    def __init__(self) -> None:
        self.sensitivity = 1.0
        self._owed = 0.0
        self._key_frames = 0

    def action(self, inputs: Inputs, me: Record) -> Floats:
        """For one frame. It keeps to a bot's mask, since a bot may be learning from it."""
        weapon = me.weapon
        if inputs.pressed(pygame.K_1, pygame.K_2):
            weapon = LAUNCHER if inputs.pressed(pygame.K_2) else RIFLE
        elif inputs.pressed(*_SWAP):
            weapon = 1 - weapon
        weapon = me.rockets > 0 and (weapon == LAUNCHER or me.bullets == 0)
        fire = inputs.held(*_FIRE) and me.bullets + me.rockets > 0
        strafe = (
            inputs.axis((pygame.K_a, buttons.PAD_LEFT), (pygame.K_d, buttons.PAD_RIGHT)) or inputs.stick()[0]
        )
        return np.array([inputs.direction()[1], strafe, self._turn(inputs), fire, weapon], np.float32)

    def _turn(self, inputs: Inputs) -> float:
        # A key starts slowly, so that a tap is a fine correction.
        key, stick = inputs.axis((pygame.K_LEFT,), (pygame.K_RIGHT,)), inputs.stick(right=True)[0]
        self._key_frames = self._key_frames + 1 if key else 0
        wanted = self._owed + key * _KEY_TURN * min(0.1 + self._key_frames / 20, 1.0)
        wanted += self.sensitivity * (
            inputs.mouse_travel[0] * _RADIANS_A_PIXEL + stick * abs(stick) * _STICK_TURN
        )
        turn = min(max(wanted, -TOP_TURN), TOP_TURN)
        self._owed = min(max(wanted - turn, -_MOST_OWED), _MOST_OWED)
        return turn_action(turn)
