"""A league on disk, inside its bot's folder.

bot.safetensors           the best snapshot, which is what games get
league/table.json         members, results and ratings
league/snapshots/         a bot file for each snapshot
league/trainee/           the bot that is learning, which may be worse than the best
"""

import shutil
from pathlib import Path

import msgspec

from gamebots.botfile import StoredBot, read_bot, read_card, replace_file, write_bot
from gamebots.errors import GamebotsError, unknown
from gamebots_server.home import BOT_FILE, store
from gamebots_server.league.table import Member, Table


class Archive:
    """Whoever changes one has claimed the bot."""

    def __init__(self, bot_folder: Path, game: str = "") -> None:
        self.name = bot_folder.name
        self.folder = bot_folder / "league"
        self.trainee, self.report = self.folder / "trainee", self.folder / "report.html"
        self._bot_file, self._table_file = bot_folder / BOT_FILE, self.folder / "table.json"
        self.table = Table(game)
        if self._table_file.exists():
            try:
                self.table = msgspec.json.decode(self._table_file.read_bytes(), type=Table)
            except msgspec.DecodeError as error:
                raise GamebotsError(
                    f"{self._table_file} is damaged ({error}). Move its folder away to start a new league; "
                    "the bot stays as it is."
                ) from None

    def snapshot_file(self, name: str) -> Path:
        kept = [member.name for member in self.table.snapshots if member.kept]
        if name not in kept:
            raise GamebotsError(unknown(f"snapshot of {self.name!r}", name, kept))
        return self.folder / "snapshots" / f"{name}.safetensors"

    def add_snapshot(self, bot: StoredBot) -> Member:
        member = self.table.admit_snapshot(bot.card.steps)
        self.snapshot_file(member.name).parent.mkdir(parents=True, exist_ok=True)
        write_bot(self.snapshot_file(member.name), bot)
        return member

    def save(self, crowned: bool = False) -> None:
        """The table goes first: killed in between, the bot's file is just taken for a new snapshot."""
        files = {
            member.name: self.snapshot_file(member.name) for member in self.table.snapshots if member.kept
        }
        retired = self.table.thin()
        replace_file(self._table_file, msgspec.json.encode(self.table))
        if crowned and self.table.best:
            store(self._bot_file.parent, files[self.table.best].read_bytes())
        if retired:
            files[retired.name].unlink(missing_ok=True)

    def adopt_bot(self) -> None:
        """If the bot is new, or has learned elsewhere since, it is the best and training goes on from it."""
        best = self.table.best
        if best is None or read_card(self._bot_file) != read_card(self.snapshot_file(best)):
            self._restart_from(self.add_snapshot(read_bot(self._bot_file)).name)
        elif not (self.trainee / BOT_FILE).exists():
            self._restart_from(best)

    def roll_back(self, name: str) -> str:
        """Make a snapshot the bot. Returns the snapshot that holds the bot as it was."""
        read_bot(self.snapshot_file(name))
        best = self.table.best
        if best is None or read_card(self._bot_file) != read_card(self.snapshot_file(best)):
            best = self.add_snapshot(read_bot(self._bot_file)).name
        self._restart_from(name)
        return best

    def _restart_from(self, name: str) -> None:
        self.table.best = name
        if self.trainee.exists():
            shutil.rmtree(self.trainee)
        self.save(crowned=True)
        self.trainee.mkdir()
        replace_file(self.trainee / BOT_FILE, self._bot_file.read_bytes())
