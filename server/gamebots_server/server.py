"""The one loop that owns the socket."""

import contextlib
import gc
import ipaddress
import logging
import re
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

import filelock
import numpy as np
import zmq
from zmq.utils.monitor import recv_monitor_message

from gamebots.botfile import replace_file
from gamebots.client.local_server import address_file, server_lock
from gamebots.errors import GamebotsError, Refused
from gamebots.protocol import MAX_FRAME_BYTES
from gamebots_server import codec
from gamebots_server.core import Core
from gamebots_server.events import Event
from gamebots_server.home import Home
from gamebots_server.workshop import Workshop

log = logging.getLogger("gamebots")

_TICK_SECONDS = 0.05
_FIRST_GAME_SECONDS = 10.0
_WAKE_ADDRESS = "inproc://wake"
_WAKE_ID = b"gamebots.wake"
_MORE = int(zmq.SNDMORE)  # pyzmq's enums are slow


def loopback(address: str) -> str:
    """Anybody who reaches the socket can change every bot, so it stays on this machine."""
    match = re.fullmatch(r"tcp://(.+):(\d{1,5}|\*)", address)
    if not match or (match[2] != "*" and int(match[2]) > 65535):
        raise GamebotsError(f"{address!r} is not an address. Write it like tcp://127.0.0.1:5757.")
    host = "127.0.0.1" if match[1] == "localhost" else match[1]
    with contextlib.suppress(ValueError):
        if ipaddress.ip_address(host.strip("[]")).is_loopback:
            return f"tcp://{host}:{match[2]}"
    raise GamebotsError(f"{address} is not on loopback. The server has no passwords, so use 127.0.0.1.")


class Server:
    def __init__(self, home: Home, address: str) -> None:
        address = loopback(address)
        self._home = home
        self._context = zmq.Context()
        self._context.linger = 0
        self._socket = socket = self._context.socket(zmq.ROUTER)
        socket.ipv6 = "[" in address
        socket.rcvtimeo = int(1000 * _TICK_SECONDS)
        socket.rcvhwm = 64
        # Past this libzmq hangs up with no word, so it is well above the size that earns `too_large`.
        socket.maxmsgsize = 4 * MAX_FRAME_BYTES
        self._monitor = socket.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            self._context.destroy()
            raise GamebotsError(
                f"Cannot listen on {address}: {error.strerror}. Stop what uses it, or --bind another port."
            ) from None
        self.address = socket.getsockopt_string(zmq.LAST_ENDPOINT)
        # Events wake the loop through the same socket, so that it can block in recv: polling is slower.
        socket.bind(_WAKE_ADDRESS)
        self._waker = self._context.socket(zmq.DEALER)
        self._waker.routing_id = _WAKE_ID
        self._waker.connect(_WAKE_ADDRESS)
        self._waking = threading.Lock()
        self._events: deque[Event] = deque()
        self._core = Core(home.option)
        self._workshop = Workshop(home, self._post)
        self._connections = 0
        self._wanted_until = time.monotonic() + _FIRST_GAME_SECONDS
        self._stopping = False

    def run(self, while_games: bool = False, on_ready: Callable[[], None] = lambda: None) -> None:
        """Until a signal to stop or, with `while_games`, until the last game has gone. Then saves."""
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), self._stop)
        signal.signal(signal.SIGINT, self._stop)
        sys.setswitchinterval(0.0002)  # a helper thread must hand back the interpreter at once
        gc.freeze()  # or a full collection walks the compiler's objects for 30 ms
        try:
            with self._advertised(required=while_games) as wanted, np.errstate(over="ignore"):
                if wanted:
                    on_ready()
                    self._loop(while_games)
        finally:
            self._core.shut_down(time.monotonic())
            self._deliver()
            self._socket.disable_monitor()
            self._socket.close(linger=100)
            self._workshop.finish()
            self._context.destroy()

    def _loop(self, while_games: bool) -> None:
        core, checked = self._core, 0.0
        while not self._stopping:
            self._answer_one()
            now = time.monotonic()
            while self._events:
                core.event(self._events.popleft(), now)
            core.tick(now)
            self._deliver()
            if now - checked >= 0.25:
                checked = now
                self._workshop.kill_hung_learners(now)
                if not self._has_games(now) and while_games:
                    return

    def _answer_one(self) -> None:
        receive, frames = self._socket.recv, []
        try:
            # A Frame knows whether more follow; recv_multipart asks the socket, which is slower.
            while (frame := receive(copy=False)).more:
                frames.append(frame.bytes)
        except zmq.Again:
            return
        if frames[0] == _WAKE_ID:
            return
        request = codec.decode(frame.bytes)
        try:
            self._core.request(frames, request, time.monotonic())
        except Exception as error:  # one bot's broken policy must not stop the others' games
            log.exception("A request failed")
            self._core.refuse(frames, request, Refused("internal", f"The server failed: {error!r}"))
        self._deliver()

    def _deliver(self) -> None:
        core, send = self._core, self._socket.send
        for route, reply in core.replies:
            for frame in route:
                send(frame, _MORE)
            send(codec.encode(reply))
        core.replies.clear()
        for command in core.commands:
            self._workshop.carry_out(command)
        core.commands.clear()

    def _post(self, event: Event) -> None:
        self._events.append(event)
        with self._waking, contextlib.suppress(zmq.ZMQError):
            self._waker.send(b"", zmq.NOBLOCK)

    def _has_games(self, now: float) -> bool:
        """A killed game says no bye, but its connection closes."""
        while self._monitor.poll(0):
            self._connections += (
                1 if recv_monitor_message(self._monitor)["event"] == zmq.EVENT_ACCEPTED else -1
            )
            self._wanted_until = now
        return self._connections > 0 or now < self._wanted_until

    def _stop(self, *_: object) -> None:
        self._stopping = True

    @contextlib.contextmanager
    def _advertised(self, required: bool) -> Iterator[bool]:
        """Tell this home's games and commands where to find us, unless another server got there first."""
        lock = server_lock(self._home.path)
        try:
            lock.acquire(timeout=0.5)
        except filelock.Timeout:
            yield not required
            return
        try:
            replace_file(address_file(self._home.path), self.address.encode())
            yield True
        finally:
            address_file(self._home.path).unlink(missing_ok=True)
            lock.release()
