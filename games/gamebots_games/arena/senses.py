"""What a player knows: its own state, the walls round it, what is in view, and what it lately noticed.

Everything is from the player's own point of view, within -1 to 1, and 0 when there is nothing to sense.
"""

import math

import numpy as np

from gamebots.arrays import Bytes, Floats
from gamebots.compiled import kernel
from gamebots.spaces import Spaces
from gamebots_games.arena import state
from gamebots_games.arena.combat import LAUNCHER_RELOAD
from gamebots_games.arena.grid import cast, relative, sight
from gamebots_games.arena.rewards import pay_for_aim
from gamebots_games.arena.state import HALF_VIEW, NOBODY, TOP_SPEED, Record

RAY_DEGREES = (-135, -90, -50, -28, -12, 0, 12, 28, 50, 90, 135, 180)
_RAYS = np.array([(math.cos(angle), math.sin(angle)) for angle in np.radians(RAY_DEGREES)])
RAY_RANGE = 10.0
HALF_NEAR = 3.0  # the distance at which a nearness is a half
_FADING = 0.93  # of a memory, in each decision

_SIGHTING = ("visible", "bearing", "nearness")
_MEMORY = ("strength", "ahead", "right")
_GROUPS = {
    "own": ("health", "bullets", "rockets", "launcher", "reload", "shield", "forward", "rightward"),
    "wall": tuple(map(str, RAY_DEGREES)),
    "enemy": (*_SIGHTING, "facing", "offset", "on_target", "crossing", "closing", "health", "shield"),
    "enemy2": (*_SIGHTING, "facing"),
    "rocket": _SIGHTING,
    "health_pack": _SIGHTING,
    "ammo_pack": _SIGHTING,
    "last_seen": _MEMORY,
    "sound": _MEMORY,
    "hurt": _MEMORY,
}
_NAMES = tuple(f"{group}_{name}" for group, names in _GROUPS.items() for name in names)
_, _WALLS, _ENEMY, _ENEMY2, _ROCKET, _HEALTH, _AMMO, _SEEN, _SOUND, _HURT = (
    _NAMES.index(f"{group}_{names[0]}") for group, names in _GROUPS.items()
)

SPACES = Spaces(
    size=len(_NAMES),
    low=(-1.0,) * 3,
    high=(1.0,) * 3,
    choices=(2, 2),
    rate=state.FRAME_RATE / state.FRAMES_PER_DECISION,
    observation_low=(-1.0,) * len(_NAMES),
    observation_high=(1.0,) * len(_NAMES),
    observation_names=_NAMES,
    action_names=state.ACTION_NAMES,
    parts=state.REWARD_NAMES,
)


@kernel(exact=True)
def _notice(me: Record, players: Record, tiles: Bytes) -> None:
    """Look and listen for enemies. Scripts act on this too."""
    me.seen, me.heard, me.hurt = me.seen * _FADING, me.heard * _FADING, me.hurt * _FADING
    me.visible, me.nearest, me.second = 0, NOBODY, NOBODY
    nearest = second = math.inf
    for other in players:
        if not (me.alive and other.alive) or other.team == me.team:
            continue
        distance = sight(tiles, me, other.x, other.y, math.inf)
        me.visible |= (distance < math.inf) << other.seat
        if distance < nearest:
            second, me.second, nearest, me.nearest = nearest, me.nearest, distance, other.seat
            me.seen, me.seen_x, me.seen_y = 1.0, other.x, other.y
        elif distance < second:
            second, me.second = distance, other.seat
        if other.fired or other.vx**2 + other.vy**2 > state.QUIET_SPEED**2:
            away = relative(me, other.x, other.y)[2]
            loudness = (
                1 - away / state.GUNFIRE_CARRIES if other.fired else (1 - away / state.FOOTSTEPS_CARRY) / 2
            )
            if loudness > me.heard:
                me.heard, me.heard_x, me.heard_y = loudness, other.x, other.y


@kernel(exact=True)
def _show_sighting(obs: Floats, me: Record, x: float, y: float) -> None:
    ahead, right, distance = relative(me, x, y)
    obs[0], obs[1], obs[2] = 1.0, math.atan2(right, ahead) / HALF_VIEW, HALF_NEAR / (HALF_NEAR + distance)


@kernel(exact=True)
def _show_memory(obs: Floats, me: Record, strength: float, x: float, y: float) -> None:
    if strength > 0.01:
        ahead, right, distance = relative(me, x, y)
        obs[0], obs[1], obs[2] = strength, strength * ahead / distance, strength * right / distance


@kernel(exact=True)
def _show_enemy(obs: Floats, me: Record, enemy: Record, closely: bool) -> None:
    _show_sighting(obs, me, enemy.x, enemy.y)
    _, right, distance = relative(me, enemy.x, enemy.y)
    dx, dy = (enemy.x - me.x) / distance, (enemy.y - me.y) / distance
    obs[3] = -(enemy.cos * dx + enemy.sin * dy)
    if closely:
        vx, vy = (enemy.vx - me.vx) / (2 * TOP_SPEED), (enemy.vy - me.vy) / (2 * TOP_SPEED)
        obs[4] = math.copysign(math.sqrt(abs(obs[1])), right)  # the bearing, magnified near the crosshair
        obs[5] = abs(right) < state.RADIUS
        obs[6], obs[7] = vy * dx - vx * dy, -(vx * dx + vy * dy)
        obs[8], obs[9] = enemy.health / state.FULL_HEALTH, enemy.shield > 0


@kernel(exact=True)
def _observe(obs: Floats, me: Record, players: Record, rockets: Record, items: Record, tiles: Bytes) -> None:
    for index in range(len(obs)):
        obs[index] = 0.0
    obs[0], obs[1] = me.health / state.FULL_HEALTH, me.bullets / state.MOST_BULLETS
    obs[2], obs[3] = me.rockets / state.MOST_ROCKETS, me.weapon
    obs[4], obs[5] = me.reload / LAUNCHER_RELOAD, me.shield > 0
    obs[6] = (me.vx * me.cos + me.vy * me.sin) / TOP_SPEED
    obs[7] = (me.vy * me.cos - me.vx * me.sin) / TOP_SPEED
    for ray in range(len(_RAYS)):
        cos, sin = _RAYS[ray, 0], _RAYS[ray, 1]
        free = cast(tiles, me.x, me.y, me.cos * cos - me.sin * sin, me.sin * cos + me.cos * sin, RAY_RANGE)
        obs[_WALLS + ray] = math.sqrt(free / RAY_RANGE)
    for seat, start in ((me.nearest, _ENEMY), (me.second, _ENEMY2)):
        if seat != NOBODY:
            _show_enemy(obs[start:], me, players[seat], start == _ENEMY)
    nearest = math.inf
    for slot in range(len(rockets)):
        rocket = rockets[slot]
        if rocket.fuse and players[slot // state.ROCKETS_IN_FLIGHT].team != me.team:
            distance = sight(tiles, me, rocket.x, rocket.y, nearest)
            if distance < nearest:
                nearest = distance
                _show_sighting(obs[_ROCKET:], me, rocket.x, rocket.y)
    for kind, start in ((state.HEALTH, _HEALTH), (state.AMMO, _AMMO)):
        nearest = math.inf
        for item in items:
            if item.kind == kind and item.wait == 0:
                distance = sight(tiles, me, item.x, item.y, nearest)
                if distance < nearest:
                    nearest = distance
                    _show_sighting(obs[start:], me, item.x, item.y)
    _show_memory(obs[_SEEN:], me, me.seen, me.seen_x, me.seen_y)
    _show_memory(obs[_SOUND:], me, me.heard, me.heard_x, me.heard_y)
    _show_memory(obs[_HURT:], me, me.hurt, me.hurt_x, me.hurt_y)


@kernel(exact=True)
def sense(
    all_players: Record,
    all_rockets: Record,
    all_items: Record,
    maps: Bytes,
    obs: Floats,
    reward: Floats,
    ending: Bytes,
    mask: Bytes,
    score: Floats,
    parts: Floats,
) -> None:
    """Fill a frame that has rows for each match's first seats."""
    shown = len(obs) // len(maps)
    for match in range(len(maps)):
        players, tiles = all_players[match], maps[match]
        for me in players:
            _notice(me, players, tiles)
            if me.seat >= shown:
                continue
            row = match * shown + me.seat
            _observe(obs[row], me, players, all_rockets[match], all_items[match], tiles)
            pay_for_aim(me, players)
            reward[row] = 0.0
            for part in range(len(me.rewards)):
                parts[row, part] = me.rewards[part]
                reward[row] += me.rewards[part]
            ending[row], score[row] = me.ending, me.gained
            mask[row, 1] = me.bullets + me.rockets > 0
            mask[row, 2] = me.bullets > 0 or me.rockets == 0  # a choice must keep one option
            mask[row, 3] = me.rockets > 0
