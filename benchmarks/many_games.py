"""32 tennis games at 60 Hz feed one bot. Then the server is left idle.

python benchmarks/many_games.py [--games 32] [--seconds 30]

Every game has its own connection, and all send at the start of the frame, which is the worst case.
"""

import argparse
import time

import msgpack
import numpy as np
import zmq
from serving import hello, paced, serving, status

from gamebots.registry import find_game

RATE = 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    tennis = find_game("tennis")
    game = tennis.make(options.games, tennis.options())
    game.reset(range(options.games))
    with serving() as server:
        sessions = {}
        for _ in range(options.games):
            socket = zmq.Context.instance().socket(zmq.DEALER)
            socket.connect(server.address)
            sessions[socket] = hello(socket, "shared", game.spaces)
        trips = []
        for seq in paced(RATE, options.seconds):
            frame, started, actions = game.frame, time.perf_counter(), []
            for row, (socket, session) in enumerate(sessions.items()):
                state = {"type": "state", "seq": seq + 1, "session": session, "ids": [0]}
                state |= {"obs": [frame.obs[row].tolist()], "reward": [float(frame.reward[row])]}
                socket.send(msgpack.packb(state | {"terminated": [bool(frame.ending[row])]}))
            for socket in sessions:
                actions += msgpack.unpackb(socket.recv())["actions"]
                trips.append(time.perf_counter() - started)
            game.step(np.array(actions, np.float32))

        family = [server.process, *server.process.children(recursive=True)]
        print(f"{np.mean(np.array(trips) < 1 / RATE):.3%} of {len(trips)} replies within the frame")
        print("median {:.2f} ms, p99.9 {:.2f} ms".format(*1000 * np.percentile(trips, [50, 99.9])))
        print(
            f"{sum(process.memory_info().rss for process in family) / 1e6:.0f} MB in {len(family)} processes"
        )
        print(
            "{steps} steps, {updates} updates, {dropped} dropped".format(**status(server.address, "shared"))
        )
        time.sleep(4)
        busy = -sum(sum(process.cpu_times()[:2]) for process in family)
        time.sleep(10)
        busy += sum(sum(process.cpu_times()[:2]) for process in family)
        print(f"with no new data: {busy / 10:.1%} of a core")


if __name__ == "__main__":
    main()
