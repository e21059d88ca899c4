"""gamebots serve"""

import logging
from typing import Annotated

import typer

from gamebots.botfile import StoredBot
from gamebots.protocol import DEFAULT_ADDRESS
from gamebots.registry import DEFAULT_LEARNER
from gamebots.spaces import Spaces
from gamebots_server.cli.common import HomeOption, progress_bar
from gamebots_server.home import Home


def serve(
    bind: Annotated[
        str, typer.Option(metavar="ADDRESS", help="A loopback address. Port * takes a free one.")
    ] = DEFAULT_ADDRESS,
    home: HomeOption = None,
) -> None:
    """Host bots for any game that connects, until Ctrl-C."""
    from gamebots_server.server import Server, loopback
    from gamebots_server.workshop import warm_up

    address, bots = loopback(bind), Home(home)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    with progress_bar("serve"):
        warm_up(StoredBot.blank(Spaces(size=1, choices=(2,)), DEFAULT_LEARNER, {}, 0).policy)
    server = Server(bots, address)
    server.run(
        on_ready=lambda: print(f"Listening on {server.address}\nBots are kept in {bots.path}", flush=True)
    )
