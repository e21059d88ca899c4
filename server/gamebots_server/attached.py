"""An outside game, in any language, as a Gymnasium environment."""

import math
import time
import warnings
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gamebots.arrays import Array, Floats
from gamebots.client.local_server import home_folder
from gamebots.envs.spaces import action_row, action_space, mask_info, observation_space
from gamebots.errors import GamebotsError, Refused
from gamebots.game import GOING, TERMINATED, TRUNCATED
from gamebots.protocol import DEFAULT_ADDRESS
from gamebots_server import codec
from gamebots_server.codec import AgentId, Hello, Request, State
from gamebots_server.launch.process import GameProcess
from gamebots_server.stand_in import Listener, StandIn

_MOST_ABSENCES = 10_000  # states without our agent, after which it counts as gone


class AttachedEnv(gym.Env):
    """Stands in for the server, and drives one of the game's agents at a time. Others play at random.

    Args:
        run: the command that starts the game. Without it, this waits for a game to connect.
        address, home: where such a game finds us.
        patience: the seconds to wait for the game's next message.
        render_mode: unused, since the game draws itself.
    """

    def __init__(
        self,
        run: str | None = None,
        address: str = DEFAULT_ADDRESS,
        home: str | Path | None = None,
        patience: float = 180.0,
        render_mode: str | None = None,
    ) -> None:
        self._run, self._patience = run, patience
        self._closed = True
        self._bot: str | None = None
        self._seed: int | None = None  # of a launch that has yet to take an action
        self._open(Listener(address, home_folder(home)) if run is None else self._launch(0))
        try:
            while self._bot is None:
                if self._next_request():
                    self._answer()
        except BaseException:
            self.close()
            raise
        self.observation_space, self.action_space = observation_space(self.spaces), action_space(self.spaces)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        """Waits for the next life. Only the game can end one, so a life that goes on is taken up as it is."""
        super().reset(seed=seed)
        if self._run is not None and seed not in (None, self._seed):
            self._relaunch(seed or 0)
        while self._life is None:
            self._advance()
            if self._ending != GOING:
                self._end_life()
        return self._obs.copy(), mask_info(self.spaces, self._mask)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if self._life is None or self._bot is None:
            raise GamebotsError("No life is going on. Call reset.")
        self._stand_in.policies[self._bot].given[self._row] = action_row(self.spaces, action)
        self._seed = None
        self._answer()
        self._advance()
        ending, info = self._ending, mask_info(self.spaces, self._mask)
        if self._applied is not None:
            info["applied"] = self._applied
        if ending != GOING:
            self._end_life()
        return self._obs.copy(), self._reward, ending == TERMINATED, ending == TRUNCATED, info

    def action_masks(self) -> Array:
        return self._mask != 0

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._stand_in.close()

    def _launch(self, seed: int) -> GameProcess:
        assert self._run is not None
        self._seed = seed
        return GameProcess(self._run, "", seed, learn=True)

    def _relaunch(self, seed: int) -> None:
        self.close()
        self._open(self._launch(seed))

    def _open(self, door: Listener | GameProcess) -> None:
        self._stand_in = StandIn(door, self._seed or 0)
        self._closed = False
        self._last_seq: dict[str, float | None] = {}  # of the sessions whose agents we may drive
        self._life: tuple[str, AgentId] | None = None
        self._played = False
        self._holds_row = False  # whether the request to be answered is the one with our latest row

    def _end_life(self) -> None:
        self._life = None
        if self._holds_row:
            self._answer()

    def _advance(self) -> None:
        """Up to our agent's next row, or to any living agent's if we have none. A lost life is truncated."""
        self._reward, self._ending, self._applied = 0.0, TRUNCATED, None
        for _ in range(_MOST_ABSENCES):
            request = self._next_request()
            if self._life and request is None:
                return
            if isinstance(request, State) and request.session in self._last_seq:
                lost_frame = request.prev not in (None, self._last_seq[request.session])
                if self._life and self._life[0] == request.session and lost_frame:
                    return
                if self._take_row(request):
                    return
            if request:
                self._answer()
            if self._life and self._life[0] not in self._last_seq:
                return

    def _take_row(self, state: State) -> bool:
        spaces = self._stand_in.spaces.get(state.session, self.spaces)
        try:
            obs, reward, ending, mask, applied, *_ = codec.batch(state, spaces)
        except Refused:  # the core will say so
            return False
        lives = [(state.session, agent) for agent in state.ids]
        rows = [lives.index(self._life)] if self._life in lives else []
        if not (rows := rows if self._life else np.flatnonzero(ending == GOING).tolist()):
            return False
        self._row = row = rows[0]
        self._reward = float(reward[row]) if self._life else 0.0
        if not (np.isfinite(obs[row]).all() and math.isfinite(self._reward)):
            raise GamebotsError("The game sent NaN or infinity. `gamebots check` tells where.")
        self._life, self._holds_row = lives[row], True
        self._obs, self._ending, self._mask = obs[row], int(ending[row]), mask[row]
        self._applied = applied[row].copy() if len(applied) else None
        return True

    def _next_request(self) -> Request | None:
        """None if a launched game has ended, and been started again."""
        give_up = time.monotonic() + self._patience
        while (request := self._stand_in.peek()) is None:
            door = self._stand_in.door
            if isinstance(door, GameProcess) and door.finished:
                if not self._played:
                    raise door.failure("ended before it had played. Does it connect to GAMEBOTS_ADDRESS?")
                life = self._life
                self._relaunch(int(self.np_random.integers(2**31)))
                self._life = life
                return None
            if time.monotonic() > give_up:
                raise GamebotsError(f"The game has sent nothing for {self._patience:g} s.")
        self._played |= isinstance(request, State)
        return request

    def _answer(self) -> None:
        request = self._stand_in.peek()
        ours = isinstance(request, Hello) and self._admit(request)
        reply, self._holds_row = self._stand_in.answer(), False
        if reply["type"] == "error" and reply["code"] != "unknown_session":
            raise GamebotsError(f"The game was refused: {reply['message']}")
        if ours:
            self._last_seq[reply["session"]] = None
        elif isinstance(request, State) and request.session in self._last_seq:
            self._last_seq[request.session] = request.seq
        elif reply["type"] == "bye":
            self._last_seq.pop(getattr(request, "session", ""), None)

    def _admit(self, hello: Hello) -> bool:
        if hello.opponent or self._bot not in (None, hello.bot):
            return False
        if self._bot is None:
            self._bot, self.spaces = hello.bot, hello.spaces
        elif differences := self.spaces.differences(hello.spaces):
            raise GamebotsError(f"The game has changed: {'; '.join(differences)}.")
        if hello.clock != "lockstep":
            warnings.warn("The game will not wait for actions. Connect it in lockstep.", stacklevel=2)
        return True
