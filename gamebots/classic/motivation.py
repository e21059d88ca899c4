"""The reward of motivated learning (Merrick and Maher): events interest most when they are somewhat new."""

import math

from gamebots.arrays import Doubles
from gamebots.compiled import kernel

_RECOVERY = 1.05
_TIRING_STEPS = 3.3


@kernel
def habituate(novelty: Doubles, event: int, recovering_steps: float = 14.3) -> None:
    """Lower the novelty of the kind of event that happened, and let the others recover. All start at 1."""
    for kind in range(len(novelty)):
        steps = _TIRING_STEPS if kind == event else recovering_steps
        novelty[kind] += (_RECOVERY * (1 - novelty[kind]) - (kind == event)) / steps


@kernel
def interest(novelty: float) -> float:
    """The Wundt curve: near 0 for the stale and for the wholly strange, and near 1 between them."""
    return 1 / (1 + math.exp(5 - 20 * novelty)) - 1 / (1 + math.exp(15 - 20 * novelty))
