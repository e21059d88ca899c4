"""Options and output that the commands share."""

import contextlib
import json
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from gamebots.botfile import StoredBot
from gamebots.errors import GamebotsError
from gamebots.game import GameInfo
from gamebots.registry import find_game, read_options
from gamebots.spaces import Spaces

GameArgument = Annotated[
    str, typer.Argument(metavar="GAME", help="tennis, cartpole, mountaincar, gym:ID, or a plug-in's name.")
]
HomeOption = Annotated[
    Path | None, typer.Option("--home", metavar="DIR", help="Where bots are kept; or set GAMEBOTS_HOME.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
BotOption = Annotated[
    str | None, typer.Option("--bot", help="The bot. By default it is named after the game.")
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, max=2**62, help="One seed gives one result.")]
LearnerOption = Annotated[
    str | None, typer.Option("--learner", help="For a new bot; `gamebots learners` lists them.")
]
WithOption = Annotated[
    list[str] | None, typer.Option("--with", metavar="NAME=VALUE", help="An option of the game. Repeatable.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting of the learner. Repeatable."),
]

# Names and messages are text, never markup.
console = Console(markup=False, highlight=False, emoji=False)


def pairs(given: list[str] | None) -> dict[str, str]:
    for pair in given or []:
        if "=" not in pair:
            raise GamebotsError(f"{pair!r} has no value. Write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in given or [])


def game_and_options(game: str, given: list[str] | None) -> tuple[GameInfo, Any]:
    info = find_game(game)
    return info, read_options(pairs(given), info.options, f"option of {game}")


def default_bot_name(game: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", game.removeprefix("gym:"))[-64:].strip("-")


def check_can_play(name: str, bot: StoredBot, game: str, spaces: Spaces) -> None:
    if differences := bot.card.spaces.differences(spaces):
        raise GamebotsError(f"Bot {name!r} was not made for {game}: {'; '.join(differences)}.")


def printable(text: str) -> str:
    """Messages quote games and files, and a terminal would obey the control codes in them."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def show(result: Any, as_json: bool, text: str) -> None:
    print(json.dumps(result) if as_json else printable(text))


def show_table(result: Any, as_json: bool, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if as_json:
        print(json.dumps(result))
        return
    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    console.print(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    return "-" if value is None else f"{value:,}" if type(value) is int else printable(str(value))


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float | None, str], None]]:
    """Gives a function that takes the share done, if known, and a note. Only a terminal shows the bar."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns,
        TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        disable=not sys.stderr.isatty(),
    ) as progress:
        task = progress.add_task(title, total=None, note="starting (the first start compiles)")
        yield lambda done, note: progress.update(
            task, total=None if done is None else 1, completed=done or 0, note=note
        )


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that work stops where it can be saved whole."""
    stop = threading.Event()
    before = {kind: signal.signal(kind, lambda *_: stop.set()) for kind in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
