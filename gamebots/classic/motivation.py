"""The reward of motivated learning (Merrick and Maher): events interest most when they are somewhat new."""

import numpy as np

from gamebots.arrays import Array, Doubles

_RECOVERY = 1.05
_TIRING_STEPS, _RECOVERING_STEPS = 3.3, 14.3


def habituate(novelty: Doubles, event: int) -> None:
    """Lower the novelty of the kind of event that happened, and let the others recover. All start at 1."""
    happened = np.arange(len(novelty)) == event
    novelty += (_RECOVERY * (1 - novelty) - happened) / np.where(happened, _TIRING_STEPS, _RECOVERING_STEPS)


def interest(novelty: Array) -> Doubles:
    """The Wundt curve: near 0 for the stale and for the wholly strange, and near 1 between them."""
    return 1 / (1 + np.exp(5 - 20 * novelty)) - 1 / (1 + np.exp(15 - 20 * novelty))
