"""Bullets, rockets, wounds and pickups. Nothing hurts a team-mate, but a rocket's blast hurts its owner."""

import math

from gamebots.arrays import Bytes
from gamebots.chance import Stream, between
from gamebots.compiled import kernel
from gamebots_games.arena import rewards, state
from gamebots_games.arena.grid import cast
from gamebots_games.arena.state import BLAST_RADIUS, NOBODY, RADIUS, ROCKETS_IN_FLIGHT, Record

BULLET_DAMAGE, RIFLE_RELOAD, RIFLE_RANGE = 16, 12, 40.0
STANDING_SPREAD, RUNNING_SPREAD = math.radians(0.5), math.radians(2.0)
ROCKET_DAMAGE, BLAST_DAMAGE, LAUNCHER_RELOAD, FUSE = 70, 50, 56, 110
PACK_HEALTH, PACK_BULLETS, PACK_ROCKETS, RESTOCK = 40, 25, 2, 12 * state.FRAME_RATE
_GRASP = 0.6


@kernel(exact=True)
def first_in_line(
    players: Record, team: int, x: float, y: float, dx: float, dy: float, reach: float
) -> tuple[int, float]:
    """The first enemy along a unit direction and how far off, or NOBODY and `reach`."""
    found = NOBODY
    for other in players:
        if other.alive and other.team != team:
            along, aside = (other.x - x) * dx + (other.y - y) * dy, (other.y - y) * dx - (other.x - x) * dy
            if abs(aside) < RADIUS and along > 0:
                entry = max(along - math.sqrt(RADIUS * RADIUS - aside * aside), 0.0)
                if entry < reach:
                    found, reach = other.seat, entry
    return found, reach


@kernel(exact=True)
def _wound(victim: Record, attacker: Record, damage: float) -> bool:
    """Whether it hurt an enemy."""
    points = 0 if victim.shield else min(int(damage), victim.health)
    if points <= 0:
        return False
    victim.health -= points
    victim.attacker = attacker.seat
    victim.hurt, victim.hurt_x, victim.hurt_y = 1.0, attacker.x, attacker.y
    victim.tallies[state.TAKEN] += points
    victim.rewards[rewards.FOR_TAKEN] += rewards.POINT_TAKEN * points
    if victim.team == attacker.team:
        return False
    attacker.tallies[state.DEALT] += points
    attacker.rewards[rewards.FOR_DEALT] += rewards.POINT_DEALT * points
    return True


@kernel(exact=True)
def fire(me: Record, players: Record, rockets: Record, tiles: Bytes, rng: Stream) -> None:
    me.fired, me.shield = 1, 0
    me.tallies[state.SHOTS] += 1
    if me.weapon == state.LAUNCHER:
        rocket = rockets[me.seat * ROCKETS_IN_FLIGHT + me.launched % ROCKETS_IN_FLIGHT]
        rocket.x, rocket.y, rocket.dx, rocket.dy, rocket.fuse = me.x, me.y, me.cos, me.sin, FUSE
        me.rockets, me.launched, me.reload = me.rockets - 1, me.launched + 1, LAUNCHER_RELOAD
        me.rewards[rewards.FOR_FIRING] -= rewards.ROCKET
        return
    me.bullets, me.reload = me.bullets - 1, RIFLE_RELOAD
    me.rewards[rewards.FOR_FIRING] -= rewards.BULLET
    pace = math.sqrt(me.vx * me.vx + me.vy * me.vy) / state.TOP_SPEED
    spread = STANDING_SPREAD + (RUNNING_SPREAD - STANDING_SPREAD) * pace
    angle = me.angle + between(rng, -spread, spread)
    dx, dy = math.cos(angle), math.sin(angle)
    wall = cast(tiles, me.x, me.y, dx, dy, RIFLE_RANGE)
    struck, me.reach = first_in_line(players, me.team, me.x, me.y, dx, dy, wall)
    if struck != NOBODY:
        me.tallies[state.HITS] += _wound(players[struck], me, float(BULLET_DAMAGE))


@kernel(exact=True)
def fly(rocket: Record, owner: Record, players: Record, tiles: Bytes) -> None:
    """Move a rocket for one frame, and burst it if it meets something or its fuse ends."""
    free = cast(tiles, rocket.x, rocket.y, rocket.dx, rocket.dy, state.ROCKET_SPEED)
    struck, free = first_in_line(players, owner.team, rocket.x, rocket.y, rocket.dx, rocket.dy, free)
    rocket.fuse = rocket.fuse - 1 if free == state.ROCKET_SPEED else 0
    travel = free if rocket.fuse else 0.99 * free  # a blast must start outside the wall
    rocket.x += rocket.dx * travel
    rocket.y += rocket.dy * travel
    if rocket.fuse:
        return
    hit = False
    for other in players:
        dx, dy = other.x - rocket.x, other.y - rocket.y
        damage = BLAST_DAMAGE * (1 - math.sqrt(dx * dx + dy * dy) / BLAST_RADIUS)
        exposed = other.alive and (other.team != owner.team or other.seat == owner.seat)
        if exposed and damage > 0 and cast(tiles, rocket.x, rocket.y, dx, dy, 1.0) == 1.0:
            hit |= _wound(other, owner, float(ROCKET_DAMAGE) if other.seat == struck else damage)
    owner.tallies[state.HITS] += hit


@kernel(exact=True)
def die(me: Record, killer: Record) -> None:
    me.alive = 0
    me.tallies[state.DEATHS] += 1
    me.rewards[rewards.FOR_DEATH] += rewards.DEATH
    point = -1 if killer.seat == me.seat else 1
    killer.points += point
    killer.gained += point
    killer.tallies[state.KILLS] += point > 0
    killer.rewards[rewards.FOR_KILL] += rewards.KILL * point


@kernel(exact=True)
def offer(item: Record, me: Record) -> None:
    """A player in reach takes an item, if it is of any use."""
    if (item.x - me.x) ** 2 + (item.y - me.y) ** 2 > _GRASP * _GRASP:
        return
    health = min(PACK_HEALTH, state.FULL_HEALTH - me.health) * (item.kind == state.HEALTH)
    bullets = min(PACK_BULLETS, state.MOST_BULLETS - me.bullets) * (item.kind == state.AMMO)
    rockets = min(PACK_ROCKETS, state.MOST_ROCKETS - me.rockets) * (item.kind == state.AMMO)
    if health + bullets + rockets:
        me.health, me.bullets, me.rockets = me.health + health, me.bullets + bullets, me.rockets + rockets
        me.rewards[rewards.FOR_HEALING] += rewards.POINT_HEALED * health
        me.rewards[rewards.FOR_AMMUNITION] += rewards.BULLET * bullets + rewards.ROCKET * rockets
        me.tallies[state.ITEMS] += 1
        item.wait = RESTOCK
