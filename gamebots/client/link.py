"""One session with a server, kept up through restarts."""

import logging
import threading
import time
from pathlib import Path
from typing import Any

import zmq

from gamebots.client.connection import Connection, Message, decode, encode
from gamebots.client.local_server import find_or_start_server
from gamebots.errors import GamebotsError, Refused

log = logging.getLogger("gamebots")

_FIND_SECONDS = 10.0  # for a server to accept the first connection
_WELCOME_SECONDS = 180.0  # for it to compile, on a first start on a slow machine
_LOCKSTEP_SECONDS = 60.0  # for a lost server to come back, while a game waits
_SILENCE_SECONDS = 2.0  # before a server that does not answer counts as lost
_SEARCH_SECONDS = 1.0  # between looks for a server that cannot be reached
_SAVE_SECONDS = 30.0
_MOST_UNANSWERED = 64
_NOBLOCK = int(zmq.NOBLOCK)


class Link:
    def __init__(self, hello: Message, address: str | None, home: Path) -> None:
        self.connected = False
        self.steps = 0
        self.skill = 1.0  # in force, as the server last said
        self._hello = hello
        self._home, self._is_ours = home, not address  # a server that is ours is started again
        self._restart: threading.Thread | None = None
        self._address = self._new_address = address or find_or_start_server(home)
        self._connect()
        self._session: str | None = None
        self._seq = 0
        self._prev: int | None = None
        self._unanswered: dict[int, tuple[float, Any]] = {}  # by seq: when sent, and the caller's tag
        self._skipped = False  # whether the last state could not be sent
        self._hello_due = self._search_due = 0.0
        self._warned: set[str] = {"lost"}
        try:
            self._await_welcome()
        except BaseException:
            self.close()
            raise

    def send_state(self, columns: Message, tag: Any) -> bool:
        """A state that cannot go still takes a `seq`, so the next one's `prev` tells of the gap."""
        if self._hello["skill"] is not None:  # each time, so that a lost state cannot lose a change
            columns["skill"] = self._hello["skill"]
        sent = self._session is not None and self._send(
            {"type": "state", "session": self._session, "prev": self._prev, **columns}, tag
        )
        self._skipped = not sent
        self._seq += self._skipped
        self._prev = self._seq
        return sent

    def ask_for_skill(self, skill: float | str) -> None:
        self._hello["skill"] = skill

    def send_result(self, result: float) -> None:
        if self._session is not None:
            self._send({"type": "result", "session": self._session, "result": result}, None)

    @property
    def awaiting(self) -> bool:
        return self.connected and bool(self._unanswered)

    def receive(self, seconds: float) -> list[tuple[Any, Message]]:
        """The `action` replies that have come, with their tags. Waits while any is still owed."""
        actions = []
        give_up = time.monotonic() + seconds
        while self._unanswered and (reply := self._reply_within(seconds)):
            _, tag = self._unanswered.pop(reply.get("seq", -1), (0, None))
            if reply["type"] == "action" and tag is not None:
                actions.append((tag, reply))
            self._note(reply, tag)
            seconds = give_up - time.monotonic()
        if self._unanswered or self._session is None or not self.connected or self._skipped:
            self._mend()
        return actions

    def exchange(self, columns: Message, tag: Any) -> Message:
        """Send a state and wait for its reply, through a restart of the server if need be."""
        give_up = time.monotonic() + _LOCKSTEP_SECONDS
        while True:
            if not self._unanswered and not self.send_state(columns, tag):
                time.sleep(0.01)
            for answered, reply in self.receive(0.1):
                if answered is tag:
                    return reply
            if self.connected and self._unanswered:
                give_up = time.monotonic() + _LOCKSTEP_SECONDS
            elif time.monotonic() > give_up:
                raise GamebotsError(f"The server at {self._address} has been gone for a minute.")

    def warn_once(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            log.warning("gamebots: %s", message)

    def close(self) -> None:
        if self._socket.closed:
            return
        try:
            if self.connected and self._send({"type": "bye", "session": self._session, "save": True}, None):
                give_up = time.monotonic() + _SAVE_SECONDS
                while time.monotonic() < give_up and not self._connection.was_cut():
                    if (reply := self._reply_within(0.05)) and reply.get("seq") == self._seq:
                        self._pass_on_warning(reply)
                        break
        finally:
            self.connected = False
            self._connection.close()

    def _connect(self) -> None:
        self._connection = Connection(self._address, self._home)
        self._socket, self._timeout = self._connection.socket, -1

    def _pass_on_warning(self, reply: Message) -> None:
        if "warning" in reply:
            self.warn_once(reply["warning"], f"{self._hello['bot']}: {reply['warning']}")

    def _send(self, request: Message, tag: Any) -> bool:
        if self._socket.closed:
            raise GamebotsError("This bot has been closed. Connect again.")
        if len(self._unanswered) >= _MOST_UNANSWERED:
            return False
        request["seq"] = self._seq + 1
        try:
            self._socket.send(encode(request), _NOBLOCK)
        except zmq.Again:
            return False
        self._seq += 1
        self._unanswered[self._seq] = (time.monotonic(), tag)
        return True

    def _reply_within(self, seconds: float) -> Message | None:
        timeout = max(int(seconds * 1000), 0)
        if timeout != self._timeout:  # waiting in recv is quicker than polling
            self._socket.rcvtimeo = self._timeout = timeout
        try:
            return decode(self._socket.recv())
        except zmq.Again:
            return None

    def _note(self, reply: Message, tag: Any) -> None:
        code = reply.get("code")
        if code is None:
            self._session = reply.get("session", self._session) if tag is self._hello else self._session
            self.steps, self.skill = reply.get("steps", self.steps), reply.get("skill", self.skill)
            self._pass_on_warning(reply)
            if not self.connected:
                self.connected = True
                self._warned.discard("lost")
        elif code == "unknown_session":
            self._session = None
            self._unanswered.clear()  # they will all be refused too
        elif code in ("busy", "internal") and self._prev is not None:
            self._hello_due = time.monotonic() + 1
            self.warn_once(code, reply["message"])
        else:
            raise Refused(code, reply["message"])

    def _mend(self) -> None:
        """Notice a lost server, and take the next step back to it. Never waits."""
        now = time.monotonic()
        if self._connection.was_cut():
            self._unanswered.clear()
            self._lose()
        if not (self.connected or now < self._search_due or self._socket.poll(0, zmq.POLLOUT)):
            self._search(now)
        oldest = next(iter(self._unanswered.values()), (now, None))[0]
        if now - oldest > (_WELCOME_SECONDS if self._hello["clock"] == "lockstep" else _SILENCE_SECONDS):
            self._lose()
        if self._new_address != self._address:
            self._reconnect()
        if self._session is None and not self._unanswered and now >= self._hello_due:
            self._send(self._hello, self._hello)

    def _lose(self) -> None:
        self.connected = False
        self.warn_once("lost", f"lost the server at {self._address}; holding actions until it is back.")

    def _search(self, now: float) -> None:
        """Again and again: an address that was found may be that of a server which was just leaving."""
        self._search_due = now + _SEARCH_SECONDS
        if self._is_ours and not (self._restart and self._restart.is_alive()):
            self._restart = threading.Thread(target=self._find_server, daemon=True)
            self._restart.start()
        elif self._connection.was_turned_away:  # libzmq does not try again
            self.warn_once("turned away", self._connection.why_silent())
            self._reconnect()

    def _reconnect(self) -> None:
        self._connection.close()
        self._unanswered.clear()
        self._address = self._new_address
        self._connect()

    def _find_server(self) -> None:
        time.sleep(0.1)  # a killed server's lock may outlast its socket by a moment
        try:
            self._new_address = find_or_start_server(self._home)
        except GamebotsError as error:
            self.warn_once("restart", str(error))

    def _await_welcome(self) -> None:
        started = time.monotonic()
        self._search_due = started + _SEARCH_SECONDS
        if not self._is_ours:
            self._connection.await_server(_FIND_SECONDS)
        while self._session is None:
            if not self._unanswered:
                self._socket.poll(50, zmq.POLLOUT)
            self.receive(0.05)
            waited = time.monotonic() - started
            if waited > 2.0 and self._unanswered:
                self.warn_once("slow", "compiling the bot's code, which only the first start needs...")
            if waited > _WELCOME_SECONDS:
                raise GamebotsError(f"The server at {self._address} did not answer hello.")
