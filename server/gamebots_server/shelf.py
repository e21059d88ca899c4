"""Changes to the bots in a home. Nothing is erased: a bot that is removed goes to the trash."""

import contextlib
import logging
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from gamebots.botfile import StoredBot, read_bot
from gamebots.client.connection import ask
from gamebots.client.local_server import find_server
from gamebots.errors import GamebotsError, Refused
from gamebots.files import move, replace_file
from gamebots_server.home import BOT_FILE, SPARE_FILE, Home

log = logging.getLogger("gamebots")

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
                ask(address, {"type": "release", "bot": name}, home=home.path)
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
    with home.shelf_lock(), claimed(home, name):
        home.existing(name)
        _discard(home, name, action)


def rename(home: Home, name: str, new_name: str) -> None:
    with home.shelf_lock():
        _move(home, name, new_name)
        _record(home, "rename", name, new_name)


def add(home: Home, name: str, bot: StoredBot) -> None:
    if not add_if_new(home, name, bot):
        raise _taken(name)


def add_if_new(home: Home, name: str, bot: StoredBot) -> bool:
    """Of several who try at once one succeeds, and the others leave its game undisturbed."""
    with home.shelf_lock():
        if home.has(name):
            return False
        with claimed(home, name):
            if is_new := not home.has(name):
                home.create(name, bot)
        return is_new


def restore(home: Home, name: str) -> int:
    """Put the spare copy in place of the bot's file. Returns its steps."""
    folder = home.existing(name)
    with home.shelf_lock(), claimed(home, name):
        steps = read_bot(folder / SPARE_FILE).card.steps
        entry = _record(home, "restore", name)
        move(shutil.copytree(folder, entry / "draft"), entry / "bot")
        replace_file(folder / BOT_FILE, (folder / SPARE_FILE).read_bytes())
    return steps


def changes(home: Home) -> list[Change]:
    """Those that can be undone, oldest first."""
    found = []
    for note in (home.path / "trash").glob("*/change.json"):
        try:
            change = msgspec.json.decode(note.read_bytes(), type=Change)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            log.warning("%s is damaged (%s), so that change can be undone only by hand.", note, error)
            continue
        if change.renamed_to or (note.parent / "bot").exists():  # or it was cut short, and changed nothing
            found.append(change)
    return sorted(found, key=lambda change: change.number)


def undo(home: Home, number: int | None) -> Change:
    with home.shelf_lock():
        return _undo(home, number)


def _undo(home: Home, number: int | None) -> Change:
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
            move(entry / "bot", home.folder(change.bot))
    shutil.rmtree(entry)
    return change


def _move(home: Home, name: str, new_name: str) -> None:
    source = home.existing(name)
    with contextlib.ExitStack() as claims:
        claims.enter_context(claimed(home, name))
        if new_name.lower() != name.lower() or new_name == name:
            if home.has(new_name):
                raise _taken(new_name)
            claims.enter_context(claimed(home, new_name))
        move(source, home.bots / new_name)


def _taken(name: str) -> GamebotsError:
    return GamebotsError(f"There is already a bot named {name!r}. Choose another name, or delete that one.")


def _discard(home: Home, name: str, action: str) -> None:
    move(home.folder(name), _record(home, action, name) / "bot")


def _record(home: Home, action: str, name: str, renamed_to: str | None = None) -> Path:
    trash = home.path / "trash"
    number = 1 + max((int(entry.name) for entry in trash.glob("*") if entry.name.isdecimal()), default=0)
    entry = trash / str(number)
    entry.mkdir(parents=True)
    change = Change(number, action, name, time.time(), renamed_to)
    replace_file(entry / "change.json", msgspec.json.encode(change))
    return entry
