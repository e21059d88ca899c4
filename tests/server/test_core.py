"""The protocol core, with time and the learner in the test's hands."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots_server import codec, roster
from gamebots_server.events import Close, Learned, LearnerFailed, Teach
from gamebots_server.learner_messages import Report
from server_support import HELLO, Bench


def test_silent_lives_and_sessions_are_forgotten_after_ten_minutes():
    bench = Bench()
    quiet, busy = bench.hello(), bench.hello()
    bench.state(busy, [1, 2])
    bench.wait(590)
    assert bench.state(busy, [1])[0]["steps"] == 1
    bench.wait(20)
    assert bench.state(busy, [1, 2])[0]["steps"] == 2
    assert bench.state(quiet)[0]["code"] == "unknown_session"
    bench.wait(601)
    bench.wait(roster.LINGER_SECONDS)
    assert bench.commands[-1] == Close("b")


def test_the_oldest_session_goes_at_the_limit(monkeypatch):
    monkeypatch.setattr(roster, "MAX_SESSIONS", 2)
    bench = Bench()
    first, second = bench.hello(), bench.hello()
    bench.wait(1)
    bench.state(first)
    bench.hello()
    assert [bench.state(session)[0]["type"] for session in (first, second)] == ["action", "error"]


def test_endless_fresh_ids_push_out_the_oldest_lives():
    bench = Bench()
    session = bench.hello()
    for batch in range(12):
        bench.wait(1)
        bench.state(session, list(range(8000 * batch, 8000 * (batch + 1))))
    assert bench.state(session, [0])[0]["steps"] == 0
    assert bench.state(session, [95_999])[0]["steps"] == 1


def test_realtime_steps_are_dropped_and_counted_when_the_learner_falls_behind():
    bench = Bench()
    session = bench.hello()
    for _ in range(21):
        assert bench.state(session, list(range(5000)))[0]["type"] == "action"
        bench.wait(0.1)
    fed = [command.feed.fed for command in bench.commands if isinstance(command, Teach)][-1]
    status = bench.status()
    assert status["dropped"] > 0
    assert fed + status["dropped"] == status["steps"] == 100_000


@pytest.mark.parametrize(
    "event", [Learned("b", Report(200, 0, 9, [], None, None), None), LearnerFailed("b", "It crashed.")]
)
def test_lockstep_waits_for_the_learner_and_delays_nobody_else(event):
    bench = Bench()
    paced, free = bench.hello(clock="lockstep"), bench.hello()
    ids = list(range(100))
    assert [len(bench.state(paced, ids)) for _ in range(3)] == [1, 1, 0]
    assert bench.state(free)[0]["type"] == "action"
    assert [reply["session"] for reply in bench.tell(event)] == [paced]


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=3)
    | st.binary(max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["size", "low", "choices"]), inner)
    ),
    max_leaves=6,
)
FIELDS = [*HELLO, *codec.State.__struct_fields__, "learn", "clock", "rate", "seed"]


@settings(max_examples=300)
@given(
    st.sampled_from(["hello", "state", "bye"]), st.dictionaries(st.sampled_from(FIELDS), values, max_size=2)
)
def test_every_request_gets_one_reply_and_a_refusal_changes_nothing(kind, damage):
    bench = Bench()
    session = bench.hello()
    bench.state(session)
    usual = HELLO | {"type": kind, "session": session, "ids": [0], "obs": [[0.0]]}
    before = bench.status()
    with np.errstate(over="ignore"):
        (reply,) = bench.send(usual | damage)
    assert "seq" in damage or reply["seq"] == bench.seq
    if reply["type"] == "error":
        assert reply["code"] != "internal"
        assert bench.status() == before
    elif reply["type"] == "action" and isinstance(reply["actions"], list):
        assert all(-1 <= value <= 1 and option in (0, 1) for value, option in reply["actions"])
