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
        except FileNotFoundError:
            return ""


def find_or_start_server(home: Path) -> str:
    log = home / "server.log"
    started: subprocess.Popen[bytes] | None = None
    give_up = time.monotonic() + _START_SECONDS
    try:
        while not (address := find_server(home)):
            if time.monotonic() > give_up or (started and started.poll()):
                said = log.read_text(encoding="utf-8", errors="replace")[-1000:] if started else ""
                raise GamebotsError(f"The bot server for {home} did not start. {said}")
            if address is None and (started is None or started.poll() is not None):
                started = _start(home, log)
            time.sleep(0.01)
    except OSError as error:
        raise GamebotsError(f"Bots cannot be kept in {home}: {error}. Choose another home.") from None
    return address


def _start(home: Path, log: Path) -> subprocess.Popen[bytes]:
    home.mkdir(parents=True, exist_ok=True)
    # Not multiprocessing, which would run an unguarded game script again. -P keeps a game's own
    # random.py from shadowing Python's.
    command = [sys.executable, "-P", "-m", "gamebots_server", str(home)]
    # In a frozen game, PyInstaller would otherwise delete the server's files when the game ends.
    environment = os.environ | {"PYINSTALLER_RESET_ENVIRONMENT": "1"}
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, **DETACHED
        )
    threading.Thread(target=process.wait, daemon=True).start()
    return process
