"""The round trip of one learning tennis agent at 60 Hz, interleaved with a bare pyzmq and msgpack echo.

python benchmarks/round_trip.py [--seconds 30]
"""

import argparse
import subprocess
import sys
import time

import msgpack
import numpy as np
import zmq
from serving import hello, paced, serving, status

import gamebots
from gamebots.registry import find_game

ECHO = """
import msgpack, zmq
socket = zmq.Context().socket(zmq.ROUTER)
print(socket.bind_to_random_port("tcp://127.0.0.1"), flush=True)
while True:
    sender, frame = socket.recv_multipart()
    socket.send_multipart([sender, msgpack.packb(msgpack.unpackb(frame))])
"""


class Raw:
    """A tennis drill on a bare socket."""

    def __init__(self, address, bot=None):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.connect(address)
        self.game, self.seq = drill(), 0
        self.session = hello(self.socket, bot, self.game.spaces) if bot else "0123456789abcdef"

    def trip(self):
        frame, self.seq = self.game.frame, self.seq + 1
        state = {
            "type": "state",
            "seq": self.seq,
            "session": self.session,
            "ids": [0],
            "obs": frame.obs.tolist(),
            "reward": frame.reward.tolist(),
            "terminated": [bool(frame.ending[0])],
        }
        started = time.perf_counter()
        self.socket.send(msgpack.packb(state))
        reply = msgpack.unpackb(self.socket.recv())
        seconds = time.perf_counter() - started
        self.game.step(np.array(reply.get("actions", [[0] * self.game.spaces.action_size]), np.float32))
        return seconds


class Client:
    """The same through `Bot.act`."""

    def __init__(self, address):
        self.game = drill()
        self.bot = gamebots.connect("tennis", self.game.spaces, address=address, deadline=1.0)

    def trip(self):
        frame = self.game.frame
        row = frame.obs[0].tolist(), float(frame.reward[0]), bool(frame.ending[0])
        started = time.perf_counter()
        action = self.bot.act(*row)
        seconds = time.perf_counter() - started
        self.game.step(action[None])
        return seconds


def drill():
    tennis = find_game("tennis")
    game = tennis.make(1, tennis.options())
    game.reset([0])
    return game


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    seconds = parser.parse_args().seconds
    with serving() as server, subprocess.Popen([sys.executable, "-c", ECHO], stdout=subprocess.PIPE) as echo:
        try:
            sides = {
                "echo": Raw(f"tcp://127.0.0.1:{int(echo.stdout.readline())}"),
                "socket": Raw(server.address, "tennis"),
                "Bot.act": Client(server.address),
            }
            while not status(server.address, "tennis")["updates"]:
                for _ in paced(60, 0.5):
                    sides["socket"].trip()
            times, order = {name: [] for name in sides}, np.random.default_rng(0)
            # One trip a frame, at random. Each server gets half, so that their caches are equally cold.
            for _ in paced(60, seconds):
                name = order.choice(list(sides), p=[0.5, 0.25, 0.25])
                times[name].append(sides[name].trip())
            sides["Bot.act"].bot.close()
            print("updates:", status(server.address, "tennis")["updates"])
        finally:
            echo.kill()
    echo_median, echo_p99 = np.percentile(times["echo"], [50, 99])
    for name, trips in times.items():
        median, p99 = np.percentile(trips, [50, 99])
        print(
            f"{name:8} {len(trips)} trips  median {1e6 * median:4.0f} us ({median / echo_median:.2f}x)  "
            f"p99 {1e6 * p99:4.0f} us ({p99 / echo_p99:.2f}x)"
        )


if __name__ == "__main__":
    main()
