"""Gymnasium environments as games."""

import weakref
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import msgspec

from gamebots.arrays import Floats
from gamebots.errors import GamebotsError
from gamebots.game import GOING, TERMINATED, TRUNCATED, Frame, GameInfo, GameOptions
from gamebots.gym_spaces import Translation


class GymOptions(GameOptions, frozen=True):
    kwargs: str = "{}"  # for the environment's constructor, as JSON

    @property
    def keywords(self) -> dict[str, Any]:
        try:
            return msgspec.json.decode(self.kwargs, type=dict)
        except msgspec.DecodeError as error:
            raise GamebotsError(f'kwargs must be a JSON object, such as {{"g": 3.7}}: {error}') from None


def gym_game(env_id: str) -> GameInfo:
    def make(matches: int, options: GymOptions) -> GymGame:
        try:
            envs = [gym.make(env_id, disable_env_checker=True, **options.keywords) for _ in range(matches)]
        except (gym.error.Error, ImportError, TypeError) as error:
            raise GamebotsError(f"Gymnasium cannot make {env_id!r}: {error}") from None
        return GymGame(envs)

    return GameInfo(summary=f"Gymnasium's {env_id}", make=make, options=GymOptions)


class GymGame:
    def __init__(self, envs: Sequence[gym.Env]) -> None:
        self.envs = envs
        for env in envs:  # it may hold a window, a connection or a process
            weakref.finalize(self, env.close)
        self._translation = translation = Translation(envs[0].observation_space, envs[0].action_space)
        self.spaces, self._flatten, self._to_env = translation.spaces, translation.flatten, translation.to_env
        self._has_choices = bool(self.spaces.choices)
        self._has_mask_method = envs[0].has_wrapper_attr("action_masks")
        self.frame = Frame.empty(self.spaces, len(envs))
        self.frame = self.frame._replace(score=self.frame.reward)
        self._ended = [False] * len(envs)

    def reset(self, seeds: Sequence[int]) -> None:
        for row, seed in enumerate(seeds):
            self._show(row, *self.envs[row].reset(seed=seed), 0.0, GOING)

    def step(self, actions: Floats) -> None:
        for row, env in enumerate(self.envs):
            if self._ended[row]:
                self._show(row, *env.reset(), 0.0, GOING)
            else:
                obs, reward, terminated, truncated, info = env.step(self._to_env(actions[row]))
                ending = TERMINATED if terminated else TRUNCATED if truncated else GOING
                self._show(row, obs, info, reward, ending)

    def _show(self, row: int, obs: Any, info: dict[str, Any], reward: Any, ending: int) -> None:
        frame = self.frame
        frame.obs[row] = self._flatten(obs) if self._flatten else obs
        frame.reward[row] = reward
        frame.ending[row] = ending
        self._ended[row] = ending != GOING
        if self._has_choices:
            flags = self._translation.mask(obs, info)
            if flags is None and self._has_mask_method:
                flags = self._translation.flags(self.envs[row].get_wrapper_attr("action_masks")())
            frame.mask[row] = 1 if flags is None else flags
