"""Turns what a person asks for into the action that every player has."""

import math
from dataclasses import dataclass
from enum import Enum

from gamebots.arrays import Floats
from gamebots_games.tennis.court import HALF_WIDTH
from gamebots_games.tennis.state import POWER, RUN_X, RUN_Y, SPIN, TOSS, Record
from gamebots_games.tennis.strokes import aim_at

AIM_WIDTH = 2.9  # of a key or a stick at full tilt: close to the line, with room for scatter


class Shot(Enum):
    """Power, spin, and depth from the net."""

    RALLY = 0.2, 0.4, 8.8
    DRIVE = 0.85, 0.7, 9.0
    DROP = -0.65, -0.9, 4.4
    LOB = -0.7, 0.3, 9.6


@dataclass(frozen=True)
class Intent:
    run_x: float = 0.0
    run_y: float = 0.0
    across: float = 0.0  # where to aim, in metres from the middle
    depth: float | None = None  # if not the shot's own
    shot: Shot = Shot.RALLY
    serve: bool = False


def target(match: Record, player: Record, intent: Intent) -> tuple[float, float]:
    """The spot that the near player is aiming at."""
    if match.phase == TOSS and match.server == 0:
        middle = -math.copysign(HALF_WIDTH / 2, player.x)
        # A pointer picks a spot in the box, and a key picks a side of it.
        offset = 0.45 * intent.across if intent.depth is None else intent.across - middle
        return middle + min(1.7, max(-1.7, offset)), 5.0
    return intent.across, intent.shot.value[2] if intent.depth is None else intent.depth


def action_for(match: Record, player: Record, intent: Intent) -> Floats:
    shot = intent.shot
    if match.phase == TOSS and (shot is not Shot.DRIVE or match.faults):
        shot = Shot.RALLY
    player.action[[RUN_X, RUN_Y, POWER, SPIN]] = intent.run_x, intent.run_y, *shot.value[:2]
    aim_at(match, player, *map(float, target(match, player, intent)))
    return player.action.copy()
