"""gamebots status"""

from typing import Annotated

import typer

from gamebots.client.link import ask
from gamebots.client.local_server import find_server
from gamebots_server.cli.bots import show_bots, stored_bots
from gamebots_server.cli.common import HomeOption, JsonOption
from gamebots_server.home import Home


def status(
    server: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="By default, the home's own server.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how each bot is learning."""
    stored = Home(home)
    address = server or find_server(stored.path) or None
    bots = ask(address, {"type": "status"})["bots"] if address else stored_bots(stored)
    if not as_json:
        print(f"Server: {address}" if address else f"No server is running for {stored.path}.")
    show_bots({"server": address, "bots": bots}, bots, as_json, ("dropped", "sessions"))
