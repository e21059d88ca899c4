"""A game of several seats as a PettingZoo environment. Importing this registers the installed ones."""

from typing import Any

import gymnasium as gym
import numpy as np
import pettingzoo

from gamebots.arrays import Floats
from gamebots.contests import make_contest
from gamebots.envs.single import env_id, game_for_env
from gamebots.envs.spaces import action_row, action_space, mask_info, observation_space
from gamebots.errors import GamebotsError
from gamebots.game import GOING, TERMINATED
from gamebots.registry import find_game, game_names

Infos = dict[str, dict[str, Any]]


class ContestEnv(pettingzoo.ParallelEnv):
    """An episode is a whole match, since PettingZoo lets no agent come back. Keywords are game options."""

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        if render_mode is not None:
            raise GamebotsError(f"render_mode is {render_mode!r}, but only `gamebots play {game}` draws.")
        info, chosen = game_for_env(game, options)
        self.contest = contest = make_contest(game, info, 1, chosen)
        self.metadata = {"name": env_id(game), "render_modes": []}
        self.render_mode = None
        self.possible_agents = [f"player_{seat}" for seat in range(contest.seats)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: observation_space(contest.spaces) for agent in self.possible_agents}
        self.action_spaces = {agent: action_space(contest.spaces) for agent in self.possible_agents}
        self._seeds = np.random.default_rng()

    def observation_space(self, agent: str) -> gym.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Floats], Infos]:
        if seed is not None:
            self._seeds = np.random.default_rng(seed)
        self.contest.reset([int(self._seeds.integers(2**31)) if seed is None else seed])
        self.agents = list(self.possible_agents)
        return self._by_agent(self.contest.frame.obs.copy()), self._infos()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        contest = self.contest
        if not self.agents:
            raise GamebotsError("No match is on. Call reset.")
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise GamebotsError(f"There is no action for {', '.join(missing)}. Give one for every agent.")
        contest.step(np.array([action_row(contest.spaces, actions[agent]) for agent in self.agents]))
        frame, over = contest.frame, bool(contest.over[0])
        if over:
            self.agents = []
        return (
            self._by_agent(frame.obs.copy()),
            self._by_agent(frame.reward.tolist()),
            self._by_agent((over & (frame.ending == TERMINATED)).tolist()),
            self._by_agent((over & (frame.ending != TERMINATED)).tolist()),
            self._infos(),
        )

    def _infos(self) -> Infos:
        contest = self.contest
        rows = zip(contest.frame.mask, contest.frame.ending, contest.points, contest.teams, strict=True)
        return self._by_agent(
            mask_info(contest.spaces, mask)
            | {"life_ended": bool(ending != GOING), "points": float(points), "team": team}
            for mask, ending, points, team in rows
        )

    def _by_agent(self, column: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, column, strict=True))


for _name in game_names():
    if find_game(_name).contest:
        pettingzoo.register("parallel", env_id(_name), ContestEnv, kwargs={"game": _name})
