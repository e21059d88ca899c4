"""gamebots bots"""

import time
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import typer

from gamebots_server import shelf
from gamebots_server.cli.common import HomeOption, JsonOption, printable, show, show_table
from gamebots_server.cli.contest_options import read_named_bot
from gamebots_server.home import Home
from gamebots_server.summaries import summaries

app = typer.Typer(help="List and manage stored bots. Every change can be undone.")


def shared(context: typer.Context, home: Any, as_json: bool) -> tuple[Home, bool]:
    """--home and --json may stand before or after the subcommand."""
    outer = context.parent.params if context.parent else {}
    return Home(home or outer.get("home")), as_json or bool(outer.get("as_json"))


def stored_bots(home: Home) -> list[dict[str, Any]]:
    return summaries(home.cards(), {})


def show_bots(result: Any, bots: list[dict[str, Any]], as_json: bool, more: Sequence[str] = ()) -> None:
    if not bots:
        return show(result, as_json, "There are no bots yet.")
    fields = ("name", "learner", "steps", "updates", "recent_return", *more)
    rows = ([bot.get(field) for field in fields] for bot in bots)
    show_table(result, as_json, [field.replace("_", " ") for field in fields], rows)
    for bot in bots:
        if bot.get("error") and not as_json:
            print(printable(f"{bot['name']}: {bot['error']}"))


@app.callback(invoke_without_command=True)
def bots(context: typer.Context, home: HomeOption = None, as_json: JsonOption = False) -> None:
    if context.invoked_subcommand is None:
        list_bots(context, home, as_json)


@app.command("list")
def list_bots(context: typer.Context, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the bots."""
    stored, as_json = shared(context, home, as_json)
    found = stored_bots(stored)
    show_bots(found, found, as_json)


@app.command("delete", help="Move a bot to the trash.")
@app.command("reset", help="Start afresh: the next game to use this name gets a new bot, with any inputs.")
def remove(context: typer.Context, name: str, home: HomeOption = None, as_json: JsonOption = False) -> None:
    stored, as_json = shared(context, home, as_json)
    shelf.remove(stored, name, str(context.info_name))
    _done(stored, as_json, f"The old {name!r} is in the trash.")


@app.command()
def rename(
    context: typer.Context, name: str, new_name: str, home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Give a bot another name."""
    stored, as_json = shared(context, home, as_json)
    shelf.rename(stored, name, new_name)
    _done(stored, as_json, f"{name!r} is now {new_name!r}.")


@app.command()
def copy(
    context: typer.Context, source: str, name: str, home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Start a new bot from another, a bot file, or a snapshot BOT@NUMBER. Stored experience stays behind."""
    stored, as_json = shared(context, home, as_json)
    shelf.add(stored, name, read_named_bot(stored, source))
    show({"bot": name}, as_json, f"{name!r} starts as a copy of {source!r}.")


@app.command()
def restore(context: typer.Context, name: str, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Replace a bot's damaged file with its spare copy."""
    stored, as_json = shared(context, home, as_json)
    steps = shelf.restore(stored, name)
    _done(stored, as_json, f"{name!r} goes on from {steps:,} steps, and the damaged one is in the trash.")


@app.command()
def snapshots(
    context: typer.Context, name: str, home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """List the snapshots that `selfplay` has kept of a bot."""
    from gamebots_server.league.archive import Archive

    stored, as_json = shared(context, home, as_json)
    table = Archive(stored.existing(name)).table
    found = [
        {
            "snapshot": int(m.name),
            "steps": m.steps,
            "seconds": m.seconds,
            "rating": m.rating,
            "best": m.name == table.best,
        }
        for m in table.snapshots
        if m.kept
    ]
    if not found:
        return show(found, as_json, f"{name!r} has no snapshots. They are made by selfplay.")
    rows = ([*list(each.values())[:-1], "best" if each["best"] else ""] for each in found)
    show_table(found, as_json, ("snapshot", "steps", "seconds", "rating", ""), rows)


@app.command()
def rollback(
    context: typer.Context, name: str, snapshot: int, home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Make a snapshot the bot, and the place that training goes on from. Every snapshot is kept."""
    from gamebots_server.league.archive import Archive

    stored, as_json = shared(context, home, as_json)
    folder = stored.existing(name)
    with shelf.claimed(stored, name):
        before = Archive(folder).roll_back(str(snapshot))
    text = (
        f"{name!r} is now snapshot {snapshot}. To undo: gamebots bots rollback {name} {before}{stored.option}"
    )
    show({"bot": name, "snapshot": snapshot, "before": int(before)}, as_json, text)


@app.command()
def trash(context: typer.Context, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the changes that can be undone."""
    stored, as_json = shared(context, home, as_json)
    found = shelf.changes(stored)
    rows = (
        [c.number, c.action, c.bot, time.strftime("%Y-%m-%d %H:%M", time.localtime(c.when))] for c in found
    )
    show_table(msgspec.to_builtins(found), as_json, ("number", "change", "bot", "when"), rows)


@app.command()
def undo(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(help="From `bots trash`. By default, the last.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo a reset, rename, delete or restore. A newer bot that is in the way goes to the trash."""
    stored, as_json = shared(context, home, as_json)
    change = shelf.undo(stored, number)
    show(msgspec.to_builtins(change), as_json, f"{change.bot!r} is back.")


def _done(home: Home, as_json: bool, text: str) -> None:
    change = msgspec.to_builtins(shelf.changes(home)[-1])
    show(change, as_json, f"{text} To undo: gamebots bots undo{home.option}")
