import json
import math
import os
import shlex
import subprocess
import sys
from collections import deque
from pathlib import Path

import msgpack
import numpy as np
import pytest
from websockets.sync.client import connect

from gamebots.client.local_server import find_server
from gamebots_server.checking.findings import findings
from gamebots_server.checking.inspection import Inspection
from gamebots_server.home import Home
from server_support import GAMEBOTS, Wire, command

WALKER = [sys.executable, str(Path(__file__).with_name("walker_game.py"))]
HELLO = {"protocol": 1, "bot": "b", "observation": {"size": 3}, "action": {"low": [-1, 0], "high": [1, 9]}}


def waiting_check(home, *arguments):
    check = [GAMEBOTS, "check", "--bind", "tcp://127.0.0.1:*", "--home", home, *arguments]
    process = subprocess.Popen(check, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    return process, process.stderr.readline().split()[-1]


def test_a_sound_game_with_no_address_passes_and_leaves_no_bot(tmp_path):
    check, _ = waiting_check(tmp_path, "--frames", "1500", "--json")
    with check:
        subprocess.run([*WALKER, "brief"], env=os.environ | {"GAMEBOTS_HOME": str(tmp_path)}, check=True)
        report = json.loads(check.communicate()[0])
    assert (check.returncode, report["ok"], report["findings"]) == (0, True, [])
    assert report["bots"][0]["steps"] > 500
    assert not Home(tmp_path).names() and find_server(tmp_path) is None


def test_a_launched_games_flaws_are_named():
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    done = command("check", "--run", join([*WALKER, "nan", "deaf"]), "--frames", 600, check=False)
    _, error, warning = done.stdout.splitlines()
    assert done.returncode == 1
    assert error.startswith("error bad_row") and "Look at 'wind'." in error
    assert warning.startswith("warning idle_actions") and "steps: action[1]." in warning


def test_a_game_at_the_address_is_told_what_the_server_would_refuse(tmp_path):
    check, address = waiting_check(tmp_path)
    with check, Wire(address) as wire:
        wire.socket.send(b"{}")
        assert wire.receive()["code"] == "bad_frame"
        session = wire.hello("b", settings={"histry": 2})["session"]
        assert wire.ask("state", session=session, ids=[1], obs=[[1, 2, 3]])["code"] == "bad_frame"
        assert len(wire.ask("state", session=session, ids=[1], obs=[[1, 2]])["actions"]) == 1
        assert wire.ask("bye", session=session)["type"] == "bye"
        said = check.communicate()[0]
    assert check.returncode == 1
    for told in (
        "Send one msgpack map",
        "Did you mean 'history'",
        "obs has a row of 3",
        "no_steps",
        "no_rate",
    ):
        assert told in said


def test_a_web_page_can_be_checked(tmp_path):
    check, address = waiting_check(tmp_path, "--websocket-port", "0", "--frames", "2")
    with check, connect(address, proxy=None) as page:
        page.send(msgpack.packb({"type": "hello", **HELLO}))
        assert msgpack.unpackb(page.recv())["type"] == "welcome"
        page.send(msgpack.packb({"type": "status"}))
        assert "said hello, but no row" in check.communicate()[0]


def test_check_does_not_take_a_running_servers_place(server):
    done = command("check", "--bind", "tcp://127.0.0.1:*", "--home", server.home, check=False)
    assert "A server is running" in done.stderr and find_server(server.home) == server.address


class Hatch:
    """Hands requests straight to an inspection."""

    def __init__(self, seed, home=None):
        self.frames, self.seq = deque(), 0
        self.inspection = Inspection(self, home, seed)

    def ask(self, type, **fields):
        self.seq += 1
        self.send([b"game", msgpack.packb({"type": type, "seq": self.seq, **fields})])
        self.inspection.serve()
        return msgpack.unpackb(self.receive()[-1])

    def receive(self):
        return self.frames.popleft()

    def send(self, frames):
        self.frames.append(frames)

    def close(self):
        pass


def test_a_missing_original_and_a_weight_for_no_part_would_be_refused(tmp_path):
    hatch = Hatch(0, Home(tmp_path))
    hatch.ask("hello", **HELLO, copy="nobody")
    hatch.ask("hello", **HELLO, parts=["kill"], settings={"weights": {"kil": 2}})
    hatch.inspection.close()
    copying, weighing = hatch.inspection.refusals()
    assert copying.code == "unknown_bot" and "Did you mean 'kill'" in weighing.message


def codes_for(flaw, seed=0):
    """Four boats that steer and row. Rowing moves a boat whichever way it points, a frame late."""
    hatch, rng = Hatch(seed), np.random.default_rng(seed)
    clock = "realtime" if flaw == "realtime" else "lockstep"
    parts = ["progress", "<b>pearls</b>"][: 1 + (flaw == "no pearls")]
    session = hatch.ask("hello", **HELLO, rate=10, clock=clock, skill="auto", parts=parts)["session"]
    if flaw != "no results":
        hatch.ask("result", session=session, result=1)
    angle, x, stroke, score, reward = rng.uniform(0, math.tau, 4), *np.zeros((4, 4))
    for frame in range(200):
        ended = frame % 20 >= (15 if flaw == "dead for a while" else 19) and flaw != "endless"
        third = {"constant": 0 * x, "copy": x, "clock": 0 * x + frame}.get(flaw, np.sin(angle))
        score = (score + (x > 1)) * (frame % 20 > 0)
        paid = {"unpaid": 0 * x, "score": score, "late pay": reward + (frame % 20 == 0)}.get(flaw, reward)
        shares = np.c_[reward, 0 * x][:, : len(parts)]
        state = {
            "ids": [agent + 4 * frame * (flaw == "new ids") for agent in range(4)],
            "obs": np.c_[x, np.cos(angle), third].tolist(),
            "reward": [-1] * 4 if flaw == "flat pay" else paid.tolist(),
            "truncated": [ended] * 4,
            "parts": shares.tolist(),
            "dt": [100 if flaw == "milliseconds" else 0.1] * 4,
            "human": [flaw == "handless human"] * 4,
            "prev": hatch.seq - (flaw == "lossy" and frame % 50 == 49),
        }
        steer, oar = np.array(hatch.ask("state", session=session, **state)["actions"]).T
        reward = stroke * np.cos(angle) * (not ended)
        x, angle = (x + reward) * (not ended), rng.uniform(0, math.tau, 4) if ended else angle + steer
        stroke = rng.uniform(0, 1, 4) if flaw == "no oar" else oar / 9
    hatch.inspection.close()
    return {finding.code: finding.message for finding in findings("b", hatch.inspection.samples["b"])}


@pytest.mark.parametrize("seed", range(3))
def test_an_effect_that_is_late_and_depends_on_the_situation_is_seen(seed):
    assert codes_for(None, seed) == {}
    assert "steps: action[1]." in codes_for("no oar", seed)["idle_actions"]


@pytest.mark.parametrize(
    ("flaw", "code"),
    [
        ("constant", "constant_inputs"),
        ("copy", "copied_inputs"),
        ("clock", "growing_inputs"),
        ("unpaid", "no_reward"),
        ("flat pay", "constant_reward"),
        ("score", "running_total"),
        ("late pay", "lost_rewards"),
        ("endless", "endless_lives"),
        ("dead for a while", "repeated_endings"),
        ("new ids", "no_steps"),
        ("lossy", "lost_frames"),
        ("realtime", "no_applied"),
        ("unpaid", "parts_without_reward"),
        ("no pearls", "idle_parts"),
        ("milliseconds", "odd_dt"),
        ("no results", "no_results"),
        ("handless human", "human_without_applied"),
    ],
)
def test_each_flaw_is_found(flaw, code):
    assert code in codes_for(flaw)
