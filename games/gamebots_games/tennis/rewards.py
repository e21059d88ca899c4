"""The parts of the reward.

In a match, all that a player earns on the way to a stroke is charged or taken back, so a long rally pays
nothing and only the point is left. `net` and `baseline` cancel, until a character weighs one above the other.
"""

import math

from gamebots.arrays import Array
from gamebots.compiled import kernel
from gamebots_games.tennis.court import READY_DEPTH
from gamebots_games.tennis.senses import is_incoming
from gamebots_games.tennis.state import (
    ANSWERED,
    APPROACH,
    BASELINE,
    CONTACT,
    FATE,
    FLIGHT,
    NET,
    RECOVERY,
    Record,
)

PER_METRE_TO_BALL = 0.3
PER_METRE_TO_READY = 0.05
PER_METRE_FORWARD = 0.1
FOREMOST, HINDMOST = 4.0, 13.5  # the distances from the net between which that is paid
FOR_CONTACT = 0.5
FOR_POINT = 3.0


@kernel(exact=True)
def reward_running(match: Record, pair: Array) -> None:
    """Pay for each metre gained on the ball or the ready position, and charge a new distance in full."""
    for seat in range(2):
        player = pair[seat]
        if is_incoming(match, seat):
            distance = math.sqrt((match.meet_x - player.x) ** 2 + (match.meet_y - player.y) ** 2 + 0.1)
            player.rewards[APPROACH] += PER_METRE_TO_BALL * (player.to_meet - distance)
            player.to_meet, player.to_ready = distance, 0.0
        elif match.phase == FLIGHT and not match.drill:
            distance = math.sqrt(player.x**2 + (player.y * player.facing + READY_DEPTH) ** 2)
            player.rewards[RECOVERY] += PER_METRE_TO_READY * (player.to_ready - distance)
            player.to_meet, player.to_ready = 0.0, distance


@kernel(exact=True)
def reward_position(match: Record, pair: Array) -> None:
    """Pay for each metre towards the net or away from it, once the player has served or returned."""
    for seat in range(2):
        player = pair[seat]
        advance = HINDMOST - min(max(-player.y * player.facing, FOREMOST), HINDMOST)
        if not match.drill and match.strokes > (seat != match.server):
            player.rewards[NET] = PER_METRE_FORWARD * (advance - player.advance)
            player.rewards[BASELINE] = -player.rewards[NET]
        player.advance = advance


@kernel(exact=True)
def reward_stroke(match: Record, player: Record, opponent: Record) -> None:
    """A safe ball earns 1 and one on the line 0.6. The wildest miss costs what the contact earned."""
    contact = FOR_CONTACT if match.strokes > 1 else 0.0
    if match.margin >= 0.0:
        fate = 0.6 + 0.4 * min(1.0, match.margin / 1.5)
        opponent.rewards[ANSWERED] -= opponent.earned
    else:
        fate = FOR_CONTACT * match.margin / (2.0 - match.margin)
    player.rewards[CONTACT] += contact
    player.rewards[FATE] += fate
    player.earned = contact + fate
