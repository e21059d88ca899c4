"""The client keys that a home allows, and the gate that holds a server's connections to them."""

import contextlib
import logging
import threading
from pathlib import Path

import filelock
import zmq

from gamebots.client.keys import public_key, read_key
from gamebots.errors import GamebotsError, unknown
from gamebots.files import replace_file

log = logging.getLogger("gamebots")

_REREAD_SECONDS = 0.5
_MOST_LOGGED = 100


class AllowList:
    """A text file that may be edited by hand: a key and a name on each line, and # before a comment."""

    def __init__(self, home: Path) -> None:
        self.path = home / "keys" / "allowed.txt"
        self._lock = filelock.FileLock(home / "locks" / "keys")

    def read(self) -> dict[bytes, str]:
        allowed = {}
        for number, line in enumerate(self._lines(), 1):
            if words := _words(line):
                try:
                    allowed[read_key(words[0])] = " ".join(words[1:])
                except GamebotsError as error:
                    raise GamebotsError(f"{self.path}, line {number}: {error}") from None
        return allowed

    def allow(self, key: bytes, name: str) -> None:
        if not name.isprintable() or "#" in name:
            raise GamebotsError(f"{name!r} cannot name a key. Leave out # and control characters.")
        with self._lock:
            self._write([*self._lines_without({key}), f"{key.hex()} {name}".strip()])

    def revoke(self, key_or_name: str) -> int:
        """Returns how many keys that was."""
        with self._lock:
            allowed, wanted = self.read(), " ".join(key_or_name.split()).casefold()
            keys = {key for key, name in allowed.items() if wanted and wanted in (key.hex(), name.casefold())}
            if not keys:
                raise GamebotsError(unknown("key", key_or_name, [n or k.hex() for k, n in allowed.items()]))
            self._write(self._lines_without(keys))
        return len(keys)

    def _lines(self) -> list[str]:
        try:
            return self.path.read_text(encoding="utf-8-sig").splitlines()
        except FileNotFoundError:
            return []
        except UnicodeDecodeError:
            raise GamebotsError(f"{self.path} is not in UTF-8. Save it again as that.") from None

    def _lines_without(self, keys: set[bytes]) -> list[str]:
        unwanted = [[key.hex()] for key in keys]
        return [line for line in self._lines() if _words(line.lower())[:1] not in unwanted]

    def _write(self, lines: list[str]) -> None:
        self.path.parent.mkdir(exist_ok=True, mode=0o700)
        replace_file(self.path, "".join(f"{line}\n" for line in lines).encode())


def _words(line: str) -> list[str]:
    return line.partition("#")[0].split()


class Gate:
    """Answers libzmq's question about each new connection (ZAP, RFC 27), until the context ends.

    pyzmq's own authenticator runs on an event loop that its sockets cannot use on Windows.
    """

    def __init__(self, context: zmq.Context, home: Path) -> None:
        self._list, self._own = AllowList(home), public_key(home).hex()
        self.allowed = {self._own}  # in hex, as each message's User-Id is
        self._logged: set[str] = set()
        self._reread()
        socket = context.socket(zmq.REP)
        socket.linger, socket.rcvtimeo = 0, int(1000 * _REREAD_SECONDS)
        socket.bind("inproc://zeromq.zap.01")
        threading.Thread(target=self._keep, args=[socket], daemon=True).start()

    def _keep(self, socket: zmq.Socket) -> None:
        with socket, contextlib.suppress(zmq.ContextTerminated):
            while True:
                try:
                    version, number, _, peer, _, _, key = socket.recv_multipart()
                except zmq.Again:
                    self._reread()
                    continue
                self._reread()
                if key.hex() in self.allowed:
                    socket.send_multipart([version, number, b"200", b"", key.hex().encode(), b""])
                else:
                    socket.send_multipart([version, number, b"400", b"", b"", b""])
                    self._log_once(f"Refused the key {key.hex()} from {peer.decode()}.")

    def _reread(self) -> None:
        try:
            self.allowed = {self._own, *(key.hex() for key in self._list.read())}
        except (GamebotsError, OSError) as error:  # the edit may have been meant to shut somebody out
            self.allowed = {self._own}
            self._log_once(f"{error} Until that is put right, no listed key is allowed.")

    def _log_once(self, message: str) -> None:
        if message not in self._logged and len(self._logged) < _MOST_LOGGED:
            self._logged.add(message)
            log.warning("%s", message)
