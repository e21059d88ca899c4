"""Replies on their way out, of which some wait for a learner."""

from collections import deque

from gamebots_server.codec import Reply
from gamebots_server.hosting import Host, Route, Session

MAX_HELD = 64  # lockstep replies, per session
_MOST_LEAVING = 4096


class Outbox:
    def __init__(self) -> None:
        self.ready: list[tuple[Route, Reply]] = []
        self._holding: set[Session] = set()
        self._leaving: deque[tuple[Host, int, Route, Reply]] = deque()  # byes that wait for a save

    def send_in_order(self, session: Session, route: Route, reply: Reply, once_learned: int = 0) -> None:
        session.held.append((once_learned, route, reply))
        self.send_due(session, session.host.learned)

    def send_once_saved(self, host: Host, route: Route, reply: Reply) -> None:
        if host.saved >= host.fed:
            self._send_saved(host, route, reply)
            return
        self._leaving.append((host, host.fed, route, reply))
        if len(self._leaving) > _MOST_LEAVING:
            self.ready.append(self._leaving.popleft()[2:])

    def send_due(self, session: Session, learned: float) -> None:
        held = session.held
        while held and (held[0][0] <= learned or len(held) > MAX_HELD):
            self.ready.append(held.popleft()[1:])
        (self._holding.add if held else self._holding.discard)(session)

    def let_go(self) -> None:
        """Send the replies whose wait is over."""
        for session in list(self._holding):
            self.send_due(session, session.host.learned)
        for host, fed, route, reply in self._leaving:
            if host.saved >= fed:
                self._send_saved(host, route, reply)
        self._leaving = deque(entry for entry in self._leaving if entry[0].saved < entry[1])

    def _send_saved(self, host: Host, route: Route, reply: Reply) -> None:
        self.ready.append((route, reply | {"warning": host.error} if host.error else reply))
