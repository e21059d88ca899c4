"""The folder that keeps a user's bots, and the locks that give each bot one writer."""

import contextlib
import os
import shlex
import subprocess
import time
from pathlib import Path

import filelock

from gamebots.botfile import Card, StoredBot, bot_content, read_bot, read_card
from gamebots.client.local_server import home_folder
from gamebots.errors import GamebotsError, Refused, unknown
from gamebots.files import replace_file
from gamebots.protocol import check_bot_name, is_bot_name

BOT_FILE = "bot.safetensors"
SPARE_FILE = "spare.safetensors"
_HANDOVER_SECONDS = 40.0  # longer than a learner may outlive its server


def store(folder: Path, content: bytes) -> None:
    """Write a bot's file, and a spare copy against damage that comes from outside."""
    replace_file(folder / BOT_FILE, content)
    replace_file(folder / SPARE_FILE, content)


class Home:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = home_folder(path)
        self.bots = self.path / "bots"

    @property
    def option(self) -> str:
        """What a suggested command needs in order to act on this home, in any terminal."""
        if "GAMEBOTS_HOME" not in os.environ and self.path == home_folder(None):
            return ""
        quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return " " + quote(["--home", str(self.path)])

    def names(self) -> list[str]:
        return sorted(name for name in self._entries() if is_bot_name(name) and self._is_stored(name))

    def cards(self) -> dict[str, Card | GamebotsError]:
        found: dict[str, Card | GamebotsError] = {}
        for name in self.names():
            try:
                found[name] = read_card(self.bots / name / BOT_FILE)
            except GamebotsError as error:
                found[name] = self._with_offer(name, error)
        return found

    def folder(self, name: str) -> Path:
        check_bot_name(name)
        for other in self._entries():
            if other != name and other.lower() == name.lower() and self._is_stored(other):
                raise Refused(
                    "unknown_bot",
                    f"bot: {name!r} differs only in case from {other!r}, and Windows and macOS would mix "
                    f"them up. Write {other!r}, or choose another name.",
                )
        return self.bots / name

    def has(self, name: str) -> bool:
        return self._is_stored(self.folder(name).name)

    def existing(self, name: str) -> Path:
        if not self.has(name):
            raise Refused("unknown_bot", unknown("bot", name, self.names()))
        return self.bots / name

    def read(self, name: str) -> StoredBot:
        folder = self.existing(name)
        try:
            return read_bot(folder / BOT_FILE)
        except GamebotsError as error:
            raise self._with_offer(name, error) from None

    def read_name_or_file(self, bot: str) -> StoredBot:
        is_file = not is_bot_name(bot) or (not self.has(bot) and Path(bot).is_file())
        return read_bot(Path(bot)) if is_file else self.read(bot)

    def create(self, name: str, bot: StoredBot) -> None:
        """The caller has claimed the name."""
        self.folder(name).mkdir(parents=True, exist_ok=True)
        store(self.bots / name, bot_content(bot))

    def claim(self, name: str) -> filelock.BaseFileLock:
        """The right to change a bot, until the lock is released or this process ends."""
        check_bot_name(name)
        lock = self._lock(name, "owner")
        try:
            lock.acquire(blocking=False)
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(lock.release)
                # The learner of a killed server may still be saving.
                with self.learner_lock(name).acquire(timeout=_HANDOVER_SECONDS):
                    on_failure.pop_all()
        except filelock.Timeout:
            raise Refused(
                "busy",
                f"Bot {name!r} is being trained by another server or command. Stop it, or use a new name.",
            ) from None
        return lock

    def learner_lock(self, name: str) -> filelock.BaseFileLock:
        return self._lock(name, "learner")

    def shelf_lock(self) -> filelock.BaseFileLock:
        """Held while bots are added, moved or removed."""
        return self._lock("bots", "shelf")

    def _entries(self) -> list[str]:
        return os.listdir(self.bots) if self.bots.is_dir() else []  # noqa: PTH208 (far quicker)

    def _is_stored(self, name: str) -> bool:
        """A spare alone counts, or a new bot of that name would overwrite it."""
        return (self.bots / name / BOT_FILE).exists() or (self.bots / name / SPARE_FILE).exists()

    def _with_offer(self, name: str, error: GamebotsError) -> GamebotsError:
        spare = self.bots / name / SPARE_FILE
        try:
            steps, when = read_bot(spare).card.steps, time.localtime(spare.stat().st_mtime)
        except GamebotsError:
            return error
        return GamebotsError(
            f"{error} A good copy from {time.strftime('%Y-%m-%d %H:%M', when)} has {steps:,} steps. To go on "
            f"from it: gamebots bots restore {name}{self.option}"
        )

    def _lock(self, name: str, role: str) -> filelock.BaseFileLock:
        # Outside the bot's folder, which is moved while they are held.
        return filelock.FileLock(self.path / "locks" / f"{name.lower()}.{role}", thread_local=False)
