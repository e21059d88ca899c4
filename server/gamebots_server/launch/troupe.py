"""Serves the copies of a launched game, with the same core as a live server.

Each copy has its own socket and core, and they take strict turns. So the order of requests, and with it
the result, does not depend on the load, while the copies still compute side by side.
"""

import signal
import sys
from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec
import numpy as np

from gamebots.arrays import Floats
from gamebots.botfile import Card
from gamebots.errors import GamebotsError
from gamebots.learner import Policy
from gamebots.steps import record_width
from gamebots_server import codec
from gamebots_server.codec import Bye, Hello, Request, State, Unreadable
from gamebots_server.core import FEED_SECONDS, Core
from gamebots_server.events import Close, Closed, Learned, ListBots, Listed, Open, Opened, Teach
from gamebots_server.hosting import Route
from gamebots_server.launch.process import GameProcess
from gamebots_server.learner_messages import Report

_BOT, _OPPONENT = "bot", "opponent"
_REQUEST_SECONDS = FEED_SECONDS / 4  # the cores' clock counts requests


class Launch(NamedTuple):
    command: str
    copies: int


class Role(NamedTuple):
    name: str
    card: Card
    policy: Policy
    skill: float = 1.0


class Copy:
    def __init__(self, number: int, process: GameProcess, seed: int) -> None:
        self.number, self.process, self.seed = number, process, seed
        self.sessions: list[str] = []  # the bot's own, oldest first
        self.has_opponent = False
        self.retired = False  # it is served no more
        self.records: list[Floats] = []  # steps to learn from, for the caller to take
        self.parts: list[dict[str, float]] = []  # and the sums of their rewards' parts
        self._roles: dict[str, Role] = {}
        self._core, self._clock = Core(), 0.0
        self._played = False
        self._early: tuple[Route, Request] | None = None

    def cast(self, bot: Role | None = None, opponent: Role | None = None) -> None:
        """Say who plays. A later policy must be of the same bot as the first, as lives keep their memory."""
        for part, role in ((_BOT, bot), (_OPPONENT, opponent)):
            if role:
                self._roles[part] = role
                self._core.event(Learned(part, Report(0, 0, 0, [], None, None), role.policy), self._clock)

    def peek(self) -> Request | None:
        if self._early is None and (frames := self.process.receive()):
            self._early = frames, codec.decode(frames.pop())
        if self._early is None and self.process.finished and not self._played:
            raise self.process.failure("ended before it had played. Does it connect to GAMEBOTS_ADDRESS?")
        return self._early[1] if self._early else None

    def restart(self, process: GameProcess, seed: int) -> None:
        self.process, self.seed, self.sessions, self._played, self._core = process, seed, [], False, Core()

    def serve(self, learn: bool) -> None:
        """Answer the request that `peek` gave."""
        assert self._early
        (route, request), self._early = self._early, None
        core = self._core
        if isinstance(request, Hello):
            self._admit(request, learn)
        if isinstance(request, State):
            self._played, request.skill = True, None  # the command says how well a bot plays
        self._clock += _REQUEST_SECONDS
        core.request(route, request, self._clock)
        core.tick(self._clock)
        while core.commands:
            self._carry_out(core.commands.pop(0))
        for route, reply in core.replies:
            if reply["type"] == "error" and reply["code"] != "unknown_session":
                raise self.process.failure(f"was refused: {reply['message'].rstrip('.')}")
            if isinstance(request, Hello) and not request.opponent:
                self.sessions.append(reply["session"])
            self.process.send([*route, codec.encode(reply)])
        core.replies.clear()
        if isinstance(request, Bye) and request.session in self.sessions:
            self.sessions.remove(request.session)

    def _admit(self, hello: Hello, learn: bool) -> None:
        hello.bot = _OPPONENT if hello.opponent else _BOT
        role = self._roles[hello.bot]
        if differences := role.card.spaces.differences(hello.spaces):
            raise GamebotsError(f"Bot {role.name!r} was not made for this game: {'; '.join(differences)}.")
        self.has_opponent |= bool(hello.opponent)
        hello.skill = role.skill
        # The caller learns between turns, so the core has no reply to hold back.
        hello.learn, hello.clock, hello.learner, hello.settings = learn and hello.learns, None, None, None

    def _carry_out(self, command: object) -> None:
        core, now = self._core, self._clock
        match command:
            case Open(hello):
                role = self._roles[hello.bot]
                core.event(
                    Opened(hello.bot, msgspec.structs.replace(role.card, seed=self.seed), role.policy), now
                )
            case Teach(part, feed):
                width = record_width(self._roles[part].policy.spaces)
                self.records.append(np.frombuffer(feed.records, np.float32).reshape(-1, width))
                self.parts.append(feed.parts)
                core.event(Learned(part, Report(feed.fed, feed.fed, 0, [], None, None), None), now)
            case Close(part):
                core.event(Closed(part), now)
            case ListBots():
                core.event(Listed({}), now)


class Troupe:
    """Copy `i` gets the seed `seed + i`. One that ends without an error starts again, on a new seed."""

    def __init__(self, launch: Launch, bot: str, seed: int, learn: bool) -> None:
        self._launch, self._bot, self._seed, self._learn = launch, bot, seed, learn
        self.copies: list[Copy] = []

    def __enter__(self) -> Self:
        # A signal that ended us outright would leave the copies running.
        endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
        self._caught = [kind for kind in endings if signal.getsignal(kind) == signal.SIG_DFL]
        for kind in self._caught:
            signal.signal(kind, lambda number, _: sys.exit(128 + number))
        try:
            for number in range(self._launch.copies):
                self.copies.append(Copy(number, self._start(self._seed + number), self._seed + number))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        for copy in self.copies:
            copy.process.ask_to_stop()
        for copy in self.copies:
            copy.process.close()
        for kind in self._caught:
            signal.signal(kind, signal.SIG_DFL)

    def first_hello(self) -> Hello:
        """What the game says of itself. It is answered later, in its turn."""
        copy = self.copies[0]
        while (request := copy.peek()) is None:
            pass
        if isinstance(request, Unreadable):
            raise copy.process.failure(f"was refused: {str(request.refusal).rstrip('.')}")
        if not isinstance(request, Hello):
            raise copy.process.failure("did not start with hello")
        return request

    def turns(self) -> Iterator[tuple[Copy, Request | None]]:
        """Each request once it is answered, and None now and then while a copy is silent."""
        while playing := [copy for copy in self.copies if not copy.retired]:
            for copy in playing:
                while (request := copy.peek()) is None:
                    if copy.process.finished:
                        seed, old = copy.seed + self._launch.copies, copy.process
                        copy.restart(self._start(seed), seed)
                        old.close()
                    yield copy, None
                copy.serve(self._learn)
                yield copy, request

    def _start(self, seed: int) -> GameProcess:
        return GameProcess(self._launch.command, self._bot, seed, self._learn)
