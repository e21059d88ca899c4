"""A game's spaces as Gymnasium writes them."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Tuple

from gamebots.arrays import Bytes, Floats
from gamebots.errors import GamebotsError
from gamebots.gym_spaces import MASK
from gamebots.spaces import Spaces


def observation_space(spaces: Spaces) -> Box:
    """Unbounded, because a game's bounds are hints that its observations may pass."""
    largest = np.finfo(np.float32).max
    return Box(-largest, largest, (spaces.size,), np.float32)


def action_space(spaces: Spaces) -> gym.Space:
    parts: list[gym.Space] = [Box(*spaces.bounds)] if spaces.continuous else []
    if spaces.choices:
        parts.append(MultiDiscrete(spaces.choice_sizes) if spaces.choices[1:] else Discrete(spaces.options))
    return Tuple(parts) if parts[1:] else parts[0]


def action_row(spaces: Spaces, action: Any) -> Floats:
    """Continuous values are clipped to their bounds."""
    try:
        parts = action if spaces.continuous and spaces.choices else [action]
        row = np.concatenate([np.ravel(part) for part in parts]).astype(np.float32)
    except TypeError, ValueError:
        row = np.zeros(0, np.float32)
    values, picks = row[: spaces.continuous], row[spaces.continuous :]
    fits = len(row) == spaces.action_size and np.isfinite(row).all()
    if not (fits and ((picks >= 0) & (picks < spaces.choice_sizes) & (picks % 1 == 0)).all()):
        raise GamebotsError(f"The action {action!r} is not in {action_space(spaces)}.")
    np.clip(values, *spaces.bounds, out=values)
    return row


def mask_info(spaces: Spaces, flags: Bytes) -> dict[str, Any]:
    """An `info` whose mask `action_space.sample` takes."""
    if not spaces.choices:
        return {}
    parts = tuple(np.split(flags.astype(np.int8), np.cumsum(spaces.choices)[:-1]))
    mask = parts if parts[1:] else parts[0]
    return {MASK: (None, mask) if spaces.continuous else mask}
