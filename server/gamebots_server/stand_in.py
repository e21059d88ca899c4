"""Answers a game with the server's own codec and core, but with no bots behind them."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path

import filelock
import numpy as np
import zmq

from gamebots.arrays import Floats
from gamebots.botfile import Card
from gamebots.client.local_server import address_file, server_lock
from gamebots.errors import GamebotsError
from gamebots.files import replace_file
from gamebots.learner import Policy, Settings, Turn
from gamebots.registry import DEFAULT_LEARNER
from gamebots.spaces import Spaces
from gamebots.steps import Steps, record_width
from gamebots_server import codec
from gamebots_server.codec import Hello, Reply, Request, State
from gamebots_server.core import Core
from gamebots_server.events import Close, Closed, Learned, ListBots, Listed, Open, Opened, Teach
from gamebots_server.hosting import Route
from gamebots_server.launch.process import GameProcess
from gamebots_server.learner_messages import Report
from gamebots_server.sockets import router


class Listener:
    """A socket for a game that somebody else starts. With `home`, games that give no address find it too."""

    finished = False

    def __init__(self, address: str, home: Path | None) -> None:
        with contextlib.ExitStack() as stack:
            self._socket = router(zmq.Context.instance(), address, linger=100, rcvtimeo=100)
            stack.callback(self._socket.close)
            self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)
            try:
                if home:
                    stack.enter_context(server_lock(home).acquire(timeout=0.5))
                    replace_file(address_file(home), self.address.encode())
                    stack.callback(address_file(home).unlink, missing_ok=True)
            except filelock.Timeout:
                raise GamebotsError(
                    f"A server is running for {home}, and games with no address would go to it. Close its "
                    "games or stop it, or use another home."
                ) from None
            self.close = stack.pop_all().close

    def receive(self) -> list[bytes] | None:
        with contextlib.suppress(zmq.Again):
            return self._socket.recv_multipart()
        return None

    def send(self, frames: list[bytes]) -> None:
        self._socket.send_multipart(frames)


class RandomPolicy(Policy):
    """Every allowed action is as likely, whatever came before. `given` overrules rows of the next turn."""

    def __init__(self, spaces: Spaces, seed: int) -> None:
        super().__init__(spaces, Settings(), {})
        self.given: dict[int, Floats] = {}
        self._rng = np.random.default_rng(seed)

    def act(self, turn: Turn, explore: bool) -> None:
        spaces, rng, first = self.spaces, self._rng, 0
        turn.actions[:, : spaces.continuous] = rng.uniform(
            spaces.low, spaces.high, (len(turn.obs), spaces.continuous)
        )
        draws = rng.random(turn.mask.shape) + turn.mask
        for column, count in enumerate(spaces.choices, spaces.continuous):
            turn.actions[:, column] = draws[:, first : first + count].argmax(axis=1)
            first += count
        while self.given:
            row, action = self.given.popitem()
            turn.actions[row] = action


class StandIn:
    """The caller sees each request before it is answered, and may take its time."""

    def __init__(
        self,
        door: Listener | GameProcess,
        seed: int,
        on_steps: Callable[[str, Steps], None] = lambda bot, steps: None,
    ) -> None:
        self.door = door
        self.policies: dict[str, RandomPolicy] = {}  # by bot
        self.bots: dict[str, str] = {}  # by session
        self.spaces: dict[str, Spaces] = {}  # by session, since each names its own reward parts
        self._core, self._seed, self._on_steps = Core(), seed, on_steps
        self._pending: tuple[Route, Request] | None = None

    def peek(self) -> Request | None:
        """The request to be answered next, unless none comes for a moment."""
        if self._pending is None and (frames := self.door.receive()):
            self._pending = frames, codec.decode(frames.pop())
        return self._pending[1] if self._pending else None

    def answer(self) -> Reply:
        assert self._pending
        (route, request), self._pending = self._pending, None
        if isinstance(request, Hello):  # every session's steps are wanted, and no learner sets a pace
            request.learn = request.opponent = request.clock = request.learner = request.settings = None
        if isinstance(request, Hello | State):  # actions must arrive as they were chosen
            request.skill = None
        core, now = self._core, time.monotonic()
        with np.errstate(over="ignore"):
            core.request(route, request, now)
        core.tick(now)
        self._carry_out(now)
        route, reply = core.replies.pop()
        self.door.send([*route, codec.encode(reply)])
        if isinstance(request, Hello) and reply["type"] == "welcome":
            self.bots[reply["session"]], self.spaces[reply["session"]] = request.bot, request.spaces
        elif reply["type"] == "bye":
            session = getattr(request, "session", "")
            del self.bots[session], self.spaces[session]
        return reply

    def close(self) -> None:
        self.door.close()
        self._core.shut_down(time.monotonic())
        self._carry_out(time.monotonic())

    def _carry_out(self, now: float) -> None:
        core = self._core
        while core.commands:
            match core.commands.pop(0):
                case Open(hello):
                    policy = self.policies[hello.bot] = RandomPolicy(hello.spaces, self._seed)
                    core.event(Opened(hello.bot, Card(hello.spaces, DEFAULT_LEARNER, {}, 0), policy), now)
                case Teach(bot, feed):
                    spaces = self.policies[bot].spaces
                    records = np.frombuffer(feed.records, np.float32).reshape(-1, record_width(spaces))
                    self._on_steps(bot, Steps(spaces, records))
                    core.event(Learned(bot, Report(feed.fed, feed.fed, 0, [], None, None), None), now)
                case Close(bot):
                    core.event(Closed(bot), now)
                case ListBots():
                    core.event(Listed({}), now)
