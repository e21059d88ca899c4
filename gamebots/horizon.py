"""Defaults that follow game time."""

from gamebots.spaces import Spaces

ASSUMED_RATE = 20.0  # decisions a second, for a game that does not say
LOOK_AHEAD_SECONDS = 2.5


def decisions_in(seconds: float, spaces: Spaces) -> float:
    return seconds * (spaces.rate or ASSUMED_RATE)


def default_discount(spaces: Spaces, seconds: float = LOOK_AHEAD_SECONDS) -> float:
    # A slow or turn-based game still needs to look some moves ahead.
    return 1 - 1 / max(decisions_in(seconds, spaces), 10)
