"""Changes to the bots in a home. Nothing is erased: a bot that is removed goes to the trash."""

import contextlib
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from gamebots.botfile import StoredBot, replace_file
from gamebots.client.link import ask
from gamebots.client.local_server import find_server
from gamebots.errors import GamebotsError, Refused
from gamebots_server.home import Home

_STOPPING_SECONDS = 2.0  # for the server of a game that has just closed to save and go


class Change(msgspec.Struct):
    number: int
    action: str
    bot: str
    when: float
    renamed_to: str | None = None


@contextlib.contextmanager
def claimed(home: Home, name: str) -> Iterator[None]:
    """Be the bot's one writer. The home's server gives up a bot that no game is teaching."""
    give_up = time.monotonic() + _STOPPING_SECONDS
    while True:
        try:
            lock = home.claim(name)
            break
        except Refused as refusal:
            if refusal.code != "busy" or time.monotonic() > give_up:
                raise
        try:
            if address := find_server(home.path):
                ask(address, {"type": "release", "bot": name})
        except GamebotsError:
            if time.monotonic() + 0.1 > give_up:
                raise
        time.sleep(0.05)
    try:
        yield
    finally:
        lock.release()


def remove(home: Home, name: str, action: str) -> None:
    home.existing(name)
    with claimed(home, name):
        _discard(home, name, action)


def rename(home: Home, name: str, new_name: str) -> None:
    _move(home, name, new_name)
    _record(home, "rename", name, new_name)


def add(home: Home, name: str, bot: StoredBot) -> None:
    _require_free(home, name)
    with claimed(home, name):
        _require_free(home, name)
        home.create(name, bot)


def changes(home: Home) -> list[Change]:
    """Those that can be undone, oldest first."""
    notes = (home.path / "trash").glob("*/change.json")
    return sorted((msgspec.json.decode(n.read_bytes(), type=Change) for n in notes), key=lambda c: c.number)


def undo(home: Home, number: int | None) -> Change:
    matching = [change for change in changes(home) if number in (None, change.number)]
    if not matching:
        raise GamebotsError(f"There is no such change to undo. See: gamebots bots trash{home.option}")
    change = matching[-1]
    entry = home.path / "trash" / str(change.number)
    if change.renamed_to:
        _move(home, change.renamed_to, change.bot)
    else:
        with claimed(home, change.bot):
            if home.folder(change.bot).exists():
                _discard(home, change.bot, "replace")
            (entry / "bot").rename(home.folder(change.bot))
    shutil.rmtree(entry)
    return change


def _move(home: Home, name: str, new_name: str) -> None:
    source = home.existing(name)
    with contextlib.ExitStack() as claims:
        claims.enter_context(claimed(home, name))
        if new_name.lower() != name.lower() or new_name == name:
            _require_free(home, new_name)
            claims.enter_context(claimed(home, new_name))
        source.rename(home.bots / new_name)


def _require_free(home: Home, name: str) -> None:
    if home.has(name):
        raise GamebotsError(
            f"There is already a bot named {name!r}. Choose another name, or delete that one."
        )


def _discard(home: Home, name: str, action: str) -> None:
    home.folder(name).rename(_record(home, action, name) / "bot")


def _record(home: Home, action: str, name: str, renamed_to: str | None = None) -> Path:
    trash = home.path / "trash"
    number = 1 + max((int(entry.name) for entry in trash.glob("*") if entry.name.isdecimal()), default=0)
    entry = trash / str(number)
    entry.mkdir(parents=True)
    change = Change(number, action, name, time.time(), renamed_to)
    replace_file(entry / "change.json", msgspec.json.encode(change))
    return entry
