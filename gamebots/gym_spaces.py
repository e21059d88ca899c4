"""Reads Gymnasium's spaces, which PettingZoo uses too, as rows of numbers."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from gamebots.arrays import Array, Floats
from gamebots.errors import GamebotsError
from gamebots.protocol import MAX_OPTIONS
from gamebots.spaces import Spaces, finite_or_none

MASK = "action_mask"  # in a dict observation, or in `info`
ToEnv = Callable[[Floats], Any]


class Translation:
    """One agent's spaces. `flatten` is None where an observation is a row already."""

    def __init__(self, observation_space: gym.Space, action_space: gym.Space) -> None:
        seen, self.action_space = observation_space, action_space
        self._mask_in_obs = isinstance(seen, Dict) and MASK in seen.spaces
        if isinstance(seen, Dict) and self._mask_in_obs and len(seen) > 1:
            seen = Dict([(key, part) for key, part in seen.items() if key != MASK])
        if not seen.is_np_flattenable:
            raise GamebotsError(f"The observation space {seen} has no fixed length, which a bot needs.")
        flat = gym.spaces.flatten_space(seen)
        assert isinstance(flat, Box)
        self.flatten: Callable[[Any], Any] | None = (
            None if flat == seen else partial(gym.spaces.flatten, seen)
        )

        leaves = _leaves(action_space)
        boxes = [leaf for leaf in leaves if isinstance(leaf, Box) and _is_continuous(leaf)]
        self.spaces = Spaces(
            size=flat.shape[0],
            low=tuple(bound for box in boxes for bound in box.low.ravel().tolist()),
            high=tuple(bound for box in boxes for bound in box.high.ravel().tolist()),
            choices=tuple(count for leaf in leaves for count in _choices(leaf)),
            observation_low=finite_or_none(flat.low),
            observation_high=finite_or_none(flat.high),
        )
        if isinstance(action_space, Dict | Tuple):
            self.to_env = _nested(action_space, {True: 0, False: self.spaces.continuous})
        else:
            self.to_env = _leaf(action_space)

    def mask(self, obs: Any, info: Mapping[str, Any]) -> Array | None:
        """One flag per option, if the environment gives a mask."""
        given = obs[MASK] if self._mask_in_obs else info.get(MASK)
        return None if given is None else self.flags(given)

    def flags(self, mask: Any) -> Array:
        """From a flag per option, or from what `action_space.sample` takes as a mask."""
        try:
            flags = np.concatenate(_flags(self.action_space, mask))
            if len(flags) != self.spaces.options:
                raise ValueError(f"it has {len(flags)} flags")
        except (TypeError, ValueError, KeyError) as error:
            raise GamebotsError(
                f"The action mask does not fit {self.action_space}, which has {self.spaces.options} "
                f"options: {error}."
            ) from None
        return flags


def _leaves(space: gym.Space) -> list[gym.Space]:
    if isinstance(space, Dict | Tuple):
        parts = space.spaces.values() if isinstance(space, Dict) else space.spaces
        return [leaf for part in parts for leaf in _leaves(part)]
    if isinstance(space, Discrete | MultiDiscrete | MultiBinary) or (
        isinstance(space, Box) and space.is_bounded()
    ):
        return [space]
    raise GamebotsError(
        f"The action space {space} is not a Box with finite bounds, Discrete, MultiDiscrete, MultiBinary, or "
        "a Dict or Tuple of those. Wrap the environment so that it is."
    )


def _is_continuous(leaf: gym.Space) -> bool:
    return isinstance(leaf, Box) and np.issubdtype(leaf.dtype, np.floating)


def _choices(leaf: Any) -> list[int]:
    if isinstance(leaf, Discrete):
        return [int(leaf.n)]
    if isinstance(leaf, MultiDiscrete):
        return leaf.nvec.ravel().tolist()
    if isinstance(leaf, MultiBinary):
        return [2] * int(np.prod(leaf.shape))
    if _is_continuous(leaf):
        return []
    counts = (leaf.high.astype(float) - leaf.low + 1).ravel()
    if counts.sum() > MAX_OPTIONS:
        raise GamebotsError(f"The action space {leaf} has over {MAX_OPTIONS} options. Make it one of floats.")
    return counts.astype(int).tolist()


def _leaf(leaf: Any) -> ToEnv:
    kind, shape = leaf.dtype, leaf.shape
    if isinstance(leaf, Discrete):
        start = int(leaf.start)
        return lambda row: int(row[0]) + start
    if _is_continuous(leaf) or isinstance(leaf, MultiBinary):
        return lambda row: row.astype(kind).reshape(shape)
    first = leaf.start if isinstance(leaf, MultiDiscrete) else leaf.low
    return lambda row: (row.astype(np.int64).reshape(shape) + first).astype(kind)


def _nested(space: gym.Space, next_column: dict[bool, int]) -> ToEnv:
    """Our row has every continuous value before any choice, so each kind has its own next column."""
    if isinstance(space, Dict):
        named = {key: _nested(part, next_column) for key, part in space.items()}
        return lambda row: {key: part(row) for key, part in named.items()}
    if isinstance(space, Tuple):
        parts = [_nested(part, next_column) for part in space.spaces]
        return lambda row: tuple(part(row) for part in parts)
    start = next_column[_is_continuous(space)]
    stop = next_column[_is_continuous(space)] = start + int(np.prod(space.shape or ()))
    convert = _leaf(space)
    return lambda row: convert(row[start:stop])


def _flags(space: gym.Space, mask: Any) -> list[Array]:
    options = sum(count for leaf in _leaves(space) for count in _choices(leaf))
    if mask is None:
        return [np.ones(options, bool)]
    if isinstance(space, Dict) and isinstance(mask, Mapping):
        return [flags for key, part in space.items() for flags in _flags(part, mask.get(key))]
    if isinstance(space, Tuple) and isinstance(mask, tuple):
        return [flags for pair in zip(space.spaces, mask, strict=True) for flags in _flags(*pair)]
    values = _end_to_end(mask)
    if isinstance(space, MultiBinary) and 2 * len(values) == options:  # 0 or 1 forces that; 2 leaves it free
        return [np.stack([values != 1, values != 0], axis=1).ravel()]
    return [values != 0]


def _end_to_end(mask: Any) -> Array:
    if isinstance(mask, tuple | list):
        return np.concatenate([_end_to_end(part) for part in mask])
    return np.ravel(mask)
