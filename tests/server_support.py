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

GAMEBOTS = shutil.which("gamebots", path=sysconfig.get_path("scripts"))
PATIENCE = 120  # seconds; generous, because a first use compiles


def command(*arguments, check=True, **options):
    done = subprocess.run([GAMEBOTS, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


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
        serve = [GAMEBOTS, "serve", "--bind", self.address, "--home", self.home, *self.arguments]
        self.process = subprocess.Popen(serve, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split()[-1]

    def learners(self):
        return psutil.Process(self.process.pid).children()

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
