"""A bot as a game's frame loop sees it."""

import atexit
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gamebots.arrays import Array, Floats
from gamebots.client.link import Link, Message
from gamebots.errors import GamebotsError
from gamebots.protocol import FORGET_SECONDS
from gamebots.spaces import Spaces

AgentId = int | str
_WIRE = np.dtype("<f4")
_ONLY_AGENT = [0]


class _Life:
    """An agent since its last decision. Actions are kept as they travel, in bytes."""

    __slots__ = ("action", "applied", "human", "reward", "seen")

    def __init__(self, action: bytes) -> None:
        self.action = action
        self.applied: list[bytes] = []  # frame by frame
        self.human = 0
        self.reward = 0.0
        self.seen = 0.0


class Bot:
    """Made by `gamebots.connect`. Use it from one thread at a time."""

    def __init__(self, link: Link, spaces: Spaces, every: int, deadline: float | None) -> None:
        self.spaces = spaces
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
    def lockstep(self) -> bool:
        """If so, nobody is watching: skip drawing and sleeping."""
        return self._deadline is None

    def act(
        self,
        obs: ArrayLike,
        reward: float = 0.0,
        terminated: bool = False,
        truncated: bool = False,
        mask: ArrayLike | None = None,
        applied: ArrayLike | None = None,
        human: bool = False,
    ) -> Floats:
        """The action for this frame: the continuous values, then one index per choice.

        `reward`, `applied` and `human` describe the time since the last call. Give `applied` only if
        something other than the returned action drove the agent. After an ending, the next call starts a
        new life.
        """
        flags = [[flag] if flag else None for flag in (terminated, truncated, human)]
        rows = [None if row is None else [row] for row in (obs, mask, applied)]
        return self.act_batch(_ONLY_AGENT, rows[0], [reward], flags[0], flags[1], rows[1], rows[2], flags[2])[
            0
        ]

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
        self._decide(columns, deciding, now)

        actions = np.frombuffer(bytearray().join([life.action for life in lives]), _WIRE)
        actions = actions.reshape(count, spaces.action_size)
        if mask is not None:
            self._obey(mask, actions, lives)
        if now - self._tidied > FORGET_SECONDS:
            self._lives = {agent: life for agent, life in self._lives.items() if life.seen > self._tidied}
            self._tidied = now
        return actions

    def result(self, result: float) -> None:
        """Say how a match ended for this side: 1 for a win, 0.5 for a draw, 0 for a loss."""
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
        for life in lives:
            life.reward, life.human, life.applied = 0.0, 0, []
        return columns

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
