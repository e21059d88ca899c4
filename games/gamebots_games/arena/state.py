"""The arena's constants, and all that a match remembers.

Lengths are in tiles and times in frames. x runs along a map's lines and y down them, so a growing angle
turns to the right.
"""

import math
from typing import Any

import numpy as np

Record = Any  # one element of an array of MATCH, PLAYER, ROCKET or ITEM

FRAME_RATE, FRAMES_PER_DECISION = 60, 4
NOBODY = -1

FLOOR, SPAWN, HEALTH, AMMO, COVER, WALL = range(6)  # from COVER on, tiles are solid

MOVE, STRAFE, TURN, FIRE, WEAPON = range(5)
ACTION_NAMES = ("move", "strafe", "turn", "fire", "weapon")
RIFLE, LAUNCHER = range(2)

KILLS, DEATHS, SHOTS, HITS, DEALT, TAKEN, ITEMS = range(7)
TALLY_NAMES = ("kills", "deaths", "shots", "hits", "damage_dealt", "damage_taken", "items")
REWARD_NAMES = ("kill", "death", "damage_dealt", "damage_taken", "healing", "ammunition", "firing", "aim")
LEVELS = ("classic", "rookie", "club", "pro")
CLASSIC, ROOKIE = range(2)  # from ROOKIE on, a level is the state machine

RADIUS = 0.3
TOP_SPEED = 4.0 / FRAME_RATE
TOP_TURN = math.radians(540) / FRAME_RATE
HALF_VIEW = math.radians(45)
FULL_HEALTH = 100
MOST_BULLETS, MOST_ROCKETS = 80, 6
ROCKET_SPEED = 11.0 / FRAME_RATE
ROCKETS_IN_FLIGHT = 2  # for each player
BLAST_RADIUS = 1.6
GUNFIRE_CARRIES, FOOTSTEPS_CARRY = 16.0, 5.0
QUIET_SPEED = TOP_SPEED / 2  # a slower player makes no footsteps


def _record(*others: tuple[Any, ...], reals: str = "", whole: str = "") -> np.dtype[Any]:
    fields = [(name, np.float64) for name in reals.split()] + [(name, np.int64) for name in whole.split()]
    return np.dtype((np.record, np.dtype([*fields, *others], align=True)))


MATCH = _record(("over", np.uint8), whole="clock length")

PLAYER = _record(
    ("action", np.float32, (len(ACTION_NAMES),)),
    ("rewards", np.float32, (len(REWARD_NAMES),)),  # since the last row
    ("tallies", np.float32, (len(TALLY_NAMES),)),
    ("place", np.float32, (2,)),
    ("points", np.float32),
    ("gained", np.float32),  # points since the last row
    ("fired", np.uint8),  # since the last row
    ("ending", np.uint8),
    # Three memories, each a strength that fades and a place: an enemy `seen`, a sound `heard`, and `hurt`.
    # `reach` is how far the last bullet flew, and `aim` the latest measure of the aim's reward.
    reals="x y vx vy angle cos sin reach aim seen seen_x seen_y heard heard_x heard_y hurt hurt_x hurt_y",
    # `visible` has a bit for each enemy in sight, of whom `nearest` and `second` are the closest.
    # `age` counts the decisions of this life. A dead player stays down for `linger` more, which a
    # window sets to give a person time to see what happened.
    whole="seat team alive age health bullets rockets launched weapon reload shield attacker linger "
    "visible nearest second",
)

# What a script has in mind. It believes its `foe` to be at x, y and moving at vx, vy.
MIND = _record(reals="x y vx vy error sway", whole="state foe watched alarmed goal_x goal_y")

ROCKET = _record(reals="x y dx dy", whole="fuse")  # it flies while its fuse is above 0
ITEM = _record(reals="x y", whole="kind wait")  # it is there when its wait is 0
