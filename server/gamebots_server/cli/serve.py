"""gamebots serve"""

import contextlib
import logging
from typing import TYPE_CHECKING, Annotated

import typer

from gamebots.errors import GamebotsError
from gamebots.protocol import DEFAULT_ADDRESS
from gamebots_server.cli.common import HomeOption, progress_bar

if TYPE_CHECKING:
    from gamebots_server.websocket import Bridge

WEBSOCKET_PORT = 5758


def serve(
    bind: Annotated[
        str, typer.Option(metavar="ADDRESS", help="A loopback address. Port * takes a free one.")
    ] = DEFAULT_ADDRESS,
    websocket: Annotated[bool, typer.Option("--websocket", help="Serve browser games too.")] = False,
    websocket_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="PORT", help=f"{WEBSOCKET_PORT}; 0 takes a free one."),
    ] = None,
    origins: Annotated[
        list[str] | None,
        typer.Option(
            "--origin", metavar="URL", help="A site that may connect, beside local pages. Repeatable."
        ),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Host bots for any game that connects, until Ctrl-C."""
    from gamebots.botfile import StoredBot
    from gamebots.registry import DEFAULT_LEARNER
    from gamebots.spaces import Spaces
    from gamebots_server.home import Home
    from gamebots_server.server import Server, loopback
    from gamebots_server.workshop import warm_up

    address, bots = loopback(bind), Home(home)
    if not websocket and (origins or websocket_port is not None):
        raise GamebotsError("--origin and --websocket-port need --websocket.")
    port = WEBSOCKET_PORT if websocket_port is None else websocket_port
    bridge = _bridge(port, origins or []) if websocket else None
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    with progress_bar("serve"):
        warm_up(StoredBot.blank(Spaces(size=1, choices=(2,)), DEFAULT_LEARNER, {}, 0).policy)
    server = Server(bots, address)
    browsers = f"Browsers connect to {bridge.address}\n" if bridge else ""
    greeting = f"Listening on {server.address}\n{browsers}Bots are kept in {bots.path}"
    with bridge.leading_to(server.address) if bridge else contextlib.nullcontext():
        server.run(on_ready=lambda: print(greeting, flush=True))


def _bridge(port: int, origins: list[str]) -> "Bridge":
    try:
        from gamebots_server.websocket import Bridge
    except ModuleNotFoundError as error:
        raise GamebotsError(f"--websocket needs a library: pip install websockets ({error})") from None
    return Bridge(port, origins)
