"""What the benchmarks of the server share."""

import contextlib
import gc
import shutil
import subprocess
import sysconfig
import tempfile
import time
from types import SimpleNamespace

import msgpack
import psutil

from gamebots.client.connection import ask

GAMEBOTS = shutil.which("gamebots", path=sysconfig.get_path("scripts"))


@contextlib.contextmanager
def listening(command, home, *arguments):
    """`serve` or `relay`, on a free port."""
    words = [GAMEBOTS, command, *arguments, "--bind", "tcp://127.0.0.1:*", "--home", home]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            yield SimpleNamespace(address=address, home=home, process=psutil.Process(process.pid))
        finally:
            process.terminate()


@contextlib.contextmanager
def serving():
    with tempfile.TemporaryDirectory() as home, listening("serve", home) as server:
        yield server


def hello_request(bot, spaces):
    action = {"low": spaces.low, "high": spaces.high, "choices": spaces.choices}
    request = {"type": "hello", "seq": 0, "protocol": 1, "bot": bot, "rate": spaces.rate}
    return request | {"observation": {"size": spaces.size}, "action": action}


def hello(socket, bot, spaces, **fields):
    """Returns the session."""
    socket.send(msgpack.packb(hello_request(bot, spaces) | fields))
    return msgpack.unpackb(socket.recv())["session"]


def status(address, bot):
    return next(entry for entry in ask(address, {"type": "status"})["bots"] if entry["name"] == bot)


def paced(rate, seconds):
    """Counts frames at real speed."""
    gc.freeze()  # a pause of this process must not count against the server
    started = time.perf_counter()
    for frame in range(round(rate * seconds)):
        time.sleep(max(started + frame / rate - time.perf_counter(), 0))
        yield frame
