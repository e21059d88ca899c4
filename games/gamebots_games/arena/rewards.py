"""What a bot is paid for. Only hurting enemies can add up without limit.

Healing pays less than the wound cost. Ammunition pays when found what it costs when fired. Aim pays for
getting closer to an enemy in view, and takes the same back for drifting off.
"""

import math

from gamebots.compiled import kernel
from gamebots_games.arena.grid import relative
from gamebots_games.arena.state import HALF_VIEW, NOBODY, REWARD_NAMES, Record

FOR_KILL, FOR_DEATH, FOR_DEALT, FOR_TAKEN, FOR_HEALING, FOR_AMMUNITION, FOR_FIRING, FOR_AIM = range(
    len(REWARD_NAMES)
)

KILL, DEATH = 1.0, -0.5
POINT_DEALT, POINT_TAKEN, POINT_HEALED = 0.01, -0.005, 0.004  # for each point of health
BULLET, ROCKET = 0.003, 0.015
PERFECT_AIM = 0.2


@kernel(exact=True)
def pay_for_aim(me: Record, players: Record) -> None:
    aim = 0.0
    if me.nearest != NOBODY:
        ahead, right, _ = relative(me, players[me.nearest].x, players[me.nearest].y)
        aim = PERFECT_AIM * (1 - 0.8 * math.sqrt(abs(math.atan2(right, ahead)) / HALF_VIEW))
    me.rewards[FOR_AIM] = aim - me.aim if me.age else 0.0
    me.aim = aim
