"""What the commands that play matches, judge bots or launch games have in common."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gamebots.confidence import Interval
from gamebots.errors import GamebotsError
from gamebots.protocol import is_bot_name
from gamebots_server.cli.common import default_bot_name

if TYPE_CHECKING:
    from gamebots.botfile import StoredBot
    from gamebots_server.home import Home

MaybeGameArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="GAME",
        help="tennis, arena, cartpole, mountaincar, gym:ID, module:Class or a plug-in. Optional with --run.",
    ),
]
RunOption = Annotated[
    str | None, typer.Option("--run", metavar="COMMAND", help="Launch your own game, headless, with this.")
]
CopiesOption = Annotated[
    int | None, typer.Option("--copies", min=1, max=256, help="How many copies --run launches.")
]
SkillOption = Annotated[
    float, typer.Option("--skill", min=0, max=1, help="Below 1, the bot is slower and less precise.")
]
EXIT_STATUS = {"passed": 0, "failed": 1, "undecided": 3}  # 2 is a misused command
AT_LEAST_HELP = "Exit with 0 if the whole 95% interval reaches this, 1 if none of it does, and otherwise 3."


def check_game_or_run(game: str | None, run: str | None, copies: int | None, **unfit: Any) -> None:
    """`unfit` has the options, by name, that only a game inside Python can take."""
    if run is None:
        if game is None:
            raise GamebotsError("Name a GAME, or launch your own with --run COMMAND.")
        if copies is not None:
            raise GamebotsError("--copies counts the copies that --run launches. Give --run COMMAND too.")
    elif not run.strip():
        raise GamebotsError("--run is empty. Give the command that starts your game.")
    elif given := [f"--{name.rstrip('_')}" for name, value in unfit.items() if value]:
        raise GamebotsError(f"{' and '.join(given)} cannot go with --run: the game is not inside Python.")


def bot_name(bot: str | None, game: str | None) -> str:
    if bot is None and game is None:
        raise GamebotsError("Say which bot the game should get, with --bot NAME.")
    return bot or default_bot_name(game or "")


def read_named_bot(home: Home, text: str) -> StoredBot:
    """A bot's name, a bot file, or NAME@NUMBER for a snapshot."""
    name, _, number = text.rpartition("@")
    if not (number.isdecimal() and is_bot_name(name)):
        return home.read_name_or_file(text)
    from gamebots.botfile import read_bot
    from gamebots_server.league.archive import Archive

    return read_bot(Archive(home.existing(name)).snapshot_file(number))


def judged(interval: Interval, at_least: float | None) -> dict[str, Any]:
    """The fields of a result that tell its interval, and what it says of the bar."""
    fields: dict[str, Any] = {"interval": [end if math.isfinite(end) else None for end in interval]}
    return (
        fields if at_least is None else fields | {"at_least": at_least, "verdict": interval.verdict(at_least)}
    )


def verdict_text(result: dict[str, Any], bar: str, more: str) -> str:
    texts = {
        "passed": f"\nPassed: it is at least {bar}.",
        "failed": f"\nFailed: it is below {bar}.",
        "undecided": f"\nUndecided: too few {more} to tell it from {bar}. Raise --{more}.",
    }
    return texts.get(result.get("verdict", ""), "")


def exit_by_verdict(result: dict[str, Any]) -> None:
    raise typer.Exit(EXIT_STATUS[result.get("verdict", "passed")])
