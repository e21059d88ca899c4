"""32 tennis games at 60 Hz teach 8 bots. Games keep leaving, half of them with no `bye`, and others join.

python benchmarks/soak.py [--minutes 30]

Every game has its own connection, and all send at the start of the frame, which is the worst case.
"""

import argparse
import contextlib
import time

import msgpack
import numpy as np
import psutil
import zmq
from serving import hello_request, paced, serving

from gamebots.client.connection import ask
from gamebots.registry import find_game

RATE, GAMES, BOTS = 60, 32, 8
MEAN_STAY_SECONDS = 30
LOST_SECONDS = 30  # a reply that has not come by then is lost


class Seat:
    """One game, from its hello to its leaving."""

    def __init__(self, address, poller, bot, spaces, frames):
        self.socket, self.poller = zmq.Context.instance().socket(zmq.DEALER), poller
        self.socket.connect(address)
        self.frames_left, self.session, self.seq, self.sent = frames, None, 0, {}
        poller.register(self.socket, zmq.POLLIN)
        self.send(hello_request(bot, spaces))

    def send(self, request):
        self.seq += 1
        self.sent[self.seq] = time.perf_counter()
        self.socket.send(msgpack.packb(request | {"seq": self.seq}))

    def receive(self):
        reply = msgpack.unpackb(self.socket.recv())
        if reply["type"] == "error":
            raise SystemExit(reply["message"])
        self.session = reply.get("session", self.session)
        return reply, time.perf_counter() - self.sent.pop(reply["seq"])

    def leave(self, politely):
        if politely:
            self.socket.send(msgpack.packb({"type": "bye", "session": self.session}))
        self.poller.unregister(self.socket)
        self.socket.close(linger=1000)


def megabytes(processes):
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    frames = round(60 * RATE * parser.parse_args().minutes)
    tennis, rng, poller = find_game("tennis"), np.random.default_rng(0), zmq.Poller()
    game = tennis.make(GAMES, tennis.options())
    game.reset(range(GAMES))
    actions = np.zeros((GAMES, game.spaces.action_size), np.float32)
    game.step(actions)
    trips, answered, lost, joined = np.zeros(frames * GAMES, np.float32), 0, 0, GAMES

    with serving() as server:

        def join(row):
            stay = 1 + int(rng.exponential(MEAN_STAY_SECONDS * RATE))
            return Seat(server.address, poller, f"bot{row % BOTS}", game.spaces, stay)

        def collect(until):
            nonlocal answered
            rows = {seat.socket: row for row, seat in enumerate(seats)}
            while any(seat.sent for seat in seats) and (left := until - time.perf_counter()) > 0:
                for socket, _ in poller.poll(1000 * left):
                    reply, seconds = seats[rows[socket]].receive()
                    if reply["type"] == "action":
                        actions[rows[socket]], trips[answered] = reply["actions"][0], seconds
                        answered += 1

        seats = [join(row) for row in range(GAMES)]
        print("minute  server MB  learners MB  late so far")
        for number in paced(RATE, frames / RATE):
            frame, started = game.frame, time.perf_counter()
            for row, seat in enumerate(seats):
                is_overdue = started - min(seat.sent.values(), default=started) > LOST_SECONDS
                if is_overdue or not (seat.frames_left or seat.sent):
                    lost, joined = lost + len(seat.sent), joined + 1
                    seat.leave(politely=rng.random() < 0.5)
                    seats[row] = join(row)
                elif seat.session and seat.frames_left:
                    seat.frames_left -= 1
                    state = {"type": "state", "session": seat.session, "ids": [0]}
                    state |= {"obs": [frame.obs[row].tolist()], "reward": [float(frame.reward[row])]}
                    seat.send(state | {"terminated": [bool(frame.ending[row])]})
            collect(started + 1 / RATE)
            game.step(actions)
            if (number + 1) % (frames // 10) == 0:
                own, learners = megabytes([server.process]), megabytes(server.process.children())
                minute, late = (number + 1) / RATE / 60, np.count_nonzero(trips[:answered] >= 1 / RATE)
                print(f"{minute:6.1f} {own:10.0f} {learners:12.0f} {late:12}", flush=True)
        collect(time.perf_counter() + LOST_SECONDS)
        lost += sum(len(seat.sent) for seat in seats)
        bots = ask(server.address, {"type": "status"})["bots"]

    trips = trips[:answered]
    print(f"{joined} games joined; {answered} replies, {lost} lost")
    print(f"{np.mean(trips < 1 / RATE):.3%} within the frame")
    print(
        "median {:.2f} ms, p99.9 {:.2f} ms, worst {:.0f} ms".format(
            *1e3 * np.percentile(trips, [50, 99.9, 100])
        )
    )
    totals = {name: sum(bot[name] for bot in bots) for name in ("steps", "updates", "dropped", "restarts")}
    print(", ".join(f"{count} {name}" for name, count in totals.items()))


if __name__ == "__main__":
    main()
