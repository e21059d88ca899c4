"""Lets games that have no CURVE reach a server that asks for a key."""

import contextlib
import logging
import threading
from pathlib import Path

import zmq

from gamebots.client.connection import Connection
from gamebots.errors import GamebotsError
from gamebots_server.sockets import router

log = logging.getLogger("gamebots")

_CONNECT_SECONDS = 5.0
_RETRY_SECONDS = 0.5


class Relay:
    """It listens only while it has the server, so its games lose and rejoin that as they would their own."""

    def __init__(self, server: str, home: Path, bind: str) -> None:
        self._server, self._home, self.address = server, home, bind
        self._open()

    def run(self, stop: threading.Event) -> None:
        while True:
            with contextlib.closing(self._connection), self._games, contextlib.suppress(zmq.Again):
                self._carry(stop)
            if not stop.is_set():
                log.warning("Lost the server. Games will rejoin when it is back.")
            if not self._reopen(stop):
                return
            log.warning("The server is back.")

    def _open(self) -> None:
        with contextlib.ExitStack() as on_failure:
            self._connection = on_failure.enter_context(
                contextlib.closing(Connection(self._server, self._home))
            )
            self._connection.await_server(_CONNECT_SECONDS)
            self._connection.socket.sndtimeo = int(1000 * _CONNECT_SECONDS)
            self._games = router(zmq.Context.instance(), self.address)
            self.address = self._games.getsockopt_string(zmq.LAST_ENDPOINT)
            on_failure.pop_all()

    def _reopen(self, stop: threading.Event) -> bool:
        told = None
        while not stop.wait(_RETRY_SECONDS):
            try:
                self._open()
                return True
            except GamebotsError as error:
                if str(error) != told:
                    log.warning("%s", told := str(error))
        return False

    def _carry(self, stop: threading.Event) -> None:
        """A game's routing id goes to the server as an envelope, and comes back with the reply."""
        games, server, poller = self._games, self._connection.socket, zmq.Poller()
        for socket in (games, server, self._connection.monitor):
            poller.register(socket, zmq.POLLIN)
        while not stop.is_set():
            for socket, _ in poller.poll(100):
                if socket is games:
                    server.send_multipart(games.recv_multipart())
                elif socket is server:
                    games.send_multipart(server.recv_multipart())
                else:
                    return
