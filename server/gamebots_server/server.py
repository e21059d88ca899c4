"""The one loop that owns the socket."""

import contextlib
import gc
import logging
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import numpy as np
import zmq
from zmq.utils.monitor import recv_monitor_message

from gamebots.client.connection import monitor
from gamebots.client.keys import keyed_address, public_key, secret_key
from gamebots.client.local_server import address_file, server_lock
from gamebots.errors import Refused
from gamebots.files import replace_file
from gamebots_server import codec
from gamebots_server.access import Gate
from gamebots_server.core import Core
from gamebots_server.events import Event
from gamebots_server.home import Home
from gamebots_server.sockets import router
from gamebots_server.workshop import Workshop

log = logging.getLogger("gamebots")

_TICK_SECONDS = 0.05
_FIRST_GAME_SECONDS = 10.0
_WAKE_ADDRESS = "inproc://wake"
_WAKE_ID = b"gamebots.wake"
_DESCRIPTORS = 8192
_MOST_ENVELOPE_FRAMES = 8
_ENVELOPE_FRAME_BYTES = 255  # the longest routing id
_MORE = int(zmq.SNDMORE)  # pyzmq's enums are slow


class Server:
    def __init__(self, home: Home, address: str, keys: bool = False) -> None:
        self._home = home
        self._context = zmq.Context()
        self._context.linger = 0
        self._gate = Gate(self._context, home.path) if keys else None
        # Mandatory, so that a reply which cannot be queued raises, where it would vanish.
        options = {"rcvtimeo": int(1000 * _TICK_SECONDS), "sndtimeo": 0, "router_mandatory": True}
        self._socket = socket = router(
            self._context, address, secret_key(home.path) if keys else None, **options
        )
        self._monitor = monitor(socket, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        bound = socket.getsockopt_string(zmq.LAST_ENDPOINT)
        self.address = keyed_address(bound, public_key(home.path)) if keys else bound
        self.local_address = self.address.replace("@0.0.0.0:", "@127.0.0.1:").replace("@[::]:", "@[::1]:")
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
        self._failures: set[str] = set()
        self._wanted_until = time.monotonic() + _FIRST_GAME_SECONDS
        self._stopping = False

    def run(self, while_games: bool = False, on_ready: Callable[[], None] = lambda: None) -> None:
        """Until a signal to stop or, with `while_games`, until the last game has gone. Then saves."""
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), self._stop)
        signal.signal(signal.SIGINT, self._stop)
        sys.setswitchinterval(0.0002)  # a helper thread must hand back the interpreter at once
        _allow_many_connections()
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
            self._monitor.close()
            self._waker.close()
            self._context.term()  # not destroy, which would close the gate's socket under its thread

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
                self._workshop.tend_learners(now)
                if not self._has_games(now) and while_games:
                    return

    def _answer_one(self) -> None:
        receive, fits = self._socket.recv, True
        frames: list[bytes] = []
        try:
            # A Frame knows whether more follow; recv_multipart asks the socket, which is slower.
            while (frame := receive(copy=False)).more:
                if len(frames) <= _MOST_ENVELOPE_FRAMES and len(frame) <= _ENVELOPE_FRAME_BYTES:
                    frames.append(frame.bytes)
                else:
                    fits = False
        except zmq.Again:
            return
        if frames[0] == _WAKE_ID:
            return
        if self._gate and frame.get("User-Id") not in self._gate.allowed:  # revoked since it connected
            return
        request = codec.decode(frame.bytes)
        if not fits:
            told = f"An envelope has at most {_MOST_ENVELOPE_FRAMES} frames of {_ENVELOPE_FRAME_BYTES} bytes."
            frames, request = frames[:1], codec.Unreadable(Refused("too_large", told), seq=request.seq)
        try:
            self._core.request(frames, request, time.monotonic())
        except Exception as error:  # one bot's broken policy must not stop the others' games
            if (kind := type(error).__name__) not in self._failures:  # each frame would fill the disk
                self._failures.add(kind)
                log.exception("A request failed")
            self._core.refuse(frames, request, Refused("internal", f"The server failed: {error!r}"))
        self._deliver()

    def _deliver(self) -> None:
        core, send = self._core, self._socket.send
        for route, reply in core.replies:
            encoded = codec.encode(reply)
            try:
                for frame in route:
                    send(frame, _MORE)
                send(encoded)
            except zmq.ZMQError as error:  # the client has gone, or does not read
                if error.errno == zmq.EAGAIN:
                    core.unread += 1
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
        home = self._home.path
        with contextlib.ExitStack() as stack:
            wanted = True
            try:
                stack.enter_context(server_lock(home).acquire(timeout=0.5))
                replace_file(address_file(home), self.local_address.encode())
                stack.callback(_withdraw, address_file(home))
            except filelock.Timeout:
                wanted = not required
            except OSError as error:
                stack.close()
                log.warning("Only games that are given this server's address will find it: %s", error)
            yield wanted


def _withdraw(address: Path) -> None:
    with contextlib.suppress(OSError):  # without the lock, it means nothing
        address.unlink()


def _allow_many_connections() -> None:
    """Each takes a file descriptor, of which macOS starts a process with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(_DESCRIPTORS, hard)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
