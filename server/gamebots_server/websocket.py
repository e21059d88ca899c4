"""Carries a browser's messages to the server's socket, and the replies back."""

import asyncio
import contextlib
import logging
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any

import zmq
import zmq.asyncio
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from gamebots.client.connection import Connection
from gamebots.client.local_server import home_folder
from gamebots.errors import GamebotsError
from gamebots.protocol import MAX_FRAME_BYTES

log = logging.getLogger("gamebots")

# Not "null", which a sandboxed frame on any site can send.
_LOCAL_PAGE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?|file://")
_ORIGIN = re.compile(r"null|[a-z][a-z0-9+.-]*://[^/?#*\s]+")


def read_origin(given: str) -> str:
    """As a browser would send it."""
    origin = given.strip().lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise GamebotsError(f"{given!r} is not an origin. Write it like https://example.com, with no path.")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


class Bridge:
    """Each page gets a DEALER of its own, so that to the server it is a game like any other."""

    def __init__(self, port: int, origins: Sequence[str]) -> None:
        self._origins = {read_origin(origin) for origin in origins}
        self._refused: set[str] = set()
        try:
            self._listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise GamebotsError(
                f"Cannot listen on port {port}: {error.strerror}. Give another --websocket-port."
            ) from None
        self.address = f"ws://127.0.0.1:{self._listener.getsockname()[1]}"

    @contextlib.contextmanager
    def leading_to(self, server_address: str, home: Path | None = None) -> Iterator[None]:
        self._server_address, self._home = server_address, home_folder(home)
        loop = asyncio.SelectorEventLoop()  # pyzmq cannot use Windows's default loop
        stop = loop.create_future()
        thread = threading.Thread(target=loop.run_until_complete, args=[self._serve(stop)], daemon=True)
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(stop.set_result, None)
            thread.join()
            loop.close()

    async def _serve(self, stop: asyncio.Future[None]) -> None:
        async with serve(
            self._relay,
            sock=self._listener,
            process_request=self._check_origin,
            compression=None,
            ping_interval=None,  # a paused game must not be cut off
            open_timeout=2,
            close_timeout=1,
            max_size=2 * MAX_FRAME_BYTES,  # so that a frame a little too large earns `too_large`
        ):
            await stop

    def _check_origin(self, page: ServerConnection, request: Request) -> Response | None:
        """Any site that the user visits can reach a local port. Programs send no origin."""
        for origin in request.headers.get_all("Origin"):
            if origin not in self._origins and not _LOCAL_PAGE.fullmatch(origin):
                if origin not in self._refused and len(self._refused) < 100:
                    self._refused.add(origin)
                    log.warning(
                        "Refused a page from %r. If it is yours, list it with --origin.", origin[:200]
                    )
                return page.respond(HTTPStatus.FORBIDDEN, "List this page's origin with --origin.\n")
        return None

    async def _relay(self, page: ServerConnection) -> None:
        """The page is cut off when the server is lost, so that it rejoins as any other game does."""
        context = zmq.asyncio.Context.shadow(zmq.Context.instance())
        with contextlib.closing(Connection(self._server_address, self._home, context)) as connection:
            dealer: Any = connection.socket
            dealer.sndhwm, dealer.sndtimeo = 64, 5000
            hang_up: Any = connection.monitor.poll()  # a future, in this context
            jobs = _pass_requests(page, dealer), _pass_replies(dealer, page), hang_up
            tasks = [asyncio.ensure_future(job) for job in jobs]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()


async def _pass_requests(page: ServerConnection, dealer: zmq.asyncio.Socket) -> None:
    with contextlib.suppress(ConnectionClosed, zmq.Again):
        async for message in page:
            if isinstance(message, str):
                await page.close(CloseCode.UNSUPPORTED_DATA, "Send msgpack in binary messages.")
            else:
                await dealer.send(message)


async def _pass_replies(dealer: zmq.asyncio.Socket, page: ServerConnection) -> None:
    with contextlib.suppress(ConnectionClosed):
        while True:
            await page.send(await dealer.recv())
