"""The flight of the ball: gravity, drag, the lift of spin, the bounce and the net."""

import math

from gamebots.compiled import kernel
from gamebots_games.tennis.court import (
    BALL_RADIUS,
    FRAME,
    HALF_LENGTH,
    HALF_WIDTH,
    NET_HEIGHT,
    POST_HEIGHT,
    POST_X,
    READY_DEPTH,
    ROOM_X,
    ROOM_Y,
    SERVICE_LINE,
)
from gamebots_games.tennis.state import BOUNCED, FLYING, NETTED, Record

GRAVITY = 9.81
DRAG = 0.02  # deceleration over speed squared
MAGNUS = 0.008  # the same for the dip of full topspin
_CLEARANCE_WEIGHT = 4.0  # a quarter metre over the net is as safe as a metre inside the lines


@kernel(exact=True)
def fly(ball: Record) -> tuple[int, float]:
    """Move on by a frame. Gives what happened, and the clearance if the ball came to the net."""
    ground_speed = math.sqrt(ball.vx * ball.vx + ball.vy * ball.vy)
    speed = math.sqrt(ball.vx * ball.vx + ball.vy * ball.vy + ball.vz * ball.vz)
    kept = 1.0 - DRAG * FRAME * speed
    dip = MAGNUS * FRAME * ball.spin
    ball.vx *= kept + dip * ball.vz
    ball.vy *= kept + dip * ball.vz
    ball.vz = ball.vz * kept - GRAVITY * FRAME - dip * ground_speed * speed
    last_y = ball.y
    ball.x += ball.vx * FRAME
    ball.y += ball.vy * FRAME
    ball.z += ball.vz * FRAME

    clearance = math.inf
    if (last_y < 0.0) != (ball.y < 0.0) and abs(ball.x) < POST_X:
        tape = NET_HEIGHT + (POST_HEIGHT - NET_HEIGHT) * abs(ball.x) / POST_X
        clearance = ball.z - ball.vz * ball.y / ball.vy - BALL_RADIUS - tape
        if clearance < 0.0:
            ball.y = math.copysign(0.05, last_y)
            ball.z = max(ball.z, BALL_RADIUS)
            ball.vx, ball.vy, ball.vz = 0.2 * ball.vx, -0.06 * ball.vy, 0.2 * ball.vz
            ball.netted = 1
            return NETTED, clearance
    if ball.z < BALL_RADIUS:
        # Back to where it touched, so that a line call does not depend on the frame.
        early = (ball.z - BALL_RADIUS) / ball.vz
        ball.x -= ball.vx * early
        ball.y -= ball.vy * early
        ball.z = BALL_RADIUS
        grip = 0.76 + 0.07 * ball.spin
        ball.vx, ball.vy, ball.vz = grip * ball.vx, grip * ball.vy, -(0.74 + 0.05 * ball.spin) * ball.vz
        ball.spin = 0.2 + 0.3 * ball.spin
        ball.bounces += 1
        return BOUNCED, clearance
    return FLYING, clearance


@kernel(exact=True)
def mark(match: Record, facing: float, serve: bool) -> None:
    """Set the marks of a ball that has just been struck by the player who is `facing` that way."""
    ball, probe = match.ball, match.probe
    ball.bounces = ball.netted = probe.bounces = probe.netted = 0
    probe.x, probe.y, probe.z, probe.spin = ball.x, ball.y, ball.z, ball.spin
    probe.vx, probe.vy, probe.vz = ball.vx, ball.vy, ball.vz
    clearance = math.inf
    while probe.bounces == 0 and probe.netted == 0:
        clearance = min(clearance, fly(probe)[1])
    match.land_x, match.land_y = probe.x, probe.y

    depth = probe.y * facing
    inside = min(HALF_WIDTH - abs(probe.x), (SERVICE_LINE if serve else HALF_LENGTH) - depth)
    if serve:
        inside = min(inside, -probe.x * math.copysign(1.0, ball.x))
    if probe.netted:
        match.margin = _CLEARANCE_WEIGHT * clearance
    elif depth <= 0.0:
        match.margin = depth - _CLEARANCE_WEIGHT * NET_HEIGHT
    else:
        match.margin = min(inside + BALL_RADIUS, _CLEARANCE_WEIGHT * clearance)

    # It is best met behind the baseline, or sooner if it drops to the waist or leaves the room first.
    deepest = max(READY_DEPTH, depth + 1.5)
    while match.margin >= 0.0 and probe.bounces == 1:
        fly(probe)
        gone = abs(probe.x) > ROOM_X or abs(probe.y) > ROOM_Y
        if gone or (probe.vz < 0.0 and probe.z < 0.8) or (abs(probe.y) > deepest and probe.z < 2.2):
            break
    match.meet_x, match.meet_y = probe.x, probe.y


@kernel(exact=True)
def rise_for(distance: float, height: float, speed: float, spin: float) -> float:
    """About the upward speed that lands a ball that far away. For the machine, scripts and people."""
    time, slowing = distance / speed, DRAG * distance
    # The flight in a vacuum, with corrections that are a least-squares fit to `fly`.
    fall = 0.5 * GRAVITY * time * (1.0 + slowing * (0.85 + 0.05 * time * time))
    dip = 0.5 * MAGNUS * spin * distance * speed * (1.0 + 0.26 * slowing - 0.073 * time * time)
    return fall + dip - height / time + 0.1
