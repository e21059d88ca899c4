"""A bot as a game's frame loop sees it."""

import atexit
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gamebots.arrays import Array, Floats
from gamebots.client.connection import Message
from gamebots.client.link import Link
from gamebots.errors import GamebotsError, unknown
from gamebots.horizon import decisions_in
from gamebots.protocol import FORGET_SECONDS
from gamebots.spaces import Spaces

AgentId = int | str
_WIRE = np.dtype("<f4")
_ONLY_AGENT = [0]


class _Life:
    """An agent since its last decision. Actions are kept as they travel, in bytes."""

    __slots__ = ("action", "applied", "dt", "human", "parts", "reward", "seen", "value")

    def __init__(self, action: bytes) -> None:
        self.action = action
        self.applied: list[bytes] = []  # frame by frame
        self.human = 0
        self.reward = 0.0
        self.parts: Floats | None = None
        self.dt: float | None = None
        self.value: float | None = None
        self.seen = 0.0


class Bot:
    """Made by `gamebots.connect`. Use it from one thread at a time."""

    def __init__(self, link: Link, spaces: Spaces, every: int, deadline: float | None) -> None:
        self.spaces = spaces
        self.asks_values = False  # whether `value` is wanted
        self._link, self._every, self._deadline = link, every, deadline
        self._lives: dict[AgentId, _Life] = {}
        self._idle = (
            np.append(np.clip(0, *spaces.bounds), np.zeros(len(spaces.choices))).astype(_WIRE).tobytes()
        )
        self._tidied = time.monotonic()
        atexit.register(self.close)

    @property
    def connected(self) -> bool:
        return self._link.connected

    @property
    def steps(self) -> int:
        """How many steps the bot has ever been given to learn from."""
        return self._link.steps

    @property
    def skill(self) -> float:
        """As of the last answer. Set it, from the next decision on, to a number from 0 to 1 or to "auto"."""
        return self._link.skill

    @skill.setter
    def skill(self, skill: float | str) -> None:
        self._link.ask_for_skill(check_skill(skill))

    @property
    def lockstep(self) -> bool:
        """If so, nobody is watching: skip drawing and sleeping."""
        return self._deadline is None

    def act(
        self,
        obs: ArrayLike,
        reward: float | dict[str, float] = 0.0,
        terminated: bool = False,
        truncated: bool = False,
        mask: ArrayLike | None = None,
        applied: ArrayLike | None = None,
        human: bool = False,
        parts: dict[str, float] | ArrayLike | None = None,
        dt: float | None = None,
    ) -> Floats:
        """The action for this frame: the continuous values, then one index per choice.

        `reward`, `applied`, `human`, `parts` and `dt` describe the time since the last call. Give `applied`
        only if something other than the returned action drove the agent. `parts` are shares of the reward;
        a reward that is a dict gives both. After an ending, the next call starts a new life.
        """
        dead, cut, humans = [[flag] if flag else None for flag in (terminated, truncated, human)]
        seen, masks, driven, shares, times = [
            None if row is None else [row] for row in (obs, mask, applied, parts, dt)
        ]
        return self.act_batch(_ONLY_AGENT, seen, [reward], dead, cut, masks, driven, humans, shares, times)[0]

    def act_batch(
        self,
        ids: Sequence[AgentId],
        obs: Any,
        reward: Any = None,
        terminated: Any = None,
        truncated: Any = None,
        mask: Any = None,
        applied: Any = None,
        human: Any = None,
        parts: Any = None,
        dt: Any = None,
    ) -> Floats:
        """`act` for many agents, with a row for each id in every argument. Agents may come and go."""
        spaces, count, now = self.spaces, len(ids), time.monotonic()
        ids = _column("ids", ids, count, None)
        if len(set(ids)) != count:
            raise GamebotsError(
                f"ids repeats {Counter(ids).most_common(1)[0][0]!r}; give each agent its own."
            )
        obs = _table("obs", obs, count, spaces.size)
        rewards = _column("reward", reward, count, 0.0)
        if not isinstance(reward, np.ndarray) and any(isinstance(named, dict) for named in rewards):
            parts = [named if isinstance(named, dict) else {} for named in rewards]
            rewards = [sum(named.values()) if isinstance(named, dict) else named for named in rewards]
        shares = None if parts is None else self._shares(parts, count)
        times = None if dt is None else _column("dt", dt, count, 0.0)
        dead = _column("terminated", terminated, count, False)
        cut = _column("truncated", truncated, count, False)
        humans = _column("human", human, count, False)
        mask = None if mask is None else _table("mask", mask, count, spaces.options) != 0
        driven = None if applied is None else _table("applied", applied, count, spaces.action_size)

        lives, due = [], []
        for row, agent in enumerate(ids):
            life = self._lives.get(agent)
            ended = dead[row] or cut[row]
            if life is None:
                life = self._lives[agent] = _Life(self._idle)
                due.append(row)
            else:
                life.reward += float(rewards[row])
                life.human += bool(humans[row])
                if shares is not None:
                    life.parts = shares[row] + (0 if life.parts is None else life.parts)
                if times is not None:
                    life.dt = float(times[row]) + (life.dt or 0.0)
                life.applied.append(life.action if driven is None else driven[row].tobytes())
                if ended or len(life.applied) >= self._every:
                    due.append(row)
            if ended:
                del self._lives[agent]
            life.seen = now
            lives.append(life)

        columns: Message = {}
        deciding = lives if len(due) == count else [lives[row] for row in due]
        if due:
            columns = self._close_steps(deciding)
            columns["ids"] = [ids[row] for row in due]
            columns["obs"] = (obs if len(due) == count else obs[due]).tobytes()
            for name, flags in (("terminated", dead), ("truncated", cut)):
                if any(flags):
                    columns[name] = [bool(flags[row]) for row in due]
            if mask is not None:
                columns["mask"] = mask[due].tolist()
            if self.asks_values:
                columns["values"] = True
        self._decide(columns, deciding, now)

        joined = bytearray().join([life.action for life in lives])
        actions = np.frombuffer(joined, _WIRE).reshape(count, spaces.action_size)
        if mask is not None:
            self._obey(mask, actions, lives)
        if now - self._tidied > FORGET_SECONDS:
            self._lives = {agent: life for agent, life in self._lives.items() if life.seen > self._tidied}
            self._tidied = now
        return actions

    def value(self, agent: AgentId = 0) -> float | None:
        """The return that the bot expects for an agent, once `asks_values` is set. None if it cannot tell."""
        return self._lives[agent].value if agent in self._lives else None

    def result(self, result: float) -> None:
        """Say how a point or a match ended for this side: 1 for a win, 0.5 for a draw, 0 for a loss."""
        if result not in (0, 0.5, 1):
            raise GamebotsError(f"result is {result!r}; give 1 for a win, 0.5 for a draw or 0 for a loss.")
        self._link.send_result(float(result))
        while self.lockstep and self._link.awaiting:  # so that the next match starts with its own opponent
            self._link.receive(0.1)

    def close(self) -> None:
        """Leave, once the bot has been saved. This happens at exit too."""
        atexit.unregister(self.close)
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _close_steps(self, lives: list[_Life]) -> Message:
        """The columns that describe the time since these agents last decided."""
        columns: Message = {
            "reward": [life.reward for life in lives],
            "applied": b"".join([self._blend(life.applied or [life.action]) for life in lives]),
        }
        humans = [2 * life.human > len(life.applied) for life in lives]
        if any(humans):
            columns["human"] = humans
        if self.spaces.parts:
            nothing = bytes(4 * len(self.spaces.parts))
            columns["parts"] = b"".join(
                [nothing if life.parts is None else life.parts.tobytes() for life in lives]
            )
        if any(life.dt is not None for life in lives):
            usual = 1 / decisions_in(1.0, self.spaces)
            columns["dt"] = [usual if life.dt is None else life.dt for life in lives]
        for life in lives:
            life.reward, life.human, life.applied, life.parts, life.dt = 0.0, 0, [], None, None
        return columns

    def _shares(self, parts: Any, count: int) -> Floats:
        """From rows, or from maps of names to amounts."""
        names = self.spaces.parts
        if not isinstance(parts, np.ndarray):
            for row in parts:
                if isinstance(row, dict) and (strangers := row.keys() - names):
                    problem = unknown("reward part", str(strangers.pop()), names)
                    raise GamebotsError(f"{problem} Name every part in connect(parts=[...]).")
            parts = [
                [row.get(name, 0.0) for name in names] if isinstance(row, dict) else row for row in parts
            ]
        return _table("parts", parts, count, len(names))

    def _blend(self, frames: list[bytes]) -> bytes:
        """The mean of the continuous values, and the longest-held choices."""
        if frames.count(frames[0]) == len(frames):
            return frames[0]
        table = np.frombuffer(b"".join(frames), _WIRE).reshape(len(frames), -1)
        blend = table.mean(axis=0, dtype=np.float64)
        for i in range(self.spaces.continuous, len(blend)):
            blend[i] = Counter(table[:, i].tolist()).most_common(1)[0][0]
        return blend.astype(_WIRE).tobytes()

    def _decide(self, columns: Message, lives: list[_Life], started: float) -> None:
        link = self._link
        if self._deadline is None:
            replies = [(lives, link.exchange(columns, lives))] if columns else []
        else:
            waits = columns and link.send_state(columns, lives) and link.connected
            replies = link.receive(started + self._deadline - time.monotonic() if waits else 0.0)
        width = len(self._idle)
        for answered, reply in replies:
            actions = reply["actions"]
            for row, life in enumerate(answered):
                life.action = actions[row * width : (row + 1) * width]
            if "values" in reply:
                for life, value in zip(answered, reply["values"], strict=True):
                    life.value = value
            for fault in reply.get("faults", ()):
                link.warn_once(fault["message"], f"agent {fault['id']!r}: {fault['message']}.")

    def _obey(self, mask: Array, actions: Floats, lives: list[_Life]) -> None:
        """A held choice may have become forbidden since it was made."""
        first = 0
        for column, count in enumerate(self.spaces.choices, self.spaces.continuous):
            allowed = mask[:, first : first + count]
            for row in np.flatnonzero(~allowed[np.arange(len(mask)), actions[:, column].astype(int)]):
                actions[row, column] = allowed[row].argmax()
                lives[row].action = actions[row].tobytes()
            first += count


def check_skill(skill: float | str) -> float | str:
    if skill == "auto":
        return skill
    if isinstance(skill, str) or not 0 <= skill <= 1:
        raise GamebotsError(f'skill is {skill!r}; give a number from 0 to 1, or "auto".')
    return float(skill)


def _column(name: str, values: Any, count: int, absent: Any) -> list[Any]:
    if values is None:
        return [absent] * count
    column = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if len(column) != count:
        raise GamebotsError(f"{name} has {len(column)} entries for {count} ids; give one each.")
    return column


def _table(name: str, rows: Any, count: int, width: int) -> Floats:
    try:
        table = np.asarray(rows, _WIRE) if count else np.zeros((0, width), _WIRE)
    except (TypeError, ValueError) as error:
        raise GamebotsError(f"{name} must be {width} numbers for each agent ({error}).") from None
    if table.shape != (count, width):
        raise GamebotsError(f"{name} has shape {table.shape}; give {count} row(s) of {width} numbers.")
    return table
