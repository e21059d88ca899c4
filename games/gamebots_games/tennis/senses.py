"""What a bot sees: only what is on the screen, turned so that both ends look alike."""

import numpy as np

from gamebots.arrays import Floats
from gamebots.compiled import kernel
from gamebots.spaces import Spaces
from gamebots_games.tennis.court import FRAME_RATE, FRAMES_PER_DECISION, ROOM_X, ROOM_Y, RUN_SPEED
from gamebots_games.tennis.state import ACTION_NAMES, FLIGHT, REWARD_NAMES, TOSS, Record

# In metres and seconds. "dx" and "dy" are measured from the player.
_BOUNDS = {
    "x": (-ROOM_X, ROOM_X),
    "y": (-ROOM_Y, 0),
    "vx": (-RUN_SPEED, RUN_SPEED),
    "vy": (-RUN_SPEED, RUN_SPEED),
    "ball_dx": (-12, 12),
    "ball_dy": (-8, 30),
    "ball_height": (0, 8),
    "ball_vx": (-12, 12),
    "ball_vy": (-32, 32),
    "ball_vz": (-12, 12),
    "ball_spin": (-1, 1),
    "ball_bounced": (0, 1),
    "landing_dx": (-12, 12),
    "landing_dy": (-12, 30),
    "meeting_dx": (-10, 10),
    "meeting_dy": (-10, 10),
    "my_turn": (0, 1),
    "serving": (-1, 1),
    "second_serve": (0, 1),
    "opponent_x": (-ROOM_X, ROOM_X),
    "opponent_y": (0, ROOM_Y),
    "opponent_vx": (-RUN_SPEED, RUN_SPEED),
    "tiredness": (0, 1),
    "opponent_tiredness": (0, 1),
}
_LOW, _HIGH = np.array(list(_BOUNDS.values()), np.float32).T.copy()

SPACES = Spaces(
    size=len(_BOUNDS),
    low=(-1.0,) * len(ACTION_NAMES),
    high=(1.0,) * len(ACTION_NAMES),
    rate=FRAME_RATE / FRAMES_PER_DECISION,
    observation_low=tuple(_LOW.tolist()),
    observation_high=tuple(_HIGH.tolist()),
    observation_names=tuple(_BOUNDS),
    action_names=ACTION_NAMES,
    parts=REWARD_NAMES,
)


@kernel(exact=True)
def is_incoming(match: Record, seat: int) -> bool:
    """Whether a good ball is on its way to that seat. Nobody swings at one that is going out."""
    return (match.phase == FLIGHT) & (match.hitter != seat) & (match.margin >= 0.0)


@kernel(exact=True)
def observe(match: Record, player: Record, opponent: Record, seat: int, obs: Floats) -> None:
    ball, facing = match.ball, player.facing
    tossing, my_turn = 1.0 * (match.phase == TOSS), 1.0 * is_incoming(match, seat)
    seen = (
        player.x * facing,
        player.y * facing,
        player.vx * facing,
        player.vy * facing,
        (ball.x - player.x) * facing,
        (ball.y - player.y) * facing,
        ball.z,
        ball.vx * facing,
        ball.vy * facing,
        ball.vz,
        ball.spin,
        float(ball.bounces),
        (match.land_x - player.x) * facing * (1.0 - tossing),
        (match.land_y - player.y) * facing * (1.0 - tossing),
        (match.meet_x - player.x) * facing * my_turn,
        (match.meet_y - player.y) * facing * my_turn,
        my_turn,
        tossing if match.server == seat else -tossing,
        tossing * match.faults,
        opponent.x * facing,
        opponent.y * facing,
        opponent.vx * facing,
        player.tiredness,
        opponent.tiredness,
    )
    for i in range(len(seen)):
        obs[i] = min(max(seen[i], _LOW[i]), _HIGH[i])
