"""A socket to a server, with a key if the address asks for one."""

import contextlib
import itertools
import time
from pathlib import Path
from typing import Any

import msgspec
import zmq
from zmq.utils.monitor import recv_monitor_message

from gamebots.client.keys import public_key, secret_key, split_address
from gamebots.client.local_server import home_folder
from gamebots.errors import GamebotsError, Refused

Message = dict[str, Any]

encode = msgspec.msgpack.Encoder(enc_hook=lambda value: value.tolist()).encode  # for NumPy's numbers
decode = msgspec.msgpack.Decoder().decode

_monitors = itertools.count()
_TURNED_AWAY = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL


def monitor(socket: zmq.Socket, events: int) -> zmq.Socket:
    """With no limit on its queue: a full one would stop every socket of the context."""
    # pyzmq's own name for it comes from a file descriptor, and may be reused before it is free.
    name = f"inproc://monitor.{next(_monitors)}"
    socket.monitor(name, events)
    listener = socket.context.socket(zmq.PAIR)
    listener.rcvhwm = 0
    listener.connect(name)
    return listener


class Connection:
    def __init__(self, address: str, home: Path, context: zmq.Context | None = None) -> None:
        self.address, self._home = address, home
        self._endpoint, self._server_key = split_address(address)
        own_keys = (public_key(home), secret_key(home)) if self._server_key else None
        self._trouble = 0  # the monitor's events so far, as bits
        self.socket = socket = (context or zmq.Context.instance()).socket(zmq.DEALER)
        socket.linger, socket.ipv6 = 0, "[" in address
        socket.immediate = True  # or frames from during an outage would reach the next server
        if own_keys:
            socket.curve_serverkey, (socket.curve_publickey, socket.curve_secretkey) = (
                self._server_key,
                own_keys,
            )
            # Across a network, a connection can die with no word.
            socket.heartbeat_ivl, socket.heartbeat_timeout = 2000, 15_000
        self.monitor = monitor(socket, zmq.EVENT_DISCONNECTED | _TURNED_AWAY)
        try:
            socket.connect(self._endpoint)
        except zmq.ZMQError:
            self.close()
            raise GamebotsError(
                f"{address!r} is not an address. Write it like tcp://127.0.0.1:5757."
            ) from None

    def was_cut(self) -> bool:
        """Whether the server has hung up since the last call."""
        events = 0
        while self.monitor.poll(0):
            events |= recv_monitor_message(self.monitor)["event"]
        self._trouble |= events
        return bool(events)

    @property
    def was_turned_away(self) -> bool:
        return bool(self._trouble & _TURNED_AWAY)

    def await_server(self, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        while not self.socket.poll(20, zmq.POLLOUT):
            self.was_cut()
            if self.was_turned_away or time.monotonic() > give_up:
                raise GamebotsError(self.why_silent())
        self.was_cut()

    def why_silent(self) -> str:
        if self._trouble & zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            return (
                f"The server at {self._endpoint} does not allow the key of {self._home}. On its machine, "
                f"run: gamebots keys allow {public_key(self._home).hex()}"
            )
        if self._trouble:
            return (
                f"The server at {self._endpoint} hung up. Give the address exactly as `gamebots serve` "
                "prints it, with its key if it has one."
            )
        return f"No server answers at {self._endpoint}. Start one with: gamebots serve"

    def close(self) -> None:
        if not self.socket.closed:
            self.socket.disable_monitor()
            self.monitor.close()
            self.socket.close()


def ask(address: str, request: Message, seconds: float = 30.0, home: Path | None = None) -> Message:
    """One request outside any session, such as `status`."""
    with contextlib.closing(Connection(address, home_folder(home))) as connection:
        connection.await_server(2.0)
        connection.socket.sndtimeo = 0
        give_up = time.monotonic() + seconds
        with contextlib.suppress(zmq.Again):
            connection.socket.send(encode({"seq": 0, **request}))
        while not connection.socket.poll(20):
            if connection.was_cut() or time.monotonic() > give_up:
                raise GamebotsError(connection.why_silent())
        reply = decode(connection.socket.recv())
    if reply["type"] == "error":
        raise Refused(reply["code"], reply["message"])
    return reply
