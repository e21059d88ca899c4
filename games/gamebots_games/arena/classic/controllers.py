"""What the two controllers sense and may do, and the rule that picks between them."""

import functools
import math

import numpy as np

from gamebots.arrays import Bytes, Floats, Ints
from gamebots.chance import Stream, below, uniform
from gamebots.compiled import kernel
from gamebots_assets import CLASSIC_TABLES
from gamebots_games.arena import state
from gamebots_games.arena.grid import cast, relative, sight
from gamebots_games.arena.scripts import strongest_clue
from gamebots_games.arena.state import CLASSIC, FRAMES_PER_DECISION, NOBODY, Record

READINGS = 3  # that a sensor can give
NOTHING, FAR, NEAR = range(READINGS)

NAVIGATION_SENSORS = ("wall_left", "wall_front", "wall_right", "item_left", "item_front", "item_right")
COMBAT_SENSORS = ("wide_left", "left", "front", "right", "wide_right", "alarm_side", "loaded")


def _move(move: float = 0, strafe: float = 0, degrees: float = 0, fire: int = 0) -> list[float]:
    turn = math.sqrt(math.radians(abs(degrees)) / FRAMES_PER_DECISION / state.TOP_TURN)
    return [move, strafe, math.copysign(turn, degrees), fire, state.RIFLE]


NAVIGATION_MOVES = np.array([_move(1), _move(degrees=-15), _move(degrees=15)], np.float32)
COMBAT_MOVES = np.array(
    [
        *(_move(way) for way in (1, -1)),
        *(_move(strafe=way) for way in (-1, 1)),
        *(_move(degrees=degrees) for degrees in (-14, -4, 4, 14)),
        _move(fire=1),
    ],
    np.float32,
)

_SIDE, _AHEAD = math.radians(35), math.radians(11)
_ALARMING = 0.5  # the strength of a memory
_STRAYING = 0.05  # coarse sensors make many places look alike, so a wholly greedy walker gets stuck


@kernel(exact=True)
def sense_surroundings(sensors: Floats, me: Record, items: Record, tiles: Bytes) -> None:
    for side in range(3):
        angle = me.angle + (side - 1) * _SIDE
        free = cast(tiles, me.x, me.y, math.cos(angle), math.sin(angle), 2.5)
        sensors[side] = NEAR if free < 0.9 else FAR if free < 2.5 else NOTHING
        sensors[3 + side] = NOTHING
    for item in items:
        needed = (
            me.health < state.FULL_HEALTH if item.kind == state.HEALTH else me.bullets < state.MOST_BULLETS
        )
        if needed and item.wait == 0 and sight(tiles, me, item.x, item.y, math.inf) < math.inf:
            ahead, right, distance = relative(me, item.x, item.y)
            bearing = math.atan2(right, ahead)
            side = 4 + (bearing > _AHEAD) - (bearing < -_AHEAD)
            sensors[side] = max(sensors[side], NEAR if distance < 3 else FAR)


@kernel(exact=True)
def sense_enemy(sensors: Floats, me: Record, players: Record) -> bool:
    """Whether there is one to deal with. `front` is the line of fire, and an alarm is left 1 or right 2."""
    for index in range(len(sensors)):
        sensors[index] = NOTHING
    sensors[6] = me.reload <= 1
    if me.nearest != NOBODY:
        ahead, right, distance = relative(me, players[me.nearest].x, players[me.nearest].y)
        offset = 0 if abs(right) < state.RADIUS else 1 if abs(math.atan2(right, ahead)) < _AHEAD else 2
        sensors[2 + (offset if right > 0 else -offset)] = NEAR if distance < 4 else FAR
        return True
    strength, x, y = strongest_clue(me)
    ahead, right, _ = relative(me, x, y)
    alarmed = strength > _ALARMING and abs(math.atan2(right, ahead)) > state.HALF_VIEW
    sensors[5] = alarmed * (1 + (right > 0))
    return alarmed


@functools.cache
def tables() -> tuple[Bytes, Bytes]:
    """The best move for each reading of the sensors, the last of which counts fastest."""
    with np.load(CLASSIC_TABLES) as stored:
        return stored["navigation"].ravel(), stored["combat"].ravel()


@kernel(exact=True)
def _cell(sensors: Floats) -> int:
    cell = 0
    for reading in sensors:
        cell = READINGS * cell + int(reading)
    return cell


@kernel(exact=True)
def follow_tables(
    all_players: Record, all_items: Record, maps: Bytes, rngs: Stream, scripts: Ints, navigation: Bytes,
    combat: Bytes, sensors: Floats,
) -> None:  # fmt: skip
    """Set the action of every classic player. `sensors` has room for either controller's."""
    surroundings = sensors[: len(NAVIGATION_SENSORS)]
    for match in range(len(maps)):
        players, rng = all_players[match], rngs[match]
        for me in players:
            if scripts[match, me.seat] != CLASSIC or not me.alive:
                continue
            if me.bullets + me.rockets > 0 and sense_enemy(sensors, me, players):
                move = COMBAT_MOVES[combat[_cell(sensors)]]
            else:
                sense_surroundings(surroundings, me, all_items[match], maps[match])
                strays = uniform(rng) < _STRAYING
                move = NAVIGATION_MOVES[
                    below(rng, len(NAVIGATION_MOVES)) if strays else np.int64(navigation[_cell(surroundings)])
                ]
            for part in range(len(move)):
                me.action[part] = move[part]
