"""Gymnasium environments as games."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete

from gamebots.arrays import Floats
from gamebots.errors import GamebotsError
from gamebots.game import GOING, TERMINATED, TRUNCATED, Frame, GameInfo
from gamebots.spaces import Spaces, finite_or_none


def gym_game(env_id: str) -> GameInfo:
    def make(matches: int, options: Any) -> GymGame:
        try:
            return GymGame([gym.make(env_id, disable_env_checker=True) for _ in range(matches)])
        except (gym.error.Error, ImportError) as error:
            raise GamebotsError(f"Gymnasium cannot make {env_id!r}: {error}") from None

    return GameInfo(summary=f"Gymnasium's {env_id}", make=make)


class GymGame:
    def __init__(self, envs: Sequence[gym.Env]) -> None:
        self.envs = envs
        seen = envs[0].observation_space
        flat = gym.spaces.flatten_space(seen)
        if not isinstance(flat, Box):
            raise GamebotsError(f"The observation space {seen} has no fixed length, which a bot needs.")
        self._flatten = None if flat == seen else lambda obs: gym.spaces.flatten(seen, obs)
        actions, self._to_env = _actions(envs[0].action_space)
        self.spaces = Spaces(
            size=flat.shape[0],
            observation_low=finite_or_none(flat.low),
            observation_high=finite_or_none(flat.high),
            **actions,
        )
        self.frame = Frame.empty(self.spaces, len(envs))
        self.frame = self.frame._replace(score=self.frame.reward)
        self._ended = [False] * len(envs)

    def reset(self, seeds: Sequence[int]) -> None:
        for row, seed in enumerate(seeds):
            self._show(row, self.envs[row].reset(seed=seed)[0], 0.0, GOING)

    def step(self, actions: Floats) -> None:
        for row, env in enumerate(self.envs):
            if self._ended[row]:
                self._show(row, env.reset()[0], 0.0, GOING)
            else:
                obs, reward, terminated, truncated, _ = env.step(self._to_env(actions[row]))
                self._show(row, obs, reward, TERMINATED if terminated else TRUNCATED if truncated else GOING)

    def _show(self, row: int, obs: Any, reward: Any, ending: int) -> None:
        frame = self.frame
        frame.obs[row] = self._flatten(obs) if self._flatten else obs
        frame.reward[row] = reward
        frame.ending[row] = ending
        self._ended[row] = ending != GOING


def _actions(space: gym.Space) -> tuple[dict[str, Any], Callable[[Floats], Any]]:
    """The action fields of `Spaces`, and the function that turns our action row into the environment's."""
    if isinstance(space, Box) and space.is_bounded() and np.issubdtype(space.dtype, np.floating):
        bounds = {"low": tuple(space.low.ravel().tolist()), "high": tuple(space.high.ravel().tolist())}
        return bounds, lambda row: row.astype(space.dtype).reshape(space.shape)
    if isinstance(space, Discrete):
        return {"choices": (int(space.n),)}, lambda row: int(row[0]) + int(space.start)
    if isinstance(space, MultiDiscrete):
        choices = tuple(space.nvec.ravel().tolist())
        return {"choices": choices}, lambda row: row.astype(space.dtype).reshape(space.shape) + space.start
    if isinstance(space, MultiBinary):
        choices = (2,) * int(np.prod(space.shape))
        return {"choices": choices}, lambda row: row.astype(space.dtype).reshape(space.shape)
    raise GamebotsError(
        f"The action space {space} is not a Box of floats with finite bounds, Discrete, MultiDiscrete or "
        "MultiBinary. Wrap the environment so that it is."
    )
