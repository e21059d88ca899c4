"""The commands, and how their failures are shown."""

import sys

import typer

from gamebots.errors import GamebotsError
from gamebots_server.cli import (
    bots,
    check,
    compare,
    evaluate,
    export,
    keys,
    learners,
    match,
    play,
    replay,
    reproduce,
    selfplay,
    serve,
    status,
    train,
)
from gamebots_server.cli.common import printable

app = typer.Typer(
    help="Game bots that learn while people play.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("play")(play.play)
app.command("teach")(play.teach)
app.command()(serve.serve)
app.command()(serve.relay)
app.command()(train.train)
app.command("eval")(evaluate.evaluate)
app.command()(selfplay.selfplay)
app.command()(match.match)
app.command()(match.tournament)
app.command()(replay.replay)
app.command()(export.export)
app.command()(check.check)
app.command()(status.status)
app.add_typer(bots.app, name="bots")
app.add_typer(keys.app, name="keys")
app.command()(learners.learners)
app.command()(compare.compare)
app.command()(reproduce.reproduce)


def run() -> None:
    try:
        app(prog_name="gamebots")
    except (GamebotsError, OSError) as error:
        sys.exit(printable(f"gamebots: {error}"))
