"""Decisions a second from a frozen bot, for many agents on one connection. The target is 1 million.

python benchmarks/batch.py [--game tennis] [--agents 1024] [--seconds 5]
"""

import argparse
import itertools
import subprocess
import time

import msgpack
import numpy as np
import zmq
from serving import GAMEBOTS, hello, serving

import gamebots
from gamebots.registry import find_game


def real_observations(name, agents):
    info = find_game(name)
    game = info.make(agents, info.options())
    game.reset(range(agents))
    frames = []
    for _ in range(32):
        game.step(np.zeros((agents, game.spaces.action_size), np.float32))
        frames.append(game.frame.obs.copy())
    return game.spaces, frames


def decisions_a_second(ask, frames, seconds):
    """Each request waits for the reply to the last."""
    ask(frames[0])
    decisions, started = 0, time.perf_counter()
    for obs in itertools.cycle(frames):
        decisions += len(ask(obs))
        if (elapsed := time.perf_counter() - started) > seconds:
            return decisions / elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="tennis")
    parser.add_argument("--agents", type=int, default=1024)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    spaces, frames = real_observations(options.game, options.agents)
    ids, seqs = list(range(options.agents)), itertools.count(1)
    with serving() as server, zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        train = [GAMEBOTS, "train", options.game, "--bot", "crowd", "--steps", "1000", "--home", server.home]
        subprocess.run(train, check=True, stdout=subprocess.DEVNULL)
        socket.connect(server.address)
        session = hello(socket, "crowd", spaces, learn=False)

        def on_the_socket(obs):
            state = {"type": "state", "seq": next(seqs), "session": session, "ids": ids, "obs": obs.tobytes()}
            socket.send(msgpack.packb(state))
            return np.frombuffer(msgpack.unpackb(socket.recv())["actions"], "<f4").reshape(len(ids), -1)

        print(f"{options.game}: {len(ids)} agents, {spaces.size} inputs, {spaces.action_size} actions")
        print(f"socket     {decisions_a_second(on_the_socket, frames, options.seconds):12,.0f} a second")
        with gamebots.connect("crowd", spaces, address=server.address, learn=False, lockstep=True) as bot:
            rate = decisions_a_second(lambda obs: bot.act_batch(ids, obs), frames, options.seconds)
        print(f"act_batch  {rate:12,.0f} a second")


if __name__ == "__main__":
    main()
