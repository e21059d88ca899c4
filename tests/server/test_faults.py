"""What must follow when a disk, a learner, a file or a client goes wrong."""

import io
import os
import queue
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack
import numpy as np
import psutil
import pytest
import zmq

import gamebots
from gamebots import GamebotsError, Spaces, files, scaling
from gamebots.botfile import StoredBot
from gamebots.steps import record_width
from gamebots_server import learner_main, learner_process, shelf
from gamebots_server.events import Learned, LearnerFailed
from gamebots_server.home import BOT_FILE, SPARE_FILE, Home
from gamebots_server.learner_messages import Feed, write_message
from gamebots_server.study import Study
from server_support import PATIENCE, command, command_here, eventually

SPACES = Spaces(size=2, low=(-1.0,), high=(1.0,))
posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")


def blank():
    return StoredBot.blank(SPACES, "auto", {}, 0)


def feed_of(count):
    return Feed(bytes(4 * count * record_width(SPACES)), count, count, 0)


def best_actions(server, name, obs):
    with gamebots.connect(
        name, len(obs[0]), [-1], [1], address=server.address, lockstep=True, learn=False
    ) as bot:
        return bot.act_batch(range(len(obs)), obs)[:, 0].tolist()


def test_a_learner_that_diverges_costs_neither_the_policy_nor_the_file(server, wire):
    bot = blank()
    bot.policy.tensors["critic"][:] = np.inf
    shelf.add(Home(server.home), "diverging", bot)
    before = best_actions(server, "diverging", [[1, 2]])
    state = {"session": wire.hello("diverging")["session"], "ids": list(range(200)), "obs": [[1, 2]] * 200}
    assert "diverged" in eventually(lambda: wire.ask("state", **state).get("warning"))
    status = wire.status_of("diverging")
    assert status["restarts"] >= 1 and "diverged" in status["error"] and status["dropped"] > 0
    assert best_actions(server, "diverging", [[1, 2]]) == before
    assert np.isfinite(Home(server.home).read("diverging").policy.tensors["actor"]).all()
    wire.ask("bye", session=state["session"])


@posix
def test_a_learner_that_hangs_is_killed_and_started_again(tmp_path):
    home, events = Home(tmp_path), queue.SimpleQueue()
    home.create("b", blank())
    learner = learner_process.LearnerProcess(home, "b", blank().policy, events.put)
    learner.teach(feed_of(1))
    children = psutil.Process().children
    (child,) = eventually(lambda: [child for child in children() if str(home.path) in child.cmdline()])
    child.suspend()
    learner.kill_if_hung(time.monotonic())
    assert child.is_running() and events.empty()
    learner.kill_if_hung(time.monotonic() + learner_process.HANG_SECONDS + 1)
    failure = events.get(timeout=PATIENCE)
    assert isinstance(failure, LearnerFailed) and "no sign of life" in failure.reason
    learner.teach(feed_of(2))
    assert isinstance(events.get(timeout=PATIENCE), Learned)
    learner.stop()


def test_a_learner_whose_server_has_gone_saves_every_step_before_any_update(tmp_path):
    Home(tmp_path).create("b", blank())
    inbox = learner_main.Inbox()
    inbox.put(feed_of(5000)), inbox.put(None)
    inbox.is_closed = True
    learner_main.Learning(Study(Home(tmp_path).folder("b")), inbox, io.BytesIO()).run()
    resumed = Study(Home(tmp_path).folder("b"))
    assert (resumed.card.steps, resumed.learner.remembered, resumed.card.updates) == (5000, 5000, 0)


def test_a_learner_whose_server_died_as_it_started_writes_nothing(tmp_path):
    """The bot may belong to somebody else by then."""
    Home(tmp_path).create("b", blank())
    main = [sys.executable, "-m", "gamebots_server.learner_main", tmp_path, "b"]
    with subprocess.Popen(main, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as orphan:
        orphan.stdout.close()
        write_message(orphan.stdin, feed_of(1))
    assert Home(tmp_path).read("b").card.steps == 0


@linux
def test_on_a_full_disk_play_goes_on_and_nothing_is_lost_once_there_is_room(server, wire):
    state = {"session": wire.hello("cramped")["session"], "ids": [0], "obs": [[1, 2]]}
    path = server.home / "bots" / "cramped" / BOT_FILE

    def save():
        wire.ask("state", **state)
        return wire.ask("bye", session=wire.hello("cramped")["session"], save=True)

    save(), save()
    learner = server.learner_of("cramped")
    room = learner.rlimit(psutil.RLIMIT_FSIZE)
    learner.rlimit(psutil.RLIMIT_FSIZE, (1000, room[1]))
    before = path.read_bytes()
    assert "cannot be saved" in save()["warning"]
    assert "cannot be saved" in wire.ask("state", **state)["warning"]
    assert "cannot be saved" in wire.status_of("cramped")["error"]
    assert path.read_bytes() == before and not list(path.parent.glob("*.draft"))
    learner.rlimit(psutil.RLIMIT_FSIZE, room)
    assert "warning" not in save()
    assert Home(server.home).read("cramped").card.steps == 4


def test_a_bot_in_a_home_that_cannot_be_written_still_plays(tmp_path, caplog):
    """Files stand in the way of its folders, since permissions do not hold for root."""
    Home(tmp_path).create("b", blank())
    (tmp_path / "locks").touch()
    (tmp_path / "server.log").mkdir()
    with gamebots.connect("b", SPACES, home=tmp_path, lockstep=True) as bot:
        eventually(lambda: abs(bot.act([1, 2])[0]) <= 1 and "cannot learn" in caplog.text)
    assert Home(tmp_path).read("b").card.steps == 0


def test_a_save_outwaits_a_reader_as_windows_needs(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError()] * 3

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    files.replace_file(tmp_path / "file", b"new")
    assert os.listdir(tmp_path) == ["file"] and (tmp_path / "file").read_bytes() == b"new"  # noqa: PTH208


def test_a_resumed_bot_past_2_to_the_31_acts_alike_and_goes_on_at_its_pace(server, wire):
    bot, old, obs = blank(), 2**31 + 10**6, [[300, -2], [-100, 4]]
    moments = bot.policy.tensors["moments"]
    for row in obs:
        scaling.observe(moments, np.array(row, np.float32))
    shelf.add(Home(server.home), "young", bot)
    bot.card.steps = bot.card.updates = moments[scaling.COUNT] = bot.state["gauges"][0] = old
    shelf.add(Home(server.home), "old", bot)
    assert best_actions(server, "old", obs) == best_actions(server, "young", obs)

    with gamebots.connect("old", SPACES, address=server.address, lockstep=True) as playing:
        for _ in range(101):
            playing.act_batch([0, 1], obs, [1, 0])
    resumed = Home(server.home).read("old")
    assert resumed.card.steps == old + 200
    settings = resumed.policy.settings
    assert 0 < resumed.card.updates - old <= 201 * (settings.updates + settings.practice)
    assert (resumed.policy.tensors["moments"][scaling.COUNT] == old + 200).all()
    np.testing.assert_allclose(resumed.policy.tensors["moments"][1:], moments[1:], rtol=1e-6)


@pytest.mark.parametrize(
    ("at", "spike", "bonus"),
    [(0, 1e30, 0), pytest.param(300, 1e30, 0, marks=pytest.mark.slow), (300, 0, 1e30)],
)
def test_a_bot_learns_through_wild_inputs_and_rewards(server, at, spike, bonus):
    """The best action follows an input near 1e6. Another is constant. The lesson turns round at step 300."""
    name = f"wild-{at}-{bool(bonus)}"
    with gamebots.connect(name, 2, [-1], [1], address=server.address, lockstep=True, seed=0) as bot:
        for step, target in enumerate(np.random.default_rng(0).uniform(-1, 1, 1800)):
            (action,) = bot.act([1e6 + 100 * target + spike * (step == at), 7])
            reward = -abs(action - target) if step >= 300 else -abs(action + target) / 10
            bot.act([1e6, 7], reward + bonus * (step == at), terminated=True)
    stored = Home(server.home).read(name)
    assert all(
        np.isfinite(tensor).all() for tensor in [*stored.policy.tensors.values(), *stored.state.values()]
    )
    assert best_actions(server, name, [[1e6 - 60, 7], [1e6 + 60, 7]]) == pytest.approx([-0.6, 0.6], abs=0.25)


@pytest.mark.parametrize("at", [0, 1, 10, 49, 500])
@pytest.mark.parametrize("spike", [1e4, -1e30])
def test_one_spike_does_not_flatten_an_input(at, spike):
    rows = np.random.default_rng(0).normal(size=(2000, 2)).astype(np.float32)
    rows[at, 0], rows[:, 1] = spike, np.arange(2000) == at
    moments = scaling.blank_moments(2)
    for row in rows:
        scaling.observe(moments, row)
    assert moments[scaling.GAIN] == pytest.approx([1, 1 / rows[:, 1].std()], rel=0.15)  # a rare flag is kept


def test_a_client_that_floods_and_never_reads_costs_the_others_nothing(server, wire):
    wire.hello("flooded")
    own = {"session": wire.hello("flooded", learn=False)["session"], "ids": [0], "obs": [[0, 0]]}
    with zmq.Context.instance().socket(zmq.DEALER) as flood:
        flood.linger, flood.rcvhwm, flood.rcvbuf = 0, 1, 4096
        flood.connect(server.address)
        ids = [f"{number:0128}" for number in range(50)]
        state = {"type": "state", "session": wire.hello("flooded", learn=False)["session"], "ids": ids}
        unread, seq = wire.ask("status")["unread"], 0
        while wire.ask("status")["unread"] == unread:
            assert seq < 20_000, "replies are queued without bound"
            for seq in range(seq + 1, seq + 200):  # noqa: B020
                flood.send(msgpack.packb(state | {"seq": seq, "obs": bytes(400)}))
            assert wire.ask("state", **own)["type"] == "action"
    assert wire.ask("state", **own)["type"] == "action"


@pytest.mark.parametrize("damage", [lambda content: content[:-9], lambda content: content[:-1] + b"?", None])
def test_a_damaged_bot_is_offered_its_spare(server, wire, tmp_path, damage):
    home, name, bot = Home(server.home), tmp_path.name[-20:].strip("_"), blank()
    bot.card.steps = 1234
    shelf.add(home, name, bot)
    path = home.bots / name / BOT_FILE
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    before = {file.name: file.read_bytes() for file in path.parent.iterdir()}
    told = wire.hello(name)["message"]
    assert str(path) in told and "1,234 steps" in told
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == before

    assert f"gamebots bots restore {name}" in told
    command_here("bots", "restore", name, "--home", home.path)
    assert wire.hello(name, learn=False)["steps"] == 1234
    shelf.undo(home, None)
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == before


def test_a_spare_that_is_damaged_too_is_not_offered_and_status_names_the_file(server, wire):
    home = Home(server.home)
    shelf.add(home, "ruined", blank())
    for file in (BOT_FILE, SPARE_FILE):
        (home.bots / "ruined" / file).write_bytes(b"ruined")
    told = wire.status_of("ruined")["error"]
    assert BOT_FILE in told and "restore" not in told
    with pytest.raises(GamebotsError, match="damaged"):
        shelf.restore(home, "ruined")
    shelf.remove(home, "ruined", "delete")


def test_train_leaves_a_bot_to_the_game_that_is_teaching_it(server, wire):
    state = {"session": wire.hello("taught")["session"], "ids": [0], "obs": [[0, 0]]}
    with ThreadPoolExecutor() as threads:
        train = threads.submit(
            command, "train", "cartpole", "--bot", "taught", "--home", server.home, check=False
        )
        eventually(lambda: wire.ask("state", **state)["type"] != "action" or train.done())
    assert train.result().returncode == 1 and "'taught'" in train.result().stderr
    assert wire.ask("bye", session=state["session"])["type"] == "bye"


def test_of_windows_that_open_together_one_adds_the_bot(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        added = list(threads.map(lambda _: shelf.add_if_new(Home(tmp_path), "b", blank()), range(8)))
    assert sum(added) == 1


def test_a_removal_that_was_cut_short_is_not_undone_over_the_bot(tmp_path):
    home = Home(tmp_path)
    for name in "ab":
        shelf.add(home, name, blank())
        shelf.remove(home, name, "delete")
    shutil.move(tmp_path / "trash" / "2" / "bot", home.bots / "b")
    assert shelf.undo(home, None).bot == "a" and home.names() == ["a", "b"]


def test_what_a_bot_file_says_stays_text_in_a_terminal(tmp_path):
    bot = blank()
    bot.card.learner = "[red]é\x1b[2J"
    Home(tmp_path).create("b", bot)
    assert r"[red]é\x1b[2J" in command("bots", "--home", tmp_path, encoding="utf-8").stdout


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="sets other processes' cores")
def test_learners_that_would_fill_every_core_leave_one_free():
    cores = os.sched_getaffinity(0)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        learner_process.spare_a_core([child.pid] * len(cores))
        assert len(cores - os.sched_getaffinity(child.pid)) == 1
        learner_process.spare_a_core([child.pid])
        assert os.sched_getaffinity(child.pid) == cores
