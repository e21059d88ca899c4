"""The scripted players and the ball machine."""

import math

import numpy as np

from gamebots.chance import Stream, between
from gamebots.compiled import kernel
from gamebots_games.tennis.ball import mark, rise_for
from gamebots_games.tennis.court import HALF_LENGTH, HALF_WIDTH, READY_DEPTH
from gamebots_games.tennis.state import POWER, RUN_X, RUN_Y, SPIN, TOSS, Record
from gamebots_games.tennis.strokes import aim_at

# For rookie, club and pro.
_REACTION_FRAMES = np.array([24, 18, 13])
_EFFORT = np.array([0.8, 0.9, 1.0])  # the share of full speed that they run at
_RECOVERY = np.array([0.4, 0.65, 1.0])  # and that they return to the middle at
_MISREAD = np.array([0.7, 0.5, 0.3])  # metres, as a standard deviation
_POWER = np.array([-0.25, 0.3, 0.8])
_SPIN = np.array([0.0, 0.3, 0.7])
_WIDTH = np.array([2.6, 3.2, 3.0])  # how far from the middle they aim
_PRO = 2


@kernel(exact=True)
def decide(match: Record, player: Record, opponent: Record, incoming: bool, level: int) -> None:
    """Write a script's action."""
    facing, action = player.facing, player.action
    x, y, effort = 0.0, -READY_DEPTH * facing, _RECOVERY[level]
    if match.phase == TOSS or (incoming and match.age < _REACTION_FRAMES[level]):
        effort = 0.0
    elif incoming:
        x, y, effort = match.meet_x + _MISREAD[level] * player.misread, match.meet_y, _EFFORT[level]
    elif level == _PRO:
        x = -0.2 * match.meet_x  # the middle of the angles that the opponent will have
    dx, dy = x - player.x, y - player.y
    urge = effort * facing / max(0.7, math.sqrt(dx * dx + dy * dy))
    action[RUN_X], action[RUN_Y] = urge * dx, urge * dy

    action[POWER], action[SPIN] = _POWER[level], _SPIN[level]
    across, depth = _WIDTH[level] * player.whim, 8.6
    if match.phase == TOSS:
        if match.faults:
            action[POWER] = _POWER[level] - 0.5
        across, depth = -math.copysign(2.05, player.x * facing) + 0.55 * across, 5.2
    elif level == _PRO:
        heading = (opponent.x + 0.4 * opponent.vx) * facing
        across = -math.copysign(_WIDTH[level], heading + 0.5 * player.whim)
        if player.vx * player.vx + player.vy * player.vy > 9.0:
            action[POWER] = 0.2  # on the run, play safe
    aim_at(match, player, across, depth)


@kernel(exact=True)
def feed(match: Record, machine: Record, rng: Stream) -> None:
    """Fire a good ball at any part of the near court, whoever stands where."""
    ball = match.ball
    match.margin = -1.0
    while match.margin < 0.0:
        ball.x, ball.y, ball.z = machine.x, machine.y, 1.0
        dx = between(rng, -HALF_WIDTH, HALF_WIDTH) - ball.x
        dy = -between(rng, 3.5, HALF_LENGTH) - ball.y
        distance, speed = math.sqrt(dx * dx + dy * dy), between(rng, 15.0, 25.0)
        ball.spin = between(rng, -0.8, 1.0)
        ball.vx, ball.vy = speed * dx / distance, speed * dy / distance
        ball.vz = rise_for(distance, ball.z, speed, ball.spin)
        mark(match, machine.facing, match.phase == TOSS)
