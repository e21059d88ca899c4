"""Saving, resuming, and what happens when a process dies."""

import os
import signal
import sys

import numpy as np
import psutil
import pytest

import gamebots
from gamebots_server.home import Home
from gamebots_server.study import Study
from server_support import RunningServer, Wire, command, eventually, is_gone

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def teach(address, steps, name="b"):
    """The best action is the first input, which is given in thousands."""
    bot = gamebots.connect(name, 2, [-1], [1], address=address, lockstep=True, seed=0)
    for target in np.random.default_rng(0).uniform(-1, 1, steps):
        (action,) = bot.act([1000 * target, 5])
        bot.act([0, 5], -abs(action - target), terminated=True)
    return bot


def best_actions(address):
    with gamebots.connect("b", 2, [-1], [1], address=address, lockstep=True, learn=False) as bot:
        return bot.act_batch([0, 1], [[-600, 5], [600, 5]])[:, 0].tolist()


def test_ctrl_c_saves_and_a_restart_resumes_everything(own_server):
    bot = teach(own_server.address, 600)
    (learner,) = own_server.learners()
    assert own_server.stop(signal.SIGINT) == 0
    bot.close()
    assert is_gone(learner)

    study = Study(Home(own_server.home).folder("b"))
    assert study.card.steps == 600 and study.card.updates > 0
    assert study.learner.state["critic_moments"].any()
    assert study.learner.remembered == 600

    own_server.start()
    assert best_actions(own_server.address) == pytest.approx([-0.6, 0.6], abs=0.15)
    assert not own_server.learners()


def test_after_kill_9_the_bot_is_whole_and_the_game_rejoins(own_server, caplog):
    with teach(own_server.address, 300) as bot:
        (learner,) = own_server.learners()
        own_server.stop(signal.SIGKILL)
        eventually(lambda: is_gone(learner))
        saved = Home(own_server.home).read("b").card.steps
        assert saved > 250
        own_server.start()
        bot.act([0, 5])
        bot.act([0, 5])
        assert bot.steps == saved + 1
    assert caplog.text.count("lost the server") == 1


def test_a_stopped_learner_delays_no_reply_and_a_killed_one_restarts(server, wire):
    teach(server.address, 100, "frail").close()
    learner = server.learner_of("frail")
    assert learner.nice() >= min(psutil.Process().nice() + 10, 19) and os.getsid(learner.pid) == os.getsid(0)
    assert os.getpgid(learner.pid) != os.getpgid(0)
    learner.suspend()
    state = {"session": wire.hello("frail")["session"], "ids": [0], "obs": [[0, 0]]}
    assert [wire.ask("state", **state) for _ in range(500)][-1]["steps"] == 599
    learner.kill()
    assert "learner failed" in eventually(lambda: wire.status_of("frail")["error"])
    eventually(lambda: wire.ask("state", **state)["actions"] and wire.status_of("frail")["error"] is None)
    assert wire.status_of("frail")["restarts"] == 1


def test_a_bot_has_one_writer(server, wire):
    with RunningServer(server.home) as other, Wire(other.address) as second:
        wire.hello("owned")
        assert second.hello("owned")["code"] == "busy"
        assert second.hello("owned", learn=False)["type"] == "welcome"


def test_a_damaged_bot_is_named_and_left_as_it_is(server, wire):
    path = server.home / "bots" / "damaged" / "bot.safetensors"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"not a bot")
    assert str(path) in wire.hello("damaged")["message"]
    assert path.read_bytes() == b"not a bot"
    assert wire.hello("undamaged")["type"] == "welcome"


def test_serve_refuses_a_port_in_use(server):
    done = command("serve", "--bind", server.address, check=False)
    assert done.returncode == 1 and "in use" in done.stderr
