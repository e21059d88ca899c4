"""gamebots status"""

import time
from typing import Annotated, Any

import typer

from gamebots.client.connection import ask
from gamebots.client.local_server import find_server
from gamebots.errors import GamebotsError
from gamebots_server.cli.bots import show_bots, stored_bots
from gamebots_server.cli.common import HomeOption, JsonOption, console, printable, stop_requests
from gamebots_server.home import Home

_LOOK_SECONDS = 1.0
_PATIENCE_SECONDS = 3.0  # of the dashboard, which asks again


def status(
    server: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="By default, the home's own server.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="A live dashboard, until Ctrl-C.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how each bot is learning."""
    if watch and as_json:
        raise GamebotsError("--watch draws a dashboard, so it takes no --json.")
    if watch:
        return _watch(server, Home(home))
    heading, result = _look(server, Home(home))
    if not as_json:
        print(printable(heading))
    show_bots(result, result["bots"], as_json, ("dropped", "sessions"))


def _look(server: str | None, home: Home, seconds: float = 30.0) -> tuple[str, dict[str, Any]]:
    address = server or find_server(home.path)
    if not address:
        return f"No server is running for {home.path}.", {"server": None, "bots": stored_bots(home)}
    reply = ask(address, {"type": "status"}, seconds, home.path)
    unread = reply.get("unread", 0)
    heading = f"Server: {address}" + (f". Games left {unread:,} replies unread." if unread else "")
    return heading, {"server": address, "bots": reply["bots"], "unread": unread}


def _watch(server: str | None, home: Home) -> None:
    from rich.live import Live

    from gamebots_server.cli.dashboard import Dashboard

    dashboard = Dashboard()
    with stop_requests() as stop, Live(dashboard, console=console, auto_refresh=False) as live:
        while not stop.is_set():
            try:
                heading, result = _look(server, home, _PATIENCE_SECONDS)
            except GamebotsError as error:  # it may be restarting
                heading, result = str(error), {"bots": []}
            dashboard.note(heading, result["bots"], time.monotonic())
            live.refresh()
            stop.wait(_LOOK_SECONDS)
