"""The body that people, bots and scripts share: how an action runs and how it strikes."""

import math

from gamebots.chance import Stream, normal
from gamebots.compiled import kernel
from gamebots_games.tennis.ball import rise_for
from gamebots_games.tennis.court import (
    ACCELERATION,
    FRAME,
    NET_GAP,
    REACH,
    REACH_HEIGHT,
    ROOM_X,
    ROOM_Y,
    RUN_SPEED,
    SERVE_HEIGHT,
)
from gamebots_games.tennis.state import AIM, LIFT, POWER, RUN_X, RUN_Y, SPIN, TOSS, Record

# What a whole unit of aim adds to the sideways slope, and of lift to the upward speed.
_AIM_SLOPE, _SERVE_AIM_SLOPE = 0.24, 0.11
_LIFT_SPEED, _SERVE_LIFT_SPEED = 2.0, 1.0
# Past this much lift the racket opens faster, up into a lob or down into a smash.
_LIFT_KNEE, _LIFT_BEYOND = 0.7, 6.0
# Tiredness runs from 0 to 1 within a point. It makes moving an opponent pay, and every rally end.
_TIRING_SPRINT = 6.0  # seconds at full speed
_TIRING_STROKES = 25


@kernel(exact=True)
def run(player: Record, following_through: bool) -> None:
    across, along = float(player.action[RUN_X]), float(player.action[RUN_Y])
    speed = RUN_SPEED * player.facing / max(1.0, math.sqrt(across * across + along * along))
    speed *= 0.3 if following_through else 1.0 - 0.45 * player.tiredness
    push_x, push_y = speed * across - player.vx, speed * along - player.vy
    share = ACCELERATION * FRAME / max(ACCELERATION * FRAME, math.sqrt(push_x * push_x + push_y * push_y))
    player.vx += share * push_x
    player.vy += share * push_y
    effort = (player.vx * player.vx + player.vy * player.vy) / (RUN_SPEED * RUN_SPEED)
    player.tiredness = min(1.0, player.tiredness + effort * FRAME / _TIRING_SPRINT)
    x, y = player.x + player.vx * FRAME, player.y + player.vy * FRAME
    if abs(x) <= ROOM_X:
        player.x = x
    else:
        player.vx = 0.0
    if NET_GAP <= -player.facing * y <= ROOM_Y:
        player.y = y
    else:
        player.vy = 0.0


@kernel(exact=True)
def swings(player: Record, ball: Record) -> bool:
    """The racket swings at a ball within reach, when it will come no closer or is about to die."""
    dx, dy = ball.x - player.x, ball.y - player.y
    if dx * dx + dy * dy > REACH * REACH or ball.z > REACH_HEIGHT or ball.y * player.facing > 0.0:
        return False
    vx, vy = ball.vx - player.vx, ball.vy - player.vy
    passing = (dx + vx * FRAME) * vx + (dy + vy * FRAME) * vy >= 0.0
    return passing or (ball.bounces == 1 and ball.vz < 0.0 and ball.z < 0.3)


@kernel(exact=True)
def _swing(match: Record, player: Record) -> tuple[float, float, float, float, float]:
    """Forward speed; then sideways slope and upward speed at no aim or lift, each with its range."""
    ball, power, spin = match.ball, float(player.action[POWER]), float(player.action[SPIN])
    if match.phase == TOSS:
        diagonal = -math.copysign(0.17, player.x * player.facing)
        rise = 0.85 - 2.0 * power + 1.3 * spin
        return 24.0 + 7.0 * power, diagonal, _SERVE_AIM_SLOPE, rise, _SERVE_LIFT_SPEED
    pace = abs(ball.vy)
    speed = 19.5 + power * (6.0 + 5.0 * power * power) + 0.1 * pace
    if ball.bounces == 0:
        speed *= 0.85  # a volley has no backswing
    # The strings send a ball part of the way back along the line that it came on.
    rebound = -0.6 * ball.vx * player.facing / max(pace, 5.0)
    rise = 5.1 - 0.9 * (ball.z - 1.0) - 1.2 * power + 1.0 * spin
    return speed, rebound, _AIM_SLOPE, rise, _LIFT_SPEED


@kernel(exact=True)
def strike(match: Record, player: Record, rng: Stream) -> None:
    """Launch the ball. Hard, stretched, hurried and tired strokes scatter more."""
    ball = match.ball
    speed, slope, aim_range, rise, lift_range = _swing(match, player)
    lift, force = float(player.action[LIFT]), max(0.0, float(player.action[POWER]))
    slope += aim_range * player.action[AIM]
    rise += lift_range * (lift + math.copysign(_LIFT_BEYOND * max(0.0, abs(lift) - _LIFT_KNEE), lift))
    scatter = 1.0 + 0.7 * force * force
    if match.phase == TOSS:
        scatter *= 1.3 + 0.7 * force
    else:
        stretch = ((ball.x - player.x) ** 2 + (ball.y - player.y) ** 2) / (REACH * REACH)
        hurry = (player.vx * player.vx + player.vy * player.vy) / (RUN_SPEED * RUN_SPEED)
        pace = max(0.0, abs(ball.vy) - 11.0)
        scatter *= 1.0 + 0.8 * stretch + hurry + 0.16 * pace
        scatter += 3.0 * player.tiredness * player.tiredness
        speed *= 1.0 - 0.1 * stretch
    ball.vy = player.facing * max(3.0, speed * (1.0 + 0.014 * scatter * normal(rng)))
    ball.vx = ball.vy * (slope + 0.015 * scatter * normal(rng))
    ball.vz = rise + 0.2 * scatter * normal(rng)
    ball.spin = player.action[SPIN]
    player.tiredness = min(1.0, player.tiredness + 1.0 / _TIRING_STROKES)


@kernel(exact=True)
def aim_at(match: Record, player: Record, across: float, depth: float) -> None:
    """Set aim and lift for a spot on the far side, in the player's frame, given their power and spin.

    Scripts and people's controls use this. A bot has to learn it.
    """
    speed, slope, aim_range, rise, lift_range = _swing(match, player)
    ball = match.ball
    forward = max(1.0, depth - ball.y * player.facing)
    wanted = (across - ball.x * player.facing) / forward
    player.action[AIM] = min(1.0, max(-1.0, (wanted - slope) / aim_range))
    slant = math.sqrt(1.0 + wanted * wanted)
    height = SERVE_HEIGHT if match.phase == TOSS else ball.z
    lift = (rise_for(forward * slant, height, speed * slant, float(player.action[SPIN])) - rise) / lift_range
    beyond = max(0.0, abs(lift) - _LIFT_KNEE) * _LIFT_BEYOND / (1.0 + _LIFT_BEYOND)
    player.action[LIFT] = math.copysign(min(1.0, abs(lift) - beyond), lift)
