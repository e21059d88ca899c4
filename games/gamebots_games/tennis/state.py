"""All that a match remembers, as records that kernels and the window both read by field name."""

from enum import IntEnum
from typing import Any

import numpy as np

Record = Any  # one element of an array of BALL, MATCH or PLAYER

RUN_X, RUN_Y, AIM, LIFT, POWER, SPIN = range(6)
ACTION_NAMES = ("run_x", "run_y", "aim", "lift", "power", "spin")

NET, BASELINE, APPROACH, RECOVERY, CONTACT, FATE, ANSWERED, POINT = range(8)
REWARD_NAMES = ("net", "baseline", "approach", "recovery", "contact", "fate", "answered", "point")

POINTS, SHOTS, ACES, DOUBLE_FAULTS, WINNERS, ERRORS = range(6)
TALLY_NAMES = ("points", "shots", "aces", "double_faults", "winners", "errors")

LEVELS = ("rookie", "club", "pro")

TOSS, FLIGHT, ENDED = range(3)  # the phases of a point
FLYING, BOUNCED, NETTED = range(3)  # what a frame did to the ball

# In a brisk drill a life ends as the racket meets the ball, and the next starts from the baseline.
# In a calm one the return lands first, and the player stays where they are.
NO_DRILL, BRISK_DRILL, CALM_DRILL = range(3)


class Call(IntEnum):
    NONE = 0
    IN = 1
    OUT = 2
    NET = 3
    FAULT = 4
    DOUBLE_FAULT = 5
    ACE = 6
    WINNER = 7


def _record(*others: tuple[Any, ...], reals: str, whole: str) -> np.dtype[Any]:
    fields = [(name, np.float64) for name in reals.split()] + [(name, np.int64) for name in whole.split()]
    return np.dtype((np.record, np.dtype([*fields, *others], align=True)))


# Spin is 1 for the heaviest topspin and -1 for the heaviest slice.
BALL = _record(reals="x y z vx vy vz spin", whole="bounces netted")

MATCH = _record(
    ("ball", BALL),
    ("probe", BALL),  # flies ahead to find the marks
    ("over", np.uint8),
    # The marks of the last stroke: where it lands, and where it is best met. `margin` is how far inside
    # the lines and above the net it goes, and is negative for a miss.
    reals="land_x land_y meet_x meet_y margin",
    # `clock` counts the frames of this point, and `age` those since the last stroke or the toss.
    whole="drill games_to_win phase clock age hitter strokes server first_server faults winner call event",
)

PLAYER = _record(
    ("action", np.float32, (len(ACTION_NAMES),)),
    ("rewards", np.float32, (len(REWARD_NAMES),)),  # since the last row
    ("tallies", np.float32, (len(TALLY_NAMES),)),
    ("place", np.float32, (2,)),
    ("games", np.float32),
    ("struck", np.uint8),
    # `earned` is the reward for the last stroke, and `advance` how far forward the player has been paid for.
    # A script draws `misread` and `whim` once for each ball.
    reals="x y vx vy facing tiredness earned to_meet to_ready advance misread whim",
    whole="points",
)
