"""PettingZoo's two kinds of environment, parallel and turn by turn, behind one interface."""

import weakref
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np

from gamebots.game import GOING, TERMINATED, TRUNCATED

Agent = Hashable


class Table(ABC):
    """One environment. `due` has the agents that must act now, and is empty once the episode is over."""

    def __init__(self, env: Any) -> None:
        self.env = env
        weakref.finalize(self, env.close)
        self.due: list[Agent] = []
        self.views: dict[Agent, tuple[Any, dict[str, Any]]] = {}  # the latest observation and info
        self.rewards: dict[Agent, float] = defaultdict(float)  # since the caller last took them
        self.endings: dict[Agent, int] = {}

    def start(self, seed: int | None = None) -> None:
        """Without a seed, the episode follows from the last one."""
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.views.clear()
        self.rewards.clear()
        self.endings.clear()
        self._reset(int(self.rng.integers(2**31)) if seed is None else seed)

    @abstractmethod
    def _reset(self, seed: int) -> None: ...

    @abstractmethod
    def play(self, actions: dict[Agent, Any]) -> None:
        """Take an action for each agent that is due."""

    def _note(
        self, agent: Agent, obs: Any, info: Any, reward: Any, terminated: bool, truncated: bool
    ) -> None:
        self.views[agent] = obs, info
        self.rewards[agent] += float(reward)
        self.endings[agent] = TERMINATED if terminated else TRUNCATED if truncated else GOING


class ParallelTable(Table):
    def _reset(self, seed: int) -> None:
        obs, infos = self.env.reset(seed=seed)
        self.due = list(self.env.agents)
        for agent in self.due:
            self._note(agent, obs[agent], infos.get(agent, {}), 0.0, False, False)

    def play(self, actions: dict[Agent, Any]) -> None:
        obs, rewards, dead, cut, infos = self.env.step(actions)
        self.due = list(self.env.agents)
        for agent in dict.fromkeys([*actions, *self.due]):
            ended = dead.get(agent, False), cut.get(agent, False)
            self._note(agent, obs[agent], infos.get(agent, {}), rewards.get(agent, 0.0), *ended)


class TurnTable(Table):
    def _reset(self, seed: int) -> None:
        self.env.reset(seed=seed)
        self._find_next()

    def play(self, actions: dict[Agent, Any]) -> None:
        self.env.step(actions[self.due[0]])
        self._find_next()

    def _find_next(self) -> None:
        """An agent whose life has ended gets one last turn, in which it does nothing."""
        self.due = []
        while self.env.agents and not self.due:
            agent = self.env.agent_selection
            obs, reward, terminated, truncated, info = self.env.last()
            self._note(agent, obs, info, reward, terminated, truncated)
            if terminated or truncated:
                self.env.step(None)
            else:
                self.due = [agent]
