"""A bot's own weighing of the named parts of a game's reward."""

from collections.abc import Mapping, Sequence

import numpy as np

from gamebots.arrays import Floats
from gamebots.errors import Refused, unknown


def extra_weights(weights: Mapping[str, float], parts: Sequence[str]) -> Floats | None:
    """What `parts @ extra` must add to the reward, which holds each part once already. None if nothing."""
    for name in weights:
        if name not in parts:
            problem = unknown("reward part", name, parts) if parts else "This game names no reward parts."
            raise Refused("bad_settings", f"The bot's weights name {name[:80]!r}. {problem}")
    return np.array([weights.get(name, 1.0) - 1 for name in parts], np.float32) if weights else None
