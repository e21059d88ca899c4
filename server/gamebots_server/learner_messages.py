"""What passes between the server and a learner's process, over its standard input and output."""

from collections.abc import Iterator
from typing import IO

import msgspec


class Feed(msgspec.Struct):
    records: bytes
    fed: int  # steps fed since the bot was opened, these included
    steps: int  # the bot's totals
    dropped: int
    save: bool = False
    parts: dict[str, float] = {}  # each named part of the reward, summed since the last feed


class Report(msgspec.Struct):
    learned: int  # the `fed` up to which all earned work is done
    saved: int  # the `fed` at the last try at saving
    updates: int
    returns: list[float]
    error: str | None
    policy: bytes | None  # safetensors


def write_message(pipe: IO[bytes], message: msgspec.Struct) -> None:
    body = msgspec.msgpack.encode(message)
    pipe.write(len(body).to_bytes(4) + body)
    pipe.flush()


def read_messages[Message](pipe: IO[bytes], kind: type[Message]) -> Iterator[Message]:
    """Until the other end closes, or dies in the middle of one."""
    while len(head := pipe.read(4)) == 4:
        size = int.from_bytes(head)
        body = pipe.read(size)
        if len(body) < size:
            return
        yield msgspec.msgpack.decode(body, type=kind)
