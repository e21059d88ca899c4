"""The commands, and how their failures are shown."""

import io
import pkgutil
import sys
from typing import Annotated, Any

import typer
import typer.core

from gamebots.errors import GamebotsError
from gamebots_server.cli.common import printable

_COMMANDS = {
    "play": "play:play",
    "teach": "play:teach",
    "serve": "serve:serve",
    "relay": "serve:relay",
    "train": "train:train",
    "eval": "evaluate:evaluate",
    "selfplay": "selfplay:selfplay",
    "match": "match:match",
    "tournament": "match:tournament",
    "replay": "replay:replay",
    "export": "export:export",
    "check": "check:check",
    "status": "status:status",
    "bots": "bots:app",
    "keys": "keys:app",
    "learners": "learners:learners",
    "compare": "compare:compare",
    "reproduce": "reproduce:reproduce",
}


class _OnDemand(typer.core.TyperGroup):
    """Imports only the command that is run, since some load the compiler, which is slow."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:  # a typo is compared with them all
            self.commands[name] = _load(name)
        return self.commands.get(cmd_name)


def _load(name: str) -> Any:
    found, holder = pkgutil.resolve_name(f"gamebots_server.cli.{_COMMANDS[name]}"), typer.Typer()
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name)
    else:
        holder.command(name)(found)
    return typer.main.get_group(holder).commands[name]


app = typer.Typer(cls=_OnDemand, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gamebots {version('gamebots')}")
        raise typer.Exit


@app.callback()
def gamebots(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Game bots that learn while people play."""


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows is not UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="gamebots")
    except (GamebotsError, OSError) as error:
        sys.exit(printable(f"gamebots: {error}"))
