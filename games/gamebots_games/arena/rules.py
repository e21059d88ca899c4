"""A frame of play, and what happens between decisions: endings, respawns and new matches."""

import math

from gamebots.arrays import Bytes, Floats, Ints
from gamebots.chance import Stream, uniform
from gamebots.compiled import kernel
from gamebots.game import GOING, OUTSIDE, TERMINATED, TRUNCATED
from gamebots_games.arena import state
from gamebots_games.arena.combat import die, fire, fly, offer
from gamebots_games.arena.grid import cast, keep_out
from gamebots_games.arena.state import LAUNCHER, NOBODY, RADIUS, RIFLE, Record

FIRST_BULLETS, FIRST_ROCKETS = 50, 2
SHIELD = state.FRAME_RATE  # after a spawn, or until the first shot
_GRIP = 0.18  # the share of the wanted change of velocity that one frame makes
_SHOVE = 0.03  # small enough that seven shoves cannot push a body's centre into a wall


@kernel(exact=True)
def turn_action(radians_a_frame: float) -> float:
    """The action for a rate of turn. The rate is the action's square, which leaves room for fine aim."""
    return math.copysign(math.sqrt(min(abs(radians_a_frame) / state.TOP_TURN, 1.0)), radians_a_frame)


@kernel(exact=True)
def _move(me: Record, tiles: Bytes) -> None:
    move, strafe, turn = me.action[state.MOVE], me.action[state.STRAFE], me.action[state.TURN]
    me.angle += state.TOP_TURN * turn * abs(turn)
    me.cos, me.sin = math.cos(me.angle), math.sin(me.angle)
    speed = state.TOP_SPEED / max(math.sqrt(move * move + strafe * strafe), 1.0)
    me.vx += _GRIP * (speed * (move * me.cos - strafe * me.sin) - me.vx)
    me.vy += _GRIP * (speed * (move * me.sin + strafe * me.cos) - me.vy)
    me.x += me.vx
    me.y += me.vy
    keep_out(tiles, me)


@kernel(exact=True)
def _jostle(one: Record, other: Record) -> None:
    dx, dy = other.x - one.x, other.y - one.y
    if one.alive and other.alive and 0 < dx * dx + dy * dy < 4 * RADIUS * RADIUS:
        distance = math.sqrt(dx * dx + dy * dy)
        share = min(RADIUS - distance / 2, _SHOVE) / distance
        one.x, one.y = one.x - dx * share, one.y - dy * share
        other.x, other.y = other.x + dx * share, other.y + dy * share


@kernel(exact=True)
def take_actions(players: Record, scripts: Ints, actions: Floats) -> None:
    """`actions` has a row for each match's first seats."""
    for match in range(len(actions)):
        for seat in range(actions.shape[1]):
            if scripts[match, seat] == OUTSIDE:
                for part in range(actions.shape[2]):
                    value = actions[match, seat, part]
                    players[match, seat].action[part] = min(max(value, -1.0), 1.0) if value == value else 0.0


@kernel(exact=True)
def play(
    matches: Record,
    all_players: Record,
    all_rockets: Record,
    all_items: Record,
    maps: Bytes,
    rngs: Stream,
    frames: int,
) -> None:
    for index in range(len(matches)):
        match, players, rockets, tiles = matches[index], all_players[index], all_rockets[index], maps[index]
        seats = len(players)
        for _ in range(0 if match.over else frames):
            if match.clock % state.FRAMES_PER_DECISION == 0:
                for me in players:
                    _clear_row(me)
            match.clock += 1
            for seat in range(seats):
                for earlier in range(seat):
                    _jostle(players[seat], players[earlier])
            for me in players:
                if me.alive:
                    _move(me, tiles)
                    me.reload, me.shield = max(me.reload - 1, 0), max(me.shield - 1, 0)
                    launcher = me.rockets > 0 and (me.action[state.WEAPON] > 0.5 or me.bullets == 0)
                    me.weapon = LAUNCHER if launcher else RIFLE
            # All shoot before any die, and a different seat goes first, so that no seat has an edge.
            first = match.clock // state.FRAMES_PER_DECISION
            for turn in range(seats):
                me = players[(first + turn) % seats]
                if me.alive and me.action[state.FIRE] > 0.5 and me.reload == 0 and me.bullets + me.rockets:
                    fire(me, players, rockets, tiles, rngs[index])
            for slot in range(len(rockets)):
                if rockets[slot].fuse:
                    fly(rockets[slot], players[slot // state.ROCKETS_IN_FLIGHT], players, tiles)
            for me in players:
                if me.alive and me.health == 0:
                    die(me, players[me.attacker])
            for item in all_items[index]:
                item.wait = max(item.wait - 1, 0)
                for me in players:
                    if me.alive and item.wait == 0:
                        offer(item, me)


@kernel(exact=True)
def _clear_row(me: Record) -> None:
    me.fired, me.gained = 0, 0.0
    for part in range(len(me.rewards)):
        me.rewards[part] = 0.0


@kernel(exact=True)
def _spawn(me: Record, players: Record, tiles: Bytes, rng: Stream) -> None:
    """At a spawn point that is likely to be far from the others, facing open ground."""
    best = -1.0
    for row in range(tiles.shape[0]):
        for column in range(tiles.shape[1]):
            if tiles[row, column] == state.SPAWN:
                room = 64.0
                for other in players:
                    if other.alive:
                        room = min(room, (other.x - column - 0.5) ** 2 + (other.y - row - 0.5) ** 2)
                merit = room * (0.3 + uniform(rng))
                if merit > best:
                    best, me.x, me.y = merit, column + 0.5, row + 0.5
    best = -1.0
    for _ in range(6):
        angle = 2 * math.pi * uniform(rng)
        cos, sin = math.cos(angle), math.sin(angle)
        merit = cast(tiles, me.x, me.y, cos, sin, 8.0)
        if merit > best:
            best, me.angle, me.cos, me.sin = merit, angle, cos, sin
    me.alive, me.health, me.shield, me.attacker = 1, state.FULL_HEALTH, SHIELD, NOBODY
    me.bullets, me.rockets, me.weapon, me.reload = FIRST_BULLETS, FIRST_ROCKETS, RIFLE, 0
    me.vx = me.vy = me.seen = me.heard = me.hurt = me.aim = 0.0
    me.age = 0
    _clear_row(me)


@kernel(exact=True)
def settle(matches: Record, all_players: Record, maps: Bytes, rngs: Stream) -> None:
    """Close a decision. A death is shown in one row, and the row after it starts the next life."""
    for index in range(len(matches)):
        match, players, tiles = matches[index], all_players[index], maps[index]
        match.over = match.clock >= match.length
        first = int(uniform(rngs[index]) * len(players))
        for turn in range(len(players)):
            me = players[(first + turn) % len(players)]
            me.age += 1
            if not me.alive and me.ending != GOING:
                if me.linger:
                    me.linger -= 1
                else:
                    _spawn(me, players, tiles, rngs[index])
            me.ending = TERMINATED if not me.alive else TRUNCATED if match.over else GOING
            me.place[0], me.place[1] = me.x / tiles.shape[1], me.y / tiles.shape[0]
