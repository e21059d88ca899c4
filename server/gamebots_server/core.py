"""The protocol, with no I/O: requests, events and the time go in; replies and commands come out."""

import secrets
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from gamebots.botfile import Card
from gamebots.errors import GamebotsError, Refused
from gamebots.lives import FAULTS
from gamebots.protocol import FORGET_SECONDS, PROTOCOL
from gamebots.reward_parts import extra_weights
from gamebots_server import codec
from gamebots_server.admission import check_same_bot
from gamebots_server.codec import (
    FEATURES,
    Bye,
    Hello,
    Release,
    Reply,
    Request,
    Result,
    State,
    Status,
    Unreadable,
)
from gamebots_server.events import (
    Close,
    Closed,
    Command,
    Event,
    Learned,
    LearnerFailed,
    ListBots,
    Listed,
    NotOpened,
    Open,
    Opened,
    Teach,
)
from gamebots_server.hosting import Host, Route, Session
from gamebots_server.outbox import Outbox
from gamebots_server.summaries import summaries

MAX_SESSIONS = 4096
MAX_BOTS = 64
MAX_WAITING = 256  # requests that wait for the disk, per bot

FEED_SECONDS = 0.05  # steps gather for this long, since waking the learner costs the game time
LOCKSTEP_FEED = 16
LOCKSTEP_LEAD = 48  # steps that a lockstep game may be ahead of the learner
LINGER_SECONDS = 30.0  # a bot stays open after its last game, which may be restarting
IN_USE_SECONDS = 2.0


class Core:
    def __init__(self, home_option: str = "") -> None:
        self._outbox = Outbox()
        self.replies = self._outbox.ready  # for the caller to send and clear
        self.unread = 0  # for it to count those that a client's full queue would not take
        self.commands: list[Command] = []
        self._home_option = home_option  # for the commands that errors suggest
        self._hosts: dict[str, Host] = {}
        self._sessions: dict[str, Session] = {}
        self._waiting: dict[str, list[tuple[Route, Request]]] = {}  # by the bot that is opening or closing
        self._statuses: list[tuple[Route, Request]] = []
        self._tidied = 0.0
        self._answered: tuple[Host, float] | None = None  # the last state's bot, and when it came
        self._handlers: dict[type, Callable[[Route, Any, float], None]] = {
            State: self._state,
            Hello: self._hello,
            Result: self._result,
            Status: self._status,
            Bye: self._bye,
            Release: self._release,
            Unreadable: self._unreadable,
        }

    def request(self, route: Route, request: Request, now: float) -> None:
        try:
            self._handlers[type(request)](route, request, now)
        except Refused as refusal:
            self.refuse(route, request, refusal)

    def refuse(self, route: Route, request: Request, refusal: Refused) -> None:
        reply = _reply("error", request, code=refusal.code, message=str(refusal))
        session = self._sessions.get(getattr(request, "session", ""))
        if session:
            self._outbox.send_in_order(session, route, reply)
        else:
            self.replies.append((route, reply))

    def event(self, event: Event, now: float) -> None:
        match event:
            case Opened():
                self._opened(event, now)
            case NotOpened(bot, refusal):
                self.refuse(*self._waiting[bot].pop(0), refusal)
                self._resume(bot, now)
            case Closed(bot):
                self._resume(bot, now)
            case Listed(cards):
                self._listed(cards)
            case Learned(bot, report, policy) if bot in self._hosts:
                self._hosts[bot].take_report(report, policy)
                self._outbox.let_go()
            case LearnerFailed(bot, reason) if bot in self._hosts:
                self._hosts[bot].lose_learner(reason, now)
                self._outbox.let_go()

    def tick(self, now: float) -> None:
        """The work that can wait until replies have gone."""
        if self._answered:
            self._answered[0].reply_seconds.append(now - self._answered[1])
            self._answered = None
        for host in self._hosts.values():
            if host.lives.pending and now - host.fed_at >= FEED_SECONDS:
                self._feed(host, now)
        if now - self._tidied < 5.0:
            return
        self._tidied = now
        for session in [s for s in self._sessions.values() if now - s.seen >= FORGET_SECONDS]:
            self._forget(session, now)
        for host in list(self._hosts.values()):
            host.forget_silent(now - FORGET_SECONDS)
            if not host.sessions and now - host.left >= LINGER_SECONDS and host.name not in self._waiting:
                self._close(host, now)

    def shut_down(self, now: float) -> None:
        for host in list(self._hosts.values()):
            self._close(host, now)

    def _state(self, route: Route, state: State, now: float) -> None:
        session = self._session(state.session)
        host, ids = session.host, state.ids
        if state.seq is None or (session.seq is not None and state.seq <= session.seq):
            raise Refused("bad_frame", f"seq is {state.seq} after {session.seq}; raise it with each state.")
        spaces, lives = session.spaces, host.lives
        batch = codec.batch(state, spaces)
        if ids != session.ids:
            host.check_ids(ids)
        if state.prev is not None and state.prev != session.seq:
            host.forget_lives(session)
        if ids != session.ids:
            host.seat(session, ids)
        session.seq, session.seen = state.seq, now
        if state.skill is not None:
            session.set_skill(state.skill)
        actions, self._answered = host.answer(session, batch), (host, now)
        reply = {
            "type": "action",
            "seq": state.seq,
            "session": session.name,
            "ids": ids,
            "actions": codec.actions_like_obs(actions, state, spaces),
            "steps": host.steps,
        }
        if session.dial:
            reply["skill"] = session.dial.level
        if state.values and (values := lives.values(host.policy)) is not None:
            reply["values"] = values.tolist()
        if host.error != session.warned_of:
            session.warned_of = host.error
            if host.error:
                reply["warning"] = host.error
        if lives.fault_count:
            faulty = np.flatnonzero(lives.faults)
            reply["faults"] = [{"id": ids[row], "message": FAULTS[lives.faults[row]]} for row in faulty]
        if session.lockstep:
            if lives.pending >= LOCKSTEP_FEED:
                self._feed(host, now)
            self._outbox.send_in_order(session, route, reply, host.fed - LOCKSTEP_LEAD - len(ids))
        else:
            self.replies.append((route, reply))

    def _hello(self, route: Route, hello: Hello, now: float) -> None:
        if self._must_wait(hello.bot, route, hello):
            return
        host = self._hosts.get(hello.bot)
        if host and host.writable:
            check_same_bot(
                hello.bot, host.card, hello.spaces, hello.learner, hello.settings, self._home_option
            )
            self._welcome(route, hello, host, now)
            return
        # A bot that is open only for reading is read again: somebody else may be training it.
        if not host and len(self._hosts.keys() | self._waiting.keys()) >= MAX_BOTS:
            unused = [h for h in self._hosts.values() if not h.sessions and h.name not in self._waiting]
            if not unused or len(self._waiting) >= MAX_BOTS:
                raise Refused("busy", f"bot: {MAX_BOTS} are open, which is the limit; say bye to one first.")
            self._close(min(unused, key=lambda h: h.left), now)
        self._waiting[hello.bot] = [(route, hello)]
        self.commands.append(Open(hello))

    def _opened(self, opened: Opened, now: float) -> None:
        route, hello = self._waiting[opened.bot].pop(0)
        assert isinstance(hello, Hello)
        old, card = self._hosts.get(opened.bot), opened.card
        host = self._hosts[opened.bot] = Host(opened.bot, card, opened.policy, now)
        host.writable = hello.learns
        for session in list(old.sessions) if old else []:  # none learns, so their lives hold nothing
            if session.host.card.spaces.differences(card.spaces):
                self._forget(session, now)
            else:
                session.host.forget_lives(session)
                session.host = host
                host.sessions.add(session)
        try:
            self._welcome(route, hello, host, now)
        except Refused as refusal:
            self.refuse(route, hello, refusal)
        self._resume(opened.bot, now)

    def _welcome(self, route: Route, hello: Hello, host: Host, now: float) -> None:
        spaces = msgspec.structs.replace(host.card.spaces, parts=hello.spaces.parts)  # sharing its names
        extra = extra_weights(host.policy.settings.weights, spaces.parts) if hello.learns else None
        if len(self._sessions) >= MAX_SESSIONS:
            self._forget(min(self._sessions.values(), key=lambda session: session.seen), now)
        lockstep = hello.learns and hello.clock == "lockstep"
        session = Session(secrets.token_hex(8), host, hello.learns, lockstep, now, spaces, extra)
        if hello.skill is not None:
            session.set_skill(hello.skill)
        self._sessions[session.name] = session
        host.sessions.add(session)
        fields = {"protocol": PROTOCOL, "session": session.name, "steps": host.steps, "features": FEATURES}
        self.replies.append((route, _reply("welcome", hello, **fields)))

    def _result(self, route: Route, result: Result, now: float) -> None:
        session = self._session(result.session)
        if session.dial:
            session.dial.follow(result.result)
        self._outbox.send_in_order(session, route, _reply("result", result))

    def _bye(self, route: Route, bye: Bye, now: float) -> None:
        session = self._session(bye.session)
        self._forget(session, now)
        if session.learns:
            self._feed(session.host, now, save=True)
        if session.learns and bye.save:
            self._outbox.send_once_saved(session.host, route, _reply("bye", bye))
        else:
            self.replies.append((route, _reply("bye", bye)))

    def _status(self, route: Route, status: Status, now: float) -> None:
        if len(self._statuses) >= MAX_WAITING:
            raise Refused("busy", f"{MAX_WAITING} status requests are waiting; ask less often.")
        if not self._statuses:
            self.commands.append(ListBots())
        self._statuses.append((route, status))

    def _listed(self, cards: dict[str, Card | GamebotsError]) -> None:
        fields = {"bots": summaries(cards, self._hosts), "unread": self.unread}
        self.replies.extend((route, _reply("status", status, **fields)) for route, status in self._statuses)
        self._statuses.clear()

    def _release(self, route: Route, release: Release, now: float) -> None:
        if self._must_wait(release.bot, route, release):
            return
        host = self._hosts.get(release.bot)
        if host is None:
            self.replies.append((route, _reply("release", release)))
        elif any(session.learns and now - session.seen < IN_USE_SECONDS for session in host.sessions):
            raise Refused("busy", f"A game is teaching bot {host.name!r} right now. Close the game first.")
        else:
            self._close(host, now)
            self._waiting[host.name].append((route, release))

    def _unreadable(self, route: Route, request: Unreadable, now: float) -> None:
        raise request.refusal

    def _session(self, name: str) -> Session:
        try:
            return self._sessions[name]
        except KeyError:
            raise Refused("unknown_session", f"session {name[:40]!r} is not known; say hello.") from None

    def _must_wait(self, bot: str, route: Route, request: Request) -> bool:
        if bot not in self._waiting:
            return False
        if len(self._waiting[bot]) >= MAX_WAITING:
            raise Refused("busy", f"bot: {MAX_WAITING} requests are waiting for {bot!r}; try again soon.")
        self._waiting[bot].append((route, request))
        return True

    def _resume(self, bot: str, now: float) -> None:
        for route, request in self._waiting.pop(bot):
            self.request(route, request, now)

    def _feed(self, host: Host, now: float, save: bool = False) -> None:
        if feed := host.take_feed(now, save):
            self.commands.append(Teach(host.name, feed))

    def _forget(self, session: Session, now: float) -> None:
        self._outbox.send_due(session, np.inf)
        session.host.forget_lives(session)
        session.host.sessions.discard(session)
        session.host.left = now
        del self._sessions[session.name]

    def _close(self, host: Host, now: float) -> None:
        for session in list(host.sessions):
            self._forget(session, now)
        self._feed(host, now)
        host.saved = host.fed
        self._outbox.let_go()
        del self._hosts[host.name]
        self._waiting.setdefault(host.name, [])
        self.commands.append(Close(host.name))


def _reply(kind: str, request: Request, **fields: Any) -> Reply:
    return {"type": kind, **({} if request.seq is None else {"seq": request.seq}), **fields}
