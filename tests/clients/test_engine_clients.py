"""Every client against a scripted server, which notes what it is sent."""

import contextlib
import functools
import re
import shutil
import socket
import threading

import msgpack
import msgspec
import numpy as np
import pytest
import zmq

from engine_support import CLIENTS, PARTS, TOOLCHAINS, Driver, Script, build
from gamebots.skill import FIRST_SKILL
from gamebots.spaces import Spaces

SPACES = Spaces(size=2, low=(-1.0, 2.0), high=(1.0, 5.0), choices=(3, 2))
PARTED = msgspec.structs.replace(SPACES, parts=PARTS)
IDLE = [0, 2, 0, 0]
ENGINES = [name for name in TOOLCHAINS if name not in ("python", "c++")]


def answer_to(obs):
    return [obs[0] / 8, 3 + obs[1] / 8, obs[0] // 1 % 3, obs[1] // 1 % 2]


class ScriptedServer:
    """`meddle(server, request, reply)` gives the replies to send in place of the usual one."""

    def __init__(self, meddle=lambda server, request, reply: [reply]):
        self.requests, self.kept, self.meddle = [], [], meddle
        self.address, self.stopping = "tcp://127.0.0.1:*", False
        self.listen()

    def listen(self):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.ROUTER)
        self.socket.bind(self.address)
        self.address = self.socket.last_endpoint.decode()
        self.sessions = set()

    def restart(self):
        self.context.destroy(linger=0)
        self.listen()
        return []

    def of_type(self, kind):
        return [request for request in self.requests if request["type"] == kind]

    def usual(self, request):
        if request["type"] == "hello":
            self.sessions.add(session := f"s{len(self.of_type('hello'))}")
            return {"type": "welcome", "session": session, "steps": 70_000, "features": ["prev"]}
        if request["session"] not in self.sessions:
            return {"type": "error", "code": "unknown_session", "message": "say hello"}
        if request["type"] != "state":
            return {"type": request["type"]}
        actions = np.array([answer_to(obs) for obs in columns_of(request)["obs"]], "<f4").tobytes()
        later_fields = {"a" * 40: [-1, -200, 2**40, 0.5, None, True, {"steps": b"x" * 300}, [0] * 20, ""]}
        steps = len(self.of_type("state"))
        if (skill := request.get("skill")) is not None:
            later_fields["skill"] = steps / 1024 if skill == "auto" else float(skill)
        return {**later_fields, "type": "action", "ids": request["ids"], "actions": actions, "steps": steps}

    def serve(self):
        while not self.stopping:
            if self.socket.poll(10):
                route, frame = self.socket.recv_multipart()
                self.requests.append(request := msgpack.unpackb(frame))
                for reply in self.meddle(self, request, self.usual(request) | {"seq": request["seq"]}):
                    self.socket.send_multipart([route, msgpack.packb(reply)])

    def play(self, driver, script, **variables):
        thread = threading.Thread(target=self.serve)
        thread.start()
        try:
            return driver.play(script, GAMEBOTS_ADDRESS=self.address, **variables)
        finally:
            self.stopping = True
            thread.join()
            self.context.destroy(linger=0)


def columns_of(state):
    """The same for every way of writing one state."""
    rows = len(state["ids"])
    absent = {
        "terminated": [0] * rows,
        "truncated": [0] * rows,
        "human": [0] * rows,
        "mask": [[1] * 5] * rows,
        "parts": [-1] * rows,
        "dt": [-1] * rows,
    }
    columns = {name: state.get(name) or absent[name] for name in ("ids", "obs", "reward", "applied", *absent)}
    return {
        name: np.reshape(
            np.frombuffer(cells, "<f4") if type(cells) is bytes else np.float32(cells), (rows, -1)
        )
        for name, cells in columns.items()
    }


@pytest.fixture(scope="module")
def driver_for(tmp_path_factory):
    @functools.cache
    def made(name):
        driver = Driver(name, tmp_path_factory.mktemp("driver"))
        if driver.toolchain.client:
            shutil.copy(CLIENTS / driver.toolchain.client, driver.folder)
        build(driver.toolchain.build, driver.folder)
        return driver

    return made


@pytest.fixture(params=ENGINES)
def driver(request, driver_for):
    return driver_for(request.param)


def crowd_script(calls=150):
    """Agents that come, skip frames, die and return, with every column, and a skill that changes."""
    rng, script = np.random.default_rng(0), Script(PARTED, every=3, lockstep=True)
    for call in range(calls):
        ids = rng.permutation([0, 1, -5, 200, 70_000, -70_000])[: rng.integers(0, 7)]
        ids = {0: [0], 1: range(1000, 1300) if call < 20 else ids}.get(call % 10, ids)
        rows = len(ids)
        mask = (rng.random((rows, 5)) < 0.5) | np.hstack(
            [np.eye(n)[rng.integers(n, size=rows)] for n in (3, 2)]
        ).astype(bool)
        applied = np.hstack([rng.integers(-64, 64, (rows, 2)) / 64, rng.integers(0, 2, (rows, 2))])
        script.act(
            list(ids),
            np.float32(rng.normal(0, 3, (rows, 2)) * 10.0 ** rng.choice([0, 0, 0, -30, -40], (rows, 1))),
            rng.integers(-100, 100, rows) / 8,
            *(rng.random(rows) < odds for odds in (0.05, 0.05, 0.4)),
            mask=mask if call % 3 else None,
            applied=applied if call % 4 == 1 else None,
            parts=rng.integers(-100, 100, (rows, 2)) / 8 if call % 7 < 4 else None,
            dt=rng.integers(1, 100, rows) / 64,
        )
        if call % 30 == 29:
            script.skill([0.5, "auto", 0, 1, 1][call // 30])
    return script


@pytest.fixture(scope="module")
def pythons_crowd(driver_for):
    server = ScriptedServer()
    return server, server.play(driver_for("python"), crowd_script())


@pytest.mark.parametrize("name", [*ENGINES, "c++"])
def test_it_sends_and_returns_what_the_python_client_does(name, driver_for, pythons_crowd):
    (reference, expected), server = pythons_crowd, ScriptedServer()
    played = server.play(driver_for(name), crowd_script())
    assert played.code == 0, played.stderr
    assert len(expected.actions) == 150 and played.steps[1:] == expected.steps[1:]
    np.testing.assert_allclose(np.vstack(played.actions), np.vstack(expected.actions), atol=1e-6)
    states = server.of_type("state")
    for state, wanted in zip(states, reference.of_type("state"), strict=True):
        assert state.get("skill") == wanted.get("skill")
        ours, theirs = columns_of(state), columns_of(wanted)
        theirs["dt"] = np.where(
            theirs["dt"] % (1 / 64), 0, theirs["dt"].clip(0)
        )  # first rows, which have none
        for name, column in ours.items():
            np.testing.assert_array_equal(column, theirs[name], name)
    np.testing.assert_allclose(played.skills, expected.skills, atol=1e-6)
    assert len(set(played.skills)) > 10
    assert [state["prev"] for state in states[1:]] == [state["seq"] for state in states[:-1]]
    assert (server.requests[-1]["type"], server.requests[-1]["save"]) == ("bye", True)


def test_hello_carries_every_option_and_results_keep_the_chain(driver):
    server, script = ScriptedServer(), Script(PARTED, lockstep=True, every_option=True)
    server.play(driver, script.act([0], [1, 1]).result(0.5).act([0], [2, 2]))
    hello, first, result, second, _ = server.requests
    assert hello["observation"] == {"size": 2, "names": ["höhe", "b"]}
    assert [hello["action"][key] for key in ("low", "high", "choices")] == [[-1, 2], [1, 5], [3, 2]]
    assert {name: float(value) for name, value in hello["settings"].items()} == {
        "history": 2,
        "discount": 0.75,
    }
    wanted = {"bot": "driven", "learn": False, "opponent": True, "clock": "lockstep", "rate": 7.5, "seed": 5}
    assert hello.items() >= (wanted | {"protocol": 1, "learner": "auto", "copy": "origin"}).items()
    assert hello["parts"] == list(PARTS) and first["skill"] == 0.25 and first.get("dt") is None
    assert result.items() >= {"type": "result", "session": "s1", "result": 0.5}.items()
    assert second["prev"] == first["seq"] < result["seq"] < second["seq"]


def test_a_launcher_overrides_the_game(driver):
    server, launched = ScriptedServer(), {"BOT": "other", "SEED": 0, "CLOCK": "lockstep", "LEARN": 1}
    script = Script(SPACES, every_option=True).act([0], [4, 1])
    played = server.play(driver, script, **{f"GAMEBOTS_{key}": value for key, value in launched.items()})
    assert (
        server.requests[0].items() >= {"bot": "other", "seed": 0, "clock": "lockstep", "learn": True}.items()
    )
    assert played.actions[0].tolist() == [answer_to([4, 1])]


def test_a_late_reply_drives_its_own_life_and_never_the_next(driver):
    def answer_late(server, request, reply):
        """The first state's reply waits for the third state, and the later ones for the bye."""
        if request["type"] == "hello":
            return [reply]
        server.kept.append(reply)
        return server.kept[1:] if request["type"] == "bye" else server.kept[: len(server.kept) == 3]

    script = Script(SPACES).until_connected().act([1, 2], [[4, 1], [4, 1]])
    script.act([1], [5, 0], terminated=1).act([1], [6, 0]).idle(0.15).act([1, 2], [[7, 0], [7, 0]])
    server = ScriptedServer(answer_late)
    played = server.play(driver, script.act([2], [7, 0]))
    assert [actions.tolist() for actions in played.actions[:4]] == [
        [IDLE, IDLE], [IDLE], [IDLE], [IDLE, answer_to([4, 1])],
    ]  # fmt: skip
    assert columns_of(server.of_type("state")[-1])["applied"].tolist() == [answer_to([4, 1])]


def restart_at_second_state(server, request, reply):
    return server.restart() if request["type"] == "state" and len(server.of_type("state")) == 2 else [reply]


def test_a_live_game_holds_its_actions_through_a_restart(driver):
    script = Script(SPACES).until_connected().act([0], [4, 1]).idle(0.05).act([0], [5, 0])
    script.until_connected(False).act([0], [6, 0])
    for _ in range(20):
        script.idle(0.02).act([0], [2, 0])
    server = ScriptedServer(restart_at_second_state)
    played = server.play(driver, script.until_connected().act([0], [2, 0]).idle(0.05).act([0], [2, 0]))
    assert played.connected[:3:2] == [True, False] and played.connected[-1]
    assert [played.actions[call].tolist() for call in (2, -1)] == [[answer_to([4, 1])], [answer_to([2, 0])]]
    assert played.stderr.count("no server answers") == 1
    _, lost, resumed, *_, last = server.of_type("state")
    assert resumed["prev"] > lost["seq"] and last["session"] == "s2"


def test_lockstep_waits_through_a_restart(driver):
    script = Script(SPACES, lockstep=True).act([0], [4, 1]).act([0], [5, 0]).act([0], [6, 1])
    played = ScriptedServer(restart_at_second_state).play(driver, script)
    assert np.vstack(played.actions).tolist() == [answer_to(obs) for obs in ([4, 1], [5, 0], [6, 1])]


def test_with_no_server_the_game_goes_on(driver):
    with contextlib.closing(socket.socket()) as unused:
        unused.bind(("127.0.0.1", 0))
        script = Script(SPACES).act([0], [1, 1]).idle(0.05).act([0], [1, 1], mask=[0, 0, 1, 1, 1]).result(1)
        played = driver.play(script, GAMEBOTS_ADDRESS=f"tcp://localhost:{unused.getsockname()[1]}")
    assert (played.code, played.connected) == (0, [False, False])
    assert np.vstack(played.actions).tolist() == [IDLE, [0, 2, 2, 0]]
    assert played.stderr.count("gamebots serve") == 1


def refuse(server, request, reply):
    return [{"type": "error", "seq": request["seq"], "code": "space_mismatch", "message": "größe 100% off"}]


def test_a_refusal_is_told_once_and_ends_only_a_launched_game(driver):
    script = Script(SPACES).until_connected().act([0], [1, 1])
    live = ScriptedServer(refuse).play(driver, script)
    assert (live.code, live.actions[0].tolist(), live.stderr.count("e 100% off")) == (0, [IDLE], 1)
    launched = ScriptedServer(refuse).play(driver, Script(SPACES).act([0], [1, 1]), GAMEBOTS_CLOCK="lockstep")
    assert launched.code == 1 and "e 100% off" in launched.stderr


def play_for_real(driver, script, server):
    """All the engines teach one bot, since each bot costs a process."""
    return driver.play(script, GAMEBOTS_ADDRESS=server.address, GAMEBOTS_BOT="every-engine")


def test_the_real_server_takes_its_messages_and_reports_a_bad_row(driver, server, wire):
    script = Script(SPACES, lockstep=True)
    for obs in ([1, 1], [2, 2], [np.nan, 1], [np.inf, -np.inf], [1, 1], [2, 2]):
        script.act([0], obs)
    played = play_for_real(driver, script.result(0.5).act([0], [3, 3]), server)
    assert played.stderr.count("obs holds NaN") == 1
    assert played.steps[-1] == wire.status_of("every-engine")["steps"] == played.steps[0] + 3


def test_the_real_server_follows_results_and_takes_parts_and_times(driver, server):
    script = Script(PARTED, lockstep=True).skill("auto")
    for result in (0, 0, 1, 0.5):
        script.act([0], [1, 1], parts=[[1, 2]], dt=[0.5], human=1, applied=IDLE).result(result)
    played = play_for_real(driver, script.skill(0).act([0], [1, 1], dt=[-1]), server)
    first, second, third, fourth, last = played.skills
    assert first < second < third > fourth > last == 0 and first == pytest.approx(FIRST_SKILL)
    assert played.steps[-1] == played.steps[0] + 3 and "dt is negative" in played.stderr


def test_a_warning_from_the_server_is_logged(driver):
    def warn(server, request, reply):
        return [reply | {"warning": f"disk 100% full at {request['type']}"}]

    played = ScriptedServer(warn).play(driver, Script(SPACES, lockstep=True).act([0], [1, 1]))
    assert "100% full at state" in played.stderr and "100% full at bye" in played.stderr


def test_a_skill_out_of_range_is_named(driver):
    played = ScriptedServer().play(driver, Script(SPACES).skill(1.5))
    assert "from 0 to 1" in played.stderr


def test_csharp_makes_no_garbage(driver_for):
    script = Script(PARTED, every=2, deadline=1).skill("auto").until_connected()
    for call in range(300):  # ids never return, as with spawning enemies
        columns = {"mask": np.ones((2, 5)), "parts": np.ones((2, 2)), "dt": np.ones(2)}
        script.act([call // 5 + 1, -1], np.ones((2, 2)), 1, [call % 5 == 4, 0], **columns)
        script.act([0], [1, 1], parts=[[1, 2]], dt=[1]).skill("auto" if call % 9 else 0.5)
    played = ScriptedServer().play(driver_for("csharp"), script)
    garbage = [int(count) for count in re.findall(r"# (\d+)", played.stdout)]
    assert played.steps[-1] > 150 and garbage[0] > 0
    assert garbage[40:] == [0] * 560
