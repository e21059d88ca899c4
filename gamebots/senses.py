"""Helpers for what real games have: changing crowds, teams, and rewards that outlive an agent."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gamebots.arrays import Floats
from gamebots.client.bot import AgentId, Bot
from gamebots.errors import GamebotsError


class Nearest:
    """Any number of things as `k` slots, nearest first. A slot is 1 and a thing's features, or all 0."""

    def __init__(self, name: str, k: int, features: Sequence[str]) -> None:
        if k < 1 or isinstance(features, str) or not features:
            raise GamebotsError(f"Nearest needs k of 1 or more and a list of names, not {k}, {features!r}.")
        self.k, self.features = k, tuple(features)
        self.names = [f"{name}{slot + 1}_{part}" for slot in range(k) for part in ("present", *features)]

    def __call__(self, things: ArrayLike, distances: ArrayLike) -> Floats:
        """A number for each of `names`, from a row of features and a distance for each thing."""
        width = len(self.features)
        try:
            rows, gaps = np.asarray(things, np.float32), np.asarray(distances, np.float64)
            if gaps.ndim != 1 or (rows.shape != (len(gaps), width) and (rows.size or gaps.size)):
                raise ValueError(f"things has shape {rows.shape} and distances {gaps.shape}")
        except (TypeError, ValueError) as error:
            raise GamebotsError(f"Give each thing a row of {width} numbers and a distance: {error}") from None
        chosen = rows.reshape(-1, width)[np.argsort(gaps, kind="stable")[: self.k]]
        slots = np.zeros((self.k, 1 + width), np.float32)
        slots[: len(chosen), 0], slots[: len(chosen), 1:] = 1, chosen
        return slots.ravel()


def team_rewards(rewards: ArrayLike, teams: Sequence[Hashable] | None = None, spirit: float = 0.5) -> Floats:
    """Each agent's reward, moved towards its team's mean: not at all with `spirit` 0, and fully with 1."""
    own = np.asarray(rewards, np.float64)
    if not 0 <= spirit <= 1:
        raise GamebotsError(f"spirit is {spirit}; give 0 to 1.")
    if own.ndim != 1 or (teams is not None and len(teams) != len(own)):
        raise GamebotsError("Give one reward, and one team, for each agent.")
    numbers: dict[Hashable, int] = {}
    labels = [None] * len(own) if teams is None else teams
    team = np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)
    means = np.bincount(team, own) / np.bincount(team)
    return ((1 - spirit) * own + spirit * means[team]).astype(np.float32)


@dataclass
class _Grave:
    obs: Floats
    reward: float
    frames_left: int


class Afterlife:
    """Keeps back the last row of a dead agent for some frames, so that late rewards still count for it."""

    def __init__(self, bot: Bot, frames: int) -> None:
        if frames < 1:
            raise GamebotsError(f"frames is {frames}; give 1 or more.")
        self._bot, self._frames = bot, frames
        self._graves: dict[AgentId, _Grave] = {}

    def __contains__(self, agent: AgentId) -> bool:
        return agent in self._graves

    def bury(self, agent: AgentId, obs: ArrayLike, reward: float = 0.0) -> None:
        """In place of the agent's row with `terminated`. Whoever respawns meanwhile needs a new id."""
        row, size = np.array(obs, np.float32), self._bot.spaces.size
        if agent in self:
            raise GamebotsError(f"Agent {agent!r} is buried already. Give each life an id of its own.")
        if row.shape != (size,):
            raise GamebotsError(f"obs has shape {row.shape}; give {size} numbers.")
        self._graves[agent] = _Grave(row, float(reward), self._frames)

    def credit(self, agent: AgentId, reward: float) -> bool:
        """False if the agent is alive, or has been dead for too long."""
        if agent in self:
            self._graves[agent].reward += reward
        return agent in self

    def tick(self) -> None:
        """Call once a frame."""
        for grave in self._graves.values():
            grave.frames_left -= 1
        self._end([agent for agent, grave in self._graves.items() if grave.frames_left <= 0])

    def flush(self) -> None:
        """End every wait now, as when a round is over."""
        self._end(list(self._graves))

    def _end(self, ids: list[AgentId]) -> None:
        if graves := [self._graves.pop(agent) for agent in ids]:
            obs, rewards = [grave.obs for grave in graves], [grave.reward for grave in graves]
            self._bot.act_batch(ids, obs, rewards, terminated=[True] * len(ids))
