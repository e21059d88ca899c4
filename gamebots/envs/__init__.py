"""Importing this registers every installed game with Gymnasium, as `gamebots/NAME-v0`."""

import gymnasium as gym

from gamebots.envs.single import GameEnv, env_id
from gamebots.registry import game_names

__all__ = ["GameEnv"]

for _name in game_names():
    gym.register(env_id(_name), "gamebots.envs:GameEnv", kwargs={"game": _name})
gym.register(env_id("attached"), "gamebots_server.attached:AttachedEnv", nondeterministic=True)
