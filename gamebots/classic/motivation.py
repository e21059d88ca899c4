"""The reward of motivated learning (Merrick and Maher): events interest most when they are somewhat new."""

import math

from gamebots.compiled import kernel

_RECOVERY = 1.05


@kernel
def tired(novelty: float, steps: float = 3.3) -> float:
    """An event's novelty, which starts at 1, after it has happened once more. More `steps` tire slower."""
    return novelty + (_RECOVERY * (1 - novelty) - 1) / steps


@kernel
def recovered(novelty: float, waited: float, steps: float = 14.3) -> float:
    """Its novelty after it has not happened for `waited` steps."""
    return 1 - (1 - novelty) * (1 - _RECOVERY / steps) ** waited


@kernel
def interest(novelty: float) -> float:
    """The Wundt curve: near 0 for the stale and for the wholly strange, and near 1 between them."""
    return 1 / (1 + math.exp(5 - 20 * novelty)) - 1 / (1 + math.exp(15 - 20 * novelty))
