"""PettingZoo environments as games."""

import importlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pettingzoo
from msgspec.structs import replace
from pettingzoo.env_registry.exceptions import PettingZooRegistryError

from gamebots.arrays import Array, Bytes, Floats, Ints
from gamebots.errors import GamebotsError, unknown
from gamebots.game import GOING, OUTSIDE, TERMINATED, TRUNCATED, Frame, GameInfo
from gamebots.gym_game import GymOptions
from gamebots.gym_spaces import Translation
from gamebots.spaces import Spaces
from gamebots.zoo_tables import Agent, ParallelTable, Table, TurnTable

_MOST_FALSE_STARTS = 1000


class ZooOptions(GymOptions, frozen=True):
    agents: str = ""  # whom a lone bot plays: the first, "all", or names with commas between


def zoo_game(name: str) -> GameInfo:
    def tables(matches: int, options: ZooOptions) -> list[Table]:
        try:
            envs = [_make(name, options.keywords) for _ in range(matches)]
        except (PettingZooRegistryError, ImportError, TypeError, ValueError) as error:
            raise GamebotsError(f"PettingZoo cannot make {name!r}: {error}") from None
        return [
            (ParallelTable if isinstance(env, pettingzoo.ParallelEnv) else TurnTable)(env) for env in envs
        ]

    return GameInfo(
        summary=f"PettingZoo's {name}",
        make=lambda matches, options: ZooGame(tables(matches, options), options.agents),
        contest=lambda matches, options: ZooContest(tables(matches, options)),
        options=ZooOptions,
    )


def _make(name: str, keywords: dict[str, Any]) -> Any:
    """`name` is in PettingZoo's registry, or is a module with `parallel_env` or `env`."""
    if "/" in name or "-" in name:
        try:
            pettingzoo.spec("parallel", name)
        except PettingZooRegistryError:
            return pettingzoo.make("aec", name, **keywords)
        return pettingzoo.make("parallel", name, **keywords)
    module = importlib.import_module(name)
    maker = getattr(module, "parallel_env", None) or getattr(module, "env", None)
    if not callable(maker):
        raise TypeError("the module has no function parallel_env or env")
    return maker(**keywords)


class _Seat:
    """An agent's spaces, with one more input: whether its next action will count."""

    def __init__(self, env: Any, agent: Agent) -> None:
        self.agent = agent
        self._translation = Translation(env.observation_space(agent), env.action_space(agent))
        own = self._translation.spaces
        self.to_env = self._translation.to_env
        self.spaces = replace(
            own,
            size=own.size + 1,
            observation_low=(*own.observation_low, 0.0),
            observation_high=(*own.observation_high, 1.0),
        )
        self._firsts = np.cumsum([0, *own.choices])

    def obs(self, table: Table) -> Array:
        row, flatten = np.zeros(self.spaces.size, np.float32), self._translation.flatten
        if self.agent in table.views:
            obs = table.views[self.agent][0]
            row[:-1], row[-1] = flatten(obs) if flatten else obs, self.agent in table.due
        return row

    def mask(self, table: Table) -> Array:
        """An agent that is not due has nothing to choose from."""
        flags = np.zeros(self.spaces.options, bool)
        if self.agent not in table.due:
            flags[self._firsts[:-1]] = True
        elif len(flags):
            given = self._translation.mask(*table.views[self.agent])
            flags[:] = True if given is None else given
        return flags

    def random_action(self, table: Table) -> Any:
        values = table.rng.uniform(self.spaces.low, self.spaces.high)
        drawn = np.split(table.rng.random(self.spaces.options) + self.mask(table), self._firsts[1:])[:-1]
        return self.to_env(np.array([*values, *map(np.argmax, drawn)], np.float32))


def _seats(env: Any) -> dict[Agent, _Seat]:
    if not getattr(env, "possible_agents", None):
        raise GamebotsError("The environment has no possible_agents, so its agents cannot be given seats.")
    return {agent: _Seat(env, agent) for agent in env.possible_agents}


def _play_on(table: Table, seats: Mapping[Agent, _Seat], chosen: Mapping[Agent, Any]) -> None:
    """Play the chosen actions, and random ones for the rest, until one of the chosen is due or all end."""

    def has_lost_interest() -> bool:
        return bool(chosen) and all(table.endings.get(agent) for agent in chosen)

    while table.due:
        table.play({a: chosen[a] if a in chosen else seats[a].random_action(table) for a in table.due})
        if has_lost_interest() or any(agent in chosen for agent in table.due):
            return


class ZooGame:
    """One bot plays some agents as one body, with their rows end to end. The others play at random."""

    def __init__(self, tables: Sequence[Table], agents: str) -> None:
        self.tables, self._seats = tables, _seats(tables[0].env)
        self._ours = _named(list(self._seats.values()), agents)
        parts = [seat.spaces for seat in self._ours]
        joined: dict[str, Any] = {
            field: sum((getattr(part, field) for part in parts), ())
            for field in ("low", "high", "choices", "observation_low", "observation_high")
        }
        self.spaces = Spaces(size=sum(part.size for part in parts), **joined)
        numbers = range(len(parts))
        owners = np.r_[
            np.repeat(numbers, [part.continuous for part in parts]),
            np.repeat(numbers, [len(part.choices) for part in parts]),
        ]
        self._columns = [np.flatnonzero(owners == number) for number in numbers]
        frame = Frame.empty(self.spaces, len(tables))
        self.frame = frame._replace(score=frame.reward)

    def reset(self, seeds: Sequence[int]) -> None:
        for row, seed in enumerate(seeds):
            self._start(row, seed)

    def step(self, actions: Floats) -> None:
        for row, table in enumerate(self.tables):
            if self.frame.ending[row]:
                self._start(row, None)
            else:
                pairs = zip(self._ours, self._columns, strict=True)
                _play_on(table, self._seats, {s.agent: s.to_env(actions[row, own]) for s, own in pairs})
                self._show(row)

    def _start(self, row: int, seed: int | None) -> None:
        table, ours = self.tables[row], {seat.agent: None for seat in self._ours}
        for attempt in range(_MOST_FALSE_STARTS):  # an episode may end before our first turn
            table.start(None if attempt else seed)
            if ours.keys().isdisjoint(table.due):
                _play_on(table, self._seats, ours)
            if not ours.keys().isdisjoint(table.due):
                table.rewards.clear()
                return self._show(row)
        raise GamebotsError(f"{list(ours)} got no turn in {_MOST_FALSE_STARTS} episodes. Name other agents.")

    def _show(self, row: int) -> None:
        table, frame, ours = self.tables[row], self.frame, self._ours
        frame.obs[row] = np.concatenate([seat.obs(table) for seat in ours])
        frame.mask[row] = np.concatenate([seat.mask(table) for seat in ours])
        frame.reward[row] = sum(table.rewards.pop(seat.agent, 0.0) for seat in ours) / len(ours)
        endings = [table.endings.get(seat.agent) for seat in ours]
        if any(seat.agent in table.due for seat in ours):
            frame.ending[row] = GOING
        else:
            frame.ending[row] = TRUNCATED if TRUNCATED in endings else TERMINATED


def _named(seats: list[_Seat], agents: str) -> list[_Seat]:
    by_name = {str(seat.agent): seat for seat in seats}
    names = dict.fromkeys(name.strip() for name in agents.split(",") if name.strip())
    if list(names) == ["all"]:
        return seats
    for name in names:
        if name not in by_name:
            raise GamebotsError(unknown("agent", name, [*by_name, "all"]))
    return [by_name[name] for name in names] or seats[:1]


class ZooContest:
    """Every agent is a seat. Its points are its rewards. `red_0` and `red_1` are a team against `blue_0`."""

    levels: Sequence[str] = ("random",)
    tally_names: Sequence[str] = ("reward",)

    def __init__(self, tables: Sequence[Table]) -> None:
        self.tables, self._seats = tables, _seats(tables[0].env)
        first, *others = self._seats.values()
        self.spaces, self.seats = first.spaces, len(self._seats)
        for seat in others:
            if differences := self.spaces.differences(seat.spaces):
                raise GamebotsError(
                    f"One bot cannot play both {first.agent} and {seat.agent}: {'; '.join(differences)}. "
                    "Use train, with --with agents=NAMES."
                )
        kinds = [str(agent).rstrip("0123456789") for agent in self._seats]
        known = list(dict.fromkeys(kinds))
        self.teams: Sequence[int] = tuple(map(known.index, kinds) if known[1:] else range(self.seats))
        rows = len(tables) * self.seats
        frame = Frame.empty(self.spaces, rows)
        self.frame = frame._replace(score=frame.reward)
        self.scripts: Ints = np.full(rows, OUTSIDE, np.int64)
        self.over: Bytes = np.zeros(len(tables), np.uint8)
        self.points: Floats = np.zeros(rows, np.float32)
        self.tallies: Floats = self.points[:, None]
        self.places: Floats = np.full((rows, 2), 0.5, np.float32)  # PettingZoo tells of no places or shots
        self.shots: Bytes = np.zeros(rows, np.uint8)

    def reset(self, seeds: Sequence[int]) -> None:
        for match, seed in enumerate(seeds):
            self._start(match, seed)

    def step(self, actions: Floats) -> None:
        for match, table in enumerate(self.tables):
            if self.over[match]:
                self._start(match, None)
                continue
            table.play(
                {
                    agent: seat.to_env(actions[row])
                    if self.scripts[row] == OUTSIDE
                    else seat.random_action(table)
                    for row, (agent, seat) in enumerate(self._seats.items(), match * self.seats)
                    if agent in table.due
                }
            )
            self._show(match)

    def _start(self, match: int, seed: int | None) -> None:
        self.tables[match].start(seed)
        self.points[match * self.seats : (match + 1) * self.seats] = 0
        self._show(match)

    def _show(self, match: int) -> None:
        table, frame = self.tables[match], self.frame
        self.over[match] = over = not table.due
        for row, (agent, seat) in enumerate(self._seats.items(), match * self.seats):
            frame.obs[row], frame.mask[row] = seat.obs(table), seat.mask(table)
            frame.reward[row] = table.rewards.pop(agent, 0.0)
            frame.ending[row] = table.endings.get(agent) or (TRUNCATED if over else GOING)
            self.points[row] += frame.reward[row]
