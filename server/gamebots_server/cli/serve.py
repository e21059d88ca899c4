"""gamebots serve, and gamebots relay"""

import contextlib
import logging
import socket
from typing import TYPE_CHECKING, Annotated

import typer

from gamebots.errors import GamebotsError
from gamebots.protocol import DEFAULT_ADDRESS
from gamebots_server.cli.common import HomeOption, progress_bar, stop_requests
from gamebots_server.home import Home
from gamebots_server.sockets import endpoint, loopback

if TYPE_CHECKING:
    from gamebots_server.websocket import Bridge

WEBSOCKET_PORT = 5758

BindOption = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen. Port * takes a free one.")]
WebsocketOption = Annotated[bool, typer.Option("--websocket", help="Serve this machine's browser games too.")]
PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, metavar="PORT", help=f"{WEBSOCKET_PORT}; 0 takes a free one.")
]
OriginsOption = Annotated[
    list[str] | None,
    typer.Option("--origin", metavar="URL", help="A site that may connect, beside local pages. Repeatable."),
]


def serve(
    bind: BindOption = DEFAULT_ADDRESS,
    keys: Annotated[
        bool, typer.Option("--keys", help="Encrypt, and admit only allowed keys. Needed beyond loopback.")
    ] = False,
    websocket: WebsocketOption = False,
    websocket_port: PortOption = None,
    origins: OriginsOption = None,
    home: HomeOption = None,
) -> None:
    """Host bots for any game that connects, until Ctrl-C."""
    bots = Home(home)
    check_access(bind, keys, bots)
    bridge = _wanted_bridge(websocket, websocket_port, origins)

    from gamebots.botfile import StoredBot
    from gamebots.registry import DEFAULT_LEARNER
    from gamebots.spaces import Spaces
    from gamebots_server.server import Server
    from gamebots_server.workshop import warm_up

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    with progress_bar("serve"):
        warm_up(StoredBot.blank(Spaces(size=1, choices=(2,)), DEFAULT_LEARNER, {}, 0).policy)
    server = Server(bots, bind, keys)
    lines = [f"Listening on {server.address}", *_browser_lines(bridge), f"Bots are kept in {bots.path}"]
    if server.local_address != server.address:
        key, port = server.address.partition("@")[0], server.address.rpartition(":")[2]
        lines.append(f"Other machines connect to {key}@{socket.gethostname()}:{port}")
    with bridge.leading_to(server.local_address, bots.path) if bridge else contextlib.nullcontext():
        server.run(on_ready=lambda: print(*lines, sep="\n", flush=True))


def relay(
    server: Annotated[str, typer.Argument(metavar="ADDRESS", help="As `serve --keys` prints it.")],
    bind: BindOption = DEFAULT_ADDRESS,
    websocket: WebsocketOption = False,
    websocket_port: PortOption = None,
    origins: OriginsOption = None,
    home: HomeOption = None,
) -> None:
    """Carry this machine's games to a server that asks for a key, until Ctrl-C."""
    from gamebots_server.relay import Relay

    bind, bots = loopback(bind), Home(home)
    bridge = _wanted_bridge(websocket, websocket_port, origins)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    carrier = Relay(server, bots.path, bind)
    with (
        stop_requests() as stop,
        bridge.leading_to(carrier.address, bots.path) if bridge else contextlib.nullcontext(),
    ):
        print(f"Listening on {carrier.address}", *_browser_lines(bridge), sep="\n", flush=True)
        carrier.run(stop)


def check_access(bind: str, keys: bool, home: Home) -> None:
    from gamebots_server.access import AllowList

    endpoint(bind) if keys else loopback(bind)
    if keys and not AllowList(home.path).read():
        raise GamebotsError(
            "No key is allowed yet. Run `gamebots keys` on the game's machine, and then here: "
            f"gamebots keys allow KEY NAME{home.option}"
        )


def _wanted_bridge(websocket: bool, port: int | None, origins: list[str] | None) -> Bridge | None:
    if not websocket:
        if origins or port is not None:
            raise GamebotsError("--origin and --websocket-port need --websocket.")
        return None
    return _bridge(WEBSOCKET_PORT if port is None else port, origins or [])


def _bridge(port: int, origins: list[str]) -> Bridge:
    try:
        from gamebots_server.websocket import Bridge
    except ModuleNotFoundError as error:
        raise GamebotsError(f"--websocket needs a library: pip install websockets ({error})") from None
    return Bridge(port, origins)


def _browser_lines(bridge: Bridge | None) -> list[str]:
    return [f"Browsers connect to {bridge.address}"] if bridge else []
