"""A home's own CURVE key, and addresses that carry a server's: tcp://KEY@host:port."""

import re
from pathlib import Path
from typing import Literal

import filelock
import msgspec
import zmq
from zmq.utils import z85

from gamebots.errors import GamebotsError
from gamebots.files import replace_file


class _KeyFile(msgspec.Struct):
    gamebots: Literal[1]  # the format
    secret: str


def read_key(text: str) -> bytes:
    """Keys are written in hex: ZeroMQ's own notation is full of characters that a shell acts on."""
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise GamebotsError(f"{text[:80]!r} is not a key: 64 of 0-9 and a-f, as `gamebots keys` prints.")
    return bytes.fromhex(text)


def secret_key(home: Path) -> bytes:
    """Made on first use."""
    path = home / "keys" / "secret.json"
    if not path.exists():
        with filelock.FileLock(home / "locks" / "keys"):
            if not path.exists():
                path.parent.mkdir(exist_ok=True, mode=0o700)
                made = _KeyFile(1, z85.decode(zmq.curve_keypair()[1]).hex())
                replace_file(path, msgspec.json.encode(made), mode=0o600)
    try:
        return read_key(msgspec.json.decode(path.read_bytes(), type=_KeyFile).secret)
    except msgspec.DecodeError, UnicodeDecodeError, GamebotsError:  # whose words might quote the secret
        raise GamebotsError(
            f"{path} is damaged, or is from a newer gamebots. Move it away, and a new key will be made."
        ) from None


def public_key(home: Path) -> bytes:
    return z85.decode(zmq.curve_public(z85.encode(secret_key(home))))


def split_address(address: str) -> tuple[str, bytes | None]:
    """The endpoint, and the server's key if the address has one."""
    if keyed := re.fullmatch(r"tcp://(.*)@(.*)", address):
        return f"tcp://{keyed[2]}", read_key(keyed[1])
    return address, None


def keyed_address(endpoint: str, key: bytes) -> str:
    return endpoint.replace("://", f"://{key.hex()}@")
