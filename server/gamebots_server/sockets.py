"""Listening sockets: which addresses they may take, and how they are set up."""

import ipaddress
import re
from typing import Any

import zmq

from gamebots.errors import GamebotsError
from gamebots.protocol import MAX_FRAME_BYTES


def endpoint(address: str) -> tuple[str, bool]:
    """The address as libzmq binds it, and whether only this machine can reach it."""
    if match := re.fullmatch(r"tcp://(\*|localhost|[0-9.]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5}|\*)", address):
        host, port = {"localhost": "127.0.0.1", "*": "0.0.0.0"}.get(match[1], match[1]), match[2]
        try:
            if port == "*" or int(port) <= 65535:
                return f"tcp://{host}:{port}", ipaddress.ip_address(host.strip("[]")).is_loopback
        except ValueError:
            pass
    raise GamebotsError(f"{address!r} is not an address to listen on. Write it like tcp://127.0.0.1:5757.")


def loopback(address: str) -> str:
    """Anybody who reaches a socket that asks for no key can change every bot."""
    checked, is_local = endpoint(address)
    if not is_local:
        raise GamebotsError(
            f"{address} is not on loopback, so anybody could reach it. Use 127.0.0.1. For games on other "
            "machines, there is: gamebots serve --keys"
        )
    return checked


def router(context: zmq.Context, address: str, secret_key: bytes | None = None, **options: Any) -> zmq.Socket:
    """A bound ROUTER. With `secret_key`, the context must have a `Gate`, or it would admit every key."""
    address = endpoint(address)[0] if secret_key else loopback(address)
    socket = context.socket(zmq.ROUTER)
    socket.linger, socket.rcvhwm, socket.ipv6 = 0, 64, "[" in address
    socket.backlog = 1024  # every game comes back at once after a restart
    # Past this libzmq hangs up with no word, so it is well above the size that earns `too_large`.
    socket.maxmsgsize = 4 * MAX_FRAME_BYTES
    if secret_key:
        socket.curve_server, socket.curve_secretkey, socket.zap_domain = True, secret_key, b"gamebots"
        socket.tcp_keepalive = 1  # or a machine that vanishes keeps its connection for ever
    for name, value in options.items():  # most hold only for later binds
        setattr(socket, name, value)
    try:
        socket.bind(address)
    except zmq.ZMQError as error:
        socket.close()
        raise GamebotsError(
            f"Cannot listen on {address}: {error.strerror}. Stop what uses it, or give another port."
        ) from None
    return socket
