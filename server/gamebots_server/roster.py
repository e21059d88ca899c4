"""The open bots and their sessions: who is let in, and when each is forgotten or closed. No I/O."""

import math
import secrets

import msgspec

from gamebots.errors import Refused
from gamebots.protocol import FORGET_SECONDS
from gamebots.reward_parts import extra_weights
from gamebots_server.codec import Hello, Request
from gamebots_server.events import Close, Command, Open, Opened, Teach
from gamebots_server.hosting import Host, Route, Session
from gamebots_server.outbox import Outbox

MAX_SESSIONS = 4096
MAX_BOTS = 64
MAX_WAITING = 256  # requests that wait for the disk, per bot
LINGER_SECONDS = 30.0  # a bot stays open after its last game, which may be restarting


class Roster:
    def __init__(self, outbox: Outbox, commands: list[Command]) -> None:
        self._outbox, self._commands = outbox, commands
        self.hosts: dict[str, Host] = {}
        self.sessions: dict[str, Session] = {}
        self.waiting: dict[str, list[tuple[Route, Request]]] = {}  # by the bot that is opening or closing

    def session(self, name: str) -> Session:
        try:
            return self.sessions[name]
        except KeyError:
            raise Refused("unknown_session", f"session {name[:40]!r} is not known; say hello.") from None

    def must_wait(self, bot: str, route: Route, request: Request) -> bool:
        """If so, the request is kept until the bot has opened or closed."""
        if bot not in self.waiting:
            return False
        if len(self.waiting[bot]) >= MAX_WAITING:
            raise Refused("busy", f"bot: {MAX_WAITING} requests are waiting for {bot!r}; try again soon.")
        self.waiting[bot].append((route, request))
        return True

    def open(self, route: Route, hello: Hello, now: float) -> None:
        if hello.bot not in self.hosts and len(self.hosts.keys() | self.waiting.keys()) >= MAX_BOTS:
            unused = self._unused()
            if not unused or len(self.waiting) >= MAX_BOTS:
                raise Refused("busy", f"bot: {MAX_BOTS} are open, which is the limit; say bye to one first.")
            self.close(min(unused, key=lambda host: host.left), now)
        self.waiting[hello.bot] = [(route, hello)]
        self._commands.append(Open(hello))

    def adopt(self, opened: Opened, writable: bool, now: float) -> Host:
        """If the bot was open for reading, its sessions move to what has just been read."""
        old = self.hosts.get(opened.bot)
        host = self.hosts[opened.bot] = Host(opened.bot, opened.card, opened.policy, now)
        host.writable = writable
        for session in list(old.sessions) if old else []:  # none learns, so their lives hold nothing
            if session.host.card.spaces.differences(opened.card.spaces):
                self.forget(session, now)
            else:
                session.host.forget_lives(session)
                session.host = host
                host.sessions.add(session)
        return host

    def admit(self, hello: Hello, host: Host, now: float) -> Session:
        spaces = msgspec.structs.replace(host.card.spaces, parts=hello.spaces.parts)  # sharing its names
        extra = extra_weights(host.policy.settings.weights, spaces.parts) if hello.learns else None
        if len(self.sessions) >= MAX_SESSIONS:
            self.forget(min(self.sessions.values(), key=lambda session: session.seen), now)
        lockstep = hello.learns and hello.clock == "lockstep"
        session = Session(secrets.token_hex(8), host, hello.learns, lockstep, now, spaces, extra)
        if hello.skill is not None:
            session.set_skill(hello.skill)
        self.sessions[session.name] = session
        host.sessions.add(session)
        return session

    def feed(self, host: Host, now: float, save: bool = False) -> None:
        if feed := host.take_feed(now, save):
            self._commands.append(Teach(host.name, feed))

    def tidy(self, now: float) -> None:
        for session in [s for s in self.sessions.values() if now - s.seen >= FORGET_SECONDS]:
            self.forget(session, now)
        for host in self.hosts.values():
            host.forget_silent(now - FORGET_SECONDS)
        for host in self._unused():
            if now - host.left >= LINGER_SECONDS:
                self.close(host, now)

    def forget(self, session: Session, now: float) -> None:
        self._outbox.send_due(session, math.inf)
        session.host.forget_lives(session)
        session.host.sessions.discard(session)
        session.host.left = now
        del self.sessions[session.name]

    def close(self, host: Host, now: float) -> None:
        for session in list(host.sessions):
            self.forget(session, now)
        self.feed(host, now)
        host.saved = host.fed
        self._outbox.let_go()
        del self.hosts[host.name]
        self.waiting.setdefault(host.name, [])
        self._commands.append(Close(host.name))

    def _unused(self) -> list[Host]:
        return [host for host in self.hosts.values() if not host.sessions and host.name not in self.waiting]
