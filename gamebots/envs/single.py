"""A game as a Gymnasium environment."""

from typing import Any

import gymnasium as gym

from gamebots.arrays import Array, Floats
from gamebots.envs.spaces import action_row, action_space, mask_info, observation_space
from gamebots.game import GOING, TERMINATED, TRUNCATED, GameInfo
from gamebots.registry import find_game, read_options


def env_id(game: str) -> str:
    return f"gamebots/{game}-v0"


def game_for_env(game: str, options: dict[str, Any]) -> tuple[GameInfo, Any]:
    info = find_game(game)
    return info, read_options(options, info.options, f"option of {game}")


class GameEnv(gym.Env):
    """An episode is one life, as in `gamebots eval`. Keywords are the game's options.

    It draws nothing. Libraries ask for a `render_mode` unbidden, and Gymnasium itself warns of that.
    """

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        info, chosen = game_for_env(game, options)
        self.game = info.make(1, chosen)
        self.observation_space = observation_space(self.game.spaces)
        self.action_space = action_space(self.game.spaces)
        self._action: Floats | None = None  # the latest, since the match began

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        """After an ending, and with no seed, the same match goes on with its next life."""
        super().reset(seed=seed)
        game = self.game
        if seed is None and self._action is not None and game.frame.ending[0] != GOING:
            while game.frame.ending[0] != GOING:
                game.step(self._action)
        else:
            game.reset([int(self.np_random.integers(2**31)) if seed is None else seed])
        return game.frame.obs[0].copy(), mask_info(game.spaces, game.frame.mask[0])

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        game = self.game
        self._action = action_row(game.spaces, action)[None]
        game.step(self._action)
        frame, ending = game.frame, int(game.frame.ending[0])
        info = mask_info(game.spaces, frame.mask[0]) | {"score": float(frame.score[0])}
        return frame.obs[0].copy(), float(frame.reward[0]), ending == TERMINATED, ending == TRUNCATED, info

    def action_masks(self) -> Array:
        """One flag per option, as masked learners of other libraries ask for it."""
        return self.game.frame.mask[0] != 0
