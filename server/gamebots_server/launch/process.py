"""One running copy of a user's game, with a socket of its own."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time

import zmq

from gamebots.client.local_server import DETACHED
from gamebots.errors import GamebotsError
from gamebots.protocol import MAX_FRAME_BYTES
from gamebots_server import ONE_THREAD

SILENCE_SECONDS = 180.0  # an engine may have to import or build a project before it says hello
_HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
_POLL_MILLISECONDS = 100


class GameProcess:
    def __init__(self, command: str, bot: str, seed: int, learn: bool) -> None:
        self._command = command
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.ROUTER)
        self._socket = socket
        socket.linger, socket.rcvtimeo, socket.maxmsgsize = 0, _POLL_MILLISECONDS, 4 * MAX_FRAME_BYTES
        socket.bind("tcp://127.0.0.1:*")
        told = {
            "GAMEBOTS_ADDRESS": socket.getsockopt_string(zmq.LAST_ENDPOINT),
            "GAMEBOTS_BOT": bot,
            "GAMEBOTS_SEED": str(seed % 2**31),  # every engine has a whole number this large
            "GAMEBOTS_CLOCK": "lockstep",
            "GAMEBOTS_LEARN": str(int(learn)),
        }
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            shell=True,
            env=_HEADLESS | ONE_THREAD | dict(os.environ) | told,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            **DETACHED,
        )
        self._silent_since: float | None = None
        self.finished = False  # it ended by itself, with no error

    def receive(self) -> list[bytes] | None:
        """The next message, unless none comes for a moment."""
        with contextlib.suppress(zmq.Again):
            frames, self._silent_since = self._socket.recv_multipart(), None
            return frames
        self._silent_since = self._silent_since or time.monotonic()
        if status := self._process.poll():
            raise self.failure(f"ended with status {status}")
        if time.monotonic() - self._silent_since > SILENCE_SECONDS:
            raise self.failure(f"sent nothing to GAMEBOTS_ADDRESS for {SILENCE_SECONDS:g} s")
        self.finished = status == 0
        return None

    def send(self, frames: list[bytes]) -> None:
        self._socket.send_multipart(frames)

    def failure(self, what: str) -> GamebotsError:
        self._output.seek(max(self._output.seek(0, os.SEEK_END) - 2000, 0))
        said = self._output.read().decode(errors="replace").strip()
        return GamebotsError(f"The game ({self._command}) {what}." + (said and f" Its last output:\n{said}"))

    def ask_to_stop(self) -> None:
        self._signal(forcibly=False)

    def close(self) -> None:
        """Ends the shell and all that it started."""
        self.ask_to_stop()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        self._signal(forcibly=True)
        self._process.wait()
        self._socket.close()
        self._output.close()

    def _signal(self, forcibly: bool) -> None:
        if sys.platform == "win32":
            if forcibly and self._process.poll() is None:
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True)
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL if forcibly else signal.SIGTERM)
