"""Finds the server of a home folder, or starts one. Games with one home share one server."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from gamebots.errors import GamebotsError

# Away from the terminal's Ctrl-C, so that a child outlasts its parent for long enough to save.
DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}

_START_SECONDS = 120.0


def home_folder(home: str | Path | None) -> Path:
    chosen = home or os.environ.get("GAMEBOTS_HOME") or platformdirs.user_data_path("gamebots", False)
    return Path(chosen).expanduser().resolve()


def server_lock(home: Path) -> filelock.BaseFileLock:
    """Held by the server whose address is in `address_file`."""
    return filelock.FileLock(home / "locks" / "server", thread_local=False)


def address_file(home: Path) -> Path:
    return home / "server.address"


def find_server(home: Path) -> str | None:
    """The address of the home's server; "" while it starts or stops; None if there is none."""
    if not (home / "locks").is_dir():
        return None
    try:
        with server_lock(home).acquire(blocking=False):
            address_file(home).unlink(missing_ok=True)  # left by a server that was killed
            return None
    except filelock.Timeout:
        try:
            return address_file(home).read_text(encoding="utf-8")
        except OSError:  # Windows has PermissionError while it is being replaced
            return ""
    except OSError:  # no server can make itself known in a home that is read-only
        return None


def find_or_start_server(home: Path) -> str:
    started: _Started | None = None
    give_up = time.monotonic() + _START_SECONDS
    try:
        while not (address := (started and started.address) or find_server(home)):
            status = started.process.poll() if started else 0
            if time.monotonic() > give_up or status:
                said = started.log.read_text(encoding="utf-8", errors="replace")[-1000:] if started else ""
                raise GamebotsError(f"The bot server for {home} did not start. {said}")
            if address is None and status == 0:
                started = _Started(home)
            time.sleep(0.01)
    except OSError as error:
        raise GamebotsError(f"Bots cannot be kept in {home}: {error}. Choose another home.") from None
    return address


class _Started:
    """It tells its starter where it listens, since on a full or read-only disk no file can."""

    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.address, self.log = "", home / "server.log"
        try:
            log = self.log.open("wb")
        except OSError:
            self.log = Path(os.devnull)
            log = self.log.open("wb")
        # Not multiprocessing, which would run an unguarded game script again. -P keeps a game's own
        # random.py from shadowing Python's.
        command = [sys.executable, "-P", "-m", "gamebots_server", str(home)]
        # In a frozen game, PyInstaller would otherwise delete the server's files when the game ends.
        environment = os.environ | {"PYINSTALLER_RESET_ENVIRONMENT": "1"}
        with log:
            pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, env=environment, **pipes, **DETACHED)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with self.process:
            for line in self.process.stdout or ():
                if line.startswith(b"tcp://"):
                    self.address = line.decode().strip()
