"""The protocol, with no I/O: requests, events and the time go in; replies and commands come out."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gamebots.botfile import Card
from gamebots.errors import GamebotsError, Refused
from gamebots.lives import FAULTS
from gamebots.protocol import PROTOCOL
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
    Closed,
    Command,
    Event,
    Learned,
    LearnerFailed,
    ListBots,
    Listed,
    NotOpened,
    Opened,
)
from gamebots_server.hosting import Host, Route
from gamebots_server.outbox import Outbox
from gamebots_server.roster import MAX_WAITING, Roster
from gamebots_server.summaries import summaries

FEED_SECONDS = 0.05  # steps gather for this long, since waking the learner costs the game time
LOCKSTEP_FEED = 16
LOCKSTEP_LEAD = 48  # steps that a lockstep game may be ahead of the learner
IN_USE_SECONDS = 2.0
_TIDY_SECONDS = 5.0


class Core:
    def __init__(self, home_option: str = "") -> None:
        self._outbox = Outbox()
        self.replies = self._outbox.ready  # for the caller to send and clear
        self.unread = 0  # for it to count those that a client's full queue would not take
        self.commands: list[Command] = []
        self._home_option = home_option  # for the commands that errors suggest
        self._roster = Roster(self._outbox, self.commands)
        self._hosts = self._roster.hosts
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
        session = self._roster.sessions.get(getattr(request, "session", ""))
        if session:
            self._outbox.send_in_order(session, route, reply)
        else:
            self.replies.append((route, reply))

    def event(self, event: Event, now: float) -> None:
        match event:
            case Opened():
                self._opened(event, now)
            case NotOpened(bot, refusal):
                self.refuse(*self._roster.waiting[bot].pop(0), refusal)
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
                self._roster.feed(host, now)
        if now - self._tidied >= _TIDY_SECONDS:
            self._tidied = now
            self._roster.tidy(now)

    def shut_down(self, now: float) -> None:
        for host in list(self._hosts.values()):
            self._roster.close(host, now)

    def _state(self, route: Route, state: State, now: float) -> None:
        session = self._roster.session(state.session)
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
        reply: Reply = {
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
                self._roster.feed(host, now)
            self._outbox.send_in_order(session, route, reply, host.fed - LOCKSTEP_LEAD - len(ids))
        else:
            self.replies.append((route, reply))

    def _hello(self, route: Route, hello: Hello, now: float) -> None:
        if self._roster.must_wait(hello.bot, route, hello):
            return
        host = self._hosts.get(hello.bot)
        if host and host.writable:
            check_same_bot(
                hello.bot, host.card, hello.spaces, hello.learner, hello.settings, self._home_option
            )
            self._welcome(route, hello, host, now)
        else:  # a bot that is open only for reading is read again: somebody else may be training it
            self._roster.open(route, hello, now)

    def _opened(self, opened: Opened, now: float) -> None:
        route, hello = self._roster.waiting[opened.bot].pop(0)
        assert isinstance(hello, Hello)
        try:
            self._welcome(route, hello, self._roster.adopt(opened, hello.learns, now), now)
        except Refused as refusal:
            self.refuse(route, hello, refusal)
        self._resume(opened.bot, now)

    def _welcome(self, route: Route, hello: Hello, host: Host, now: float) -> None:
        session = self._roster.admit(hello, host, now)
        fields = {"protocol": PROTOCOL, "session": session.name, "steps": host.steps, "features": FEATURES}
        self.replies.append((route, _reply("welcome", hello, **fields)))

    def _result(self, route: Route, result: Result, now: float) -> None:
        session = self._roster.session(result.session)
        if session.dial:
            session.dial.follow(result.result)
        self._outbox.send_in_order(session, route, _reply("result", result))

    def _bye(self, route: Route, bye: Bye, now: float) -> None:
        session = self._roster.session(bye.session)
        self._roster.forget(session, now)
        if session.learns:
            self._roster.feed(session.host, now, save=True)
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
        if self._roster.must_wait(release.bot, route, release):
            return
        host = self._hosts.get(release.bot)
        if host is None:
            self.replies.append((route, _reply("release", release)))
        elif any(session.learns and now - session.seen < IN_USE_SECONDS for session in host.sessions):
            raise Refused("busy", f"A game is teaching bot {host.name!r} right now. Close the game first.")
        else:
            self._roster.close(host, now)
            self._roster.waiting[host.name].append((route, release))

    def _unreadable(self, route: Route, request: Unreadable, now: float) -> None:
        # Raising it would make a cycle through the request, which the collector does not track.
        self.refuse(route, request, request.refusal)

    def _resume(self, bot: str, now: float) -> None:
        for route, request in self._roster.waiting.pop(bot):
            self.request(route, request, now)


def _reply(kind: str, request: Request, **fields: Any) -> Reply:
    return {"type": kind, **({} if request.seq is None else {"seq": request.seq}), **fields}
