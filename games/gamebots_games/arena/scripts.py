"""The scripted players: one state machine, with three sets of human limits.

A script knows the map and its items. Of enemies it knows only what it sees and hears, and it drives its
body with the same actions as a bot.
"""

import math

import numpy as np

from gamebots.arrays import Bytes, Doubles, Ints
from gamebots.chance import Stream, below, normal, uniform
from gamebots.compiled import kernel
from gamebots_games.arena import state
from gamebots_games.arena.grid import UNREACHED, cast, flood, relative
from gamebots_games.arena.rules import turn_action
from gamebots_games.arena.state import COVER, FRAMES_PER_DECISION, NOBODY, ROOKIE, Record

ROAM, HUNT, FIGHT, RESUPPLY = range(4)

REACTION, AIM_ERROR, TURN_RATE, PACE, DODGING, RETREAT_HEALTH, LEADING = range(7)
SKILLS = np.array(
    [
        # seconds, degrees, degrees a second, share of top speed twice, health, share of a rocket's lead
        [0.53, 6.0, 150, 0.7, 0.0, 0, 0.0],  # rookie
        [0.33, 3.8, 260, 0.9, 0.6, 35, 0.0],  # club
        [0.20, 2.2, 420, 1.0, 1.0, 50, 0.8],  # pro
    ]
)
_DECISION = FRAMES_PER_DECISION / state.FRAME_RATE
_FIGHTING_RANGE = 5.0


@kernel(exact=True)
def _watch(mind: Record, me: Record, players: Record, reaction: float) -> bool:
    """Follow one enemy with the eyes. True once there has been time to react to it."""
    if me.nearest == NOBODY:
        mind.foe, mind.watched = NOBODY, 0
        return False
    if mind.foe == NOBODY or not me.visible >> mind.foe & 1:
        mind.foe, mind.watched = me.nearest, 0
        mind.x, mind.y, mind.vx, mind.vy = players[me.nearest].x, players[me.nearest].y, 0.0, 0.0
    # The belief catches up over a reaction time, so a change of direction throws the aim off.
    foe, gain = players[mind.foe], _DECISION / reaction
    mind.x += gain * (foe.x - mind.x)
    mind.y += gain * (foe.y - mind.y)
    mind.vx += gain * (foe.vx - mind.vx)
    mind.vy += gain * (foe.vy - mind.vy)
    mind.x += mind.vx * FRAMES_PER_DECISION
    mind.y += mind.vy * FRAMES_PER_DECISION
    mind.watched += 1
    return (mind.watched - 0.5) * _DECISION > reaction


@kernel(exact=True)
def _needed_item(me: Record, items: Record, retreat_health: float) -> int:
    found, nearest = NOBODY, math.inf
    for index in range(len(items)):
        item = items[index]
        needed = me.health < retreat_health if item.kind == state.HEALTH else me.bullets < 8
        distance = relative(me, item.x, item.y)[2]
        if needed and item.wait == 0 and distance < nearest:
            found, nearest = index, distance
    return found


@kernel(exact=True)
def _next_tile(me: Record, route: Ints, width: int) -> tuple[float, float]:
    """The middle of the neighbouring tile that is nearest to the goal, cutting no corner."""
    here = best = int(me.y) * width + int(me.x)
    for near in range(9):
        dx, dy = near % 3 - 1, (near // 3 - 1) * width
        passable = min(route[here + dx], route[here + dy], route[here + dx + dy]) != UNREACHED
        if passable and route[here + dx + dy] < route[best]:
            best = here + dx + dy
    return best % width + 0.5, best // width + 0.5


@kernel(exact=True)
def _fight(mind: Record, me: Record, tiles: Bytes, skill: Doubles, rng: Stream) -> float:
    """Set the feet and the trigger. Returns the angle by which to turn."""
    distance = relative(me, mind.x, mind.y)[2]
    clear_of_blast = cast(tiles, me.x, me.y, me.cos, me.sin, 2.0) == 2.0 and distance > 2.0
    launcher = me.rockets > 0 and (
        me.bullets == 0 or (skill[LEADING] > 0 and clear_of_blast and distance < 4.5)
    )
    lead = skill[LEADING] * distance / state.ROCKET_SPEED if launcher else 0.0
    ahead, right, _ = relative(
        me,
        mind.x + mind.vx * lead - me.vx * FRAMES_PER_DECISION,
        mind.y + mind.vy * lead - me.vy * FRAMES_PER_DECISION,
    )
    mind.error = 0.8 * mind.error + 0.6 * math.radians(skill[AIM_ERROR]) * normal(rng)
    turn = math.atan2(right, ahead) + mind.error
    if uniform(rng) < 0.1 or cast(tiles, me.x, me.y, -me.sin * mind.sway, me.cos * mind.sway, 0.7) < 0.7:
        mind.sway = -mind.sway
    me.action[state.MOVE] = skill[PACE] * min(max((distance - _FIGHTING_RANGE) / 4, -0.6), 0.6)
    me.action[state.STRAFE] = skill[DODGING] * mind.sway
    me.action[state.FIRE] = abs(turn) < 2 * state.RADIUS / distance + math.radians(skill[AIM_ERROR])
    me.action[state.WEAPON] = launcher
    return turn


@kernel(exact=True)
def strongest_clue(me: Record) -> tuple[float, float, float]:
    """The strength and place of the best reason to think that an enemy is near."""
    if me.hurt > max(me.seen, me.heard) and me.attacker != me.seat:
        return me.hurt, me.hurt_x, me.hurt_y
    return (me.seen, me.seen_x, me.seen_y) if me.seen > me.heard else (me.heard, me.heard_x, me.heard_y)


@kernel(exact=True)
def think(
    matches: Record,
    all_players: Record,
    minds: Record,
    all_items: Record,
    maps: Bytes,
    rngs: Stream,
    scripts: Ints,
    routes: Ints,
    queue: Ints,
) -> None:
    """Set the action of every player that the state machine plays."""
    for match in range(len(matches)):
        players, items, tiles, rng = all_players[match], all_items[match], maps[match], rngs[match]
        for me in players:
            if scripts[match, me.seat] < ROOKIE or not me.alive or matches[match].over:
                continue
            skill, mind, route = (
                SKILLS[scripts[match, me.seat] - ROOKIE],
                minds[match, me.seat],
                routes[match, me.seat],
            )
            if me.age == 0 or mind.sway == 0:
                mind.state, mind.foe, mind.alarmed, mind.goal_x, mind.sway = ROAM, NOBODY, 0, 0, 1.0
            engaged = _watch(mind, me, players, skill[REACTION]) and me.bullets + me.rockets > 0
            clue, clue_x, clue_y = strongest_clue(me)
            mind.alarmed = mind.alarmed + 1 if clue > 0.1 else 0
            alarmed = (mind.alarmed - 0.5) * _DECISION > skill[REACTION]
            item = _needed_item(me, items, skill[RETREAT_HEALTH])
            mind.state = FIGHT if engaged else RESUPPLY if item != NOBODY else HUNT if alarmed else ROAM

            if mind.state == FIGHT:
                turn = _fight(mind, me, tiles, skill, rng)
            else:
                goal_x, goal_y = mind.goal_x, mind.goal_y
                if mind.state == RESUPPLY:
                    goal_x, goal_y = int(items[item].x), int(items[item].y)
                elif mind.state == HUNT:
                    goal_x, goal_y = int(clue_x), int(clue_y)
                while mind.state != RESUPPLY and (
                    tiles[goal_y, goal_x] >= COVER or (goal_x == int(me.x) and goal_y == int(me.y))
                ):
                    goal_x, goal_y = below(rng, tiles.shape[1]), below(rng, tiles.shape[0])
                    me.seen = 0.0  # the trail ends here
                if goal_x != mind.goal_x or goal_y != mind.goal_y:
                    mind.goal_x, mind.goal_y = goal_x, goal_y
                    flood(tiles, goal_x, goal_y, route, queue)
                x, y = _next_tile(me, route, tiles.shape[1])
                ahead, right, distance = relative(me, x, y)
                me.action[state.MOVE] = skill[PACE] * ahead / distance
                me.action[state.STRAFE] = skill[PACE] * right / distance
                me.action[state.FIRE] = 0.0
                if alarmed and clue > 0.3:
                    ahead, right, _ = relative(me, clue_x, clue_y)
                turn = 0.4 * math.atan2(right, ahead)
            fastest = math.radians(skill[TURN_RATE]) / state.FRAME_RATE
            me.action[state.TURN] = turn_action(min(max(turn / FRAMES_PER_DECISION, -fastest), fastest))
