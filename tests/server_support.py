"""Real servers, commands and sockets for the tests."""

import json
import shutil
import signal
import subprocess
import sysconfig
import time

import msgpack
import psutil
import zmq
from typer.testing import CliRunner

from gamebots.botfile import StoredBot
from gamebots.client.keys import split_address
from gamebots_server import codec, core
from gamebots_server.cli.app import app
from gamebots_server.events import ListBots, Listed, Open, Opened

GAMEBOTS = shutil.which("gamebots", path=sysconfig.get_path("scripts"))
PATIENCE = 120  # seconds; generous, because a first use compiles


def command(*arguments, check=True, **options):
    done = subprocess.run([GAMEBOTS, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def command_here(*arguments):
    """In this process, which is far quicker. Returns its JSON, and lets its errors through."""
    return json.loads(
        CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False).stdout
    )


def command_json(*arguments, **options):
    return json.loads(command(*arguments, "--json", **options).stdout)


def eventually(condition, seconds=PATIENCE):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.02)
    return value


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class RunningServer:
    def __init__(self, home, *arguments):
        self.home, self.arguments, self.address = home, arguments, "tcp://127.0.0.1:*"
        self.start()

    def start(self):
        """A second start takes the same port."""
        bind = split_address(self.address)[0]
        serve = [GAMEBOTS, "serve", "--bind", bind, "--home", self.home, *self.arguments]
        self.process = subprocess.Popen(serve, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split()[-1]

    def learners(self):
        return psutil.Process(self.process.pid).children()

    def learner_of(self, bot):
        return next(
            child for child in self.learners() if not is_gone(child) and child.cmdline()[-1:] == [bot]
        )

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()


class Wire:
    """The protocol by hand, with another msgpack library than the server's."""

    def __init__(self, address, kind=zmq.DEALER):
        self.socket = zmq.Context.instance().socket(kind)
        self.socket.linger, self.socket.rcvtimeo = 0, 1000 * PATIENCE
        self.socket.connect(address)
        self.seq = 0

    def send(self, type, **fields):
        self.seq += 1
        self.socket.send(msgpack.packb({"type": type, "seq": self.seq, **fields}))

    def receive(self):
        return msgpack.unpackb(self.socket.recv())

    def ask(self, type, **fields):
        self.send(type, **fields)
        return self.receive()

    def hello(self, bot, **fields):
        usual = {"protocol": 1, "observation": {"size": 2}, "action": {"low": [-1], "high": [1]}}
        return self.ask("hello", bot=bot, **{**usual, **fields})

    def status_of(self, bot):
        return next((entry for entry in self.ask("status")["bots"] if entry["name"] == bot), None)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.socket.close()


HELLO = {
    "type": "hello",
    "protocol": 1,
    "bot": "b",
    "observation": {"size": 1},
    "action": {"low": [-1], "high": [1], "choices": [2]},
}


class Bench:
    """The protocol core, with time and the learner in the test's hands."""

    def __init__(self):
        self.core, self.now, self.seq, self.commands = core.Core(), 0.0, 0, []

    def send(self, message):
        self.seq += 1
        self.core.request([b"game"], codec.decode(msgpack.packb({"seq": self.seq, **message})), self.now)
        return self.replies()

    def replies(self):
        while self.core.commands:
            self.commands.append(command := self.core.commands.pop(0))
            if isinstance(command, Open):
                bot = StoredBot.blank(command.hello.spaces, "auto", {}, 0)
                self.core.event(Opened(command.hello.bot, bot.card, bot.policy), self.now)
            elif isinstance(command, ListBots):
                self.core.event(Listed({}), self.now)
        replies, self.core.replies[:] = self.core.replies[:], []
        return [msgpack.unpackb(codec.encode(reply)) for _, reply in replies]

    def hello(self, **fields):
        return self.send(HELLO | fields)[0]["session"]

    def state(self, session, ids=(0,)):
        return self.send({"type": "state", "session": session, "ids": ids, "obs": bytes(4 * len(ids))})

    def wait(self, seconds):
        self.now += seconds
        self.core.tick(self.now)
        return self.replies()

    def tell(self, event):
        self.core.event(event, self.now)
        return self.replies()

    def status(self):
        return self.send({"type": "status"})[0]["bots"][0]
