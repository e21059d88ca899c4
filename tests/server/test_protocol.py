"""Protocol 1, spoken by hand to a real server."""

import math
import socket
import struct

import msgpack
import numpy as np
import pytest
import zmq

from server_support import Wire, eventually

MIXED = {"low": [-1, 0], "high": [0.1, 5], "choices": [3, 2]}


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


def test_a_session_from_hello_to_bye(wire):
    welcome = wire.hello("first", action=MIXED, shoe_size=44, rate=None)
    assert (welcome["type"], welcome["seq"], welcome["protocol"], welcome["steps"]) == ("welcome", 1, 1, 0)
    assert {"applied", "mask"} <= set(welcome["features"])
    session = welcome["session"]
    for _ in range(50):
        reply = wire.ask("state", session=session, ids=[7, "b"], obs=[[0.2, 412], [1, 2]], reward=[0, 1])
        assert (reply["type"], reply["seq"], reply["ids"]) == ("action", wire.seq, [7, "b"])
        for a, b, three, two in reply["actions"]:
            assert -1 <= a <= 0.1 and 0 <= b <= 5 and three in (0, 1, 2) and two in (0, 1)
    assert wire.status_of("first")["steps"] == 98
    assert wire.status_of("first")["sessions"] == 1
    assert wire.ask("bye", session=session) == {"type": "bye", "seq": wire.seq}
    assert wire.ask("state", session=session, ids=[], obs=[])["code"] == "unknown_session"
    assert wire.hello("first", action=MIXED)["steps"] == 98


def test_binary_columns_get_the_same_actions_as_lists(wire):
    wire.hello("binary", action=MIXED)
    session = wire.hello("binary", action=MIXED, learn=False)["session"]
    listed = wire.ask("state", session=session, ids=[1, 2], obs=[[1, 2], [3, 4]])["actions"]
    packed = wire.ask("state", session=session, ids=[1, 2], obs=floats(1, 2, 3, 4), reward=floats(0, 0))
    assert np.frombuffer(packed["actions"], "<f4").reshape(2, 4).tolist() == listed
    assert wire.status_of("binary")["steps"] == 0


def test_masks_govern_the_action_asked_for(wire):
    session = wire.hello("masked", action={"choices": [3, 2]})["session"]
    for turn in range(60):
        mask = [turn % 3 == 0, turn % 3 == 1, turn % 3 == 2, 0, 1.0]
        reply = wire.ask("state", session=session, ids=[0], obs=[[turn, 0]], mask=[mask])
        assert reply["actions"] == [[turn % 3, 1]]


def test_numbers_as_lua_and_javascript_send_them(wire):
    fields = {"protocol": 1.0, "observation": {"size": 2.0}, "action": {"choices": [2.0]}}
    session = wire.hello("loose", **fields, settings=[], learn=1, seed=3.0)["session"]
    wire.ask("state", session=session, ids=[7], obs=[[1, 2]], terminated=[0])
    assert wire.ask("state", seq=9.0, session=session, ids=[7.0], obs=[[1, 2]])["steps"] == 1


@pytest.mark.parametrize(
    ("fields", "code", "named"),
    [
        ({"protocol": 2, "observation": "new"}, "unsupported_protocol", "2"),
        ({"bot": "../up"}, "bad_frame", "../up"),
        ({"bot": "CON"}, "bad_frame", "CON"),
        ({"bot": 'Zoë "<b>"'}, "bad_frame", 'Zoë "<b>"'),
        ({"observation": {"size": 0}}, "bad_frame", "observation.size"),
        ({"observation": {"size": 10**9}}, "too_large", "observation.size"),
        ({"observation": {"size": 2, "names": ["x"]}}, "bad_frame", "observation.names"),
        ({"action": []}, "bad_frame", "action"),
        ({"action": {"low": [0], "high": [math.inf]}}, "bad_frame", "action.high"),
        ({"action": {"low": [1], "high": [0]}}, "bad_frame", "action.low"),
        ({"action": {"choices": [0]}}, "bad_frame", "action.choices"),
        ({"action": {"choices": [2**40]}}, "too_large", "action.choices"),
        ({"clock": "fast"}, "bad_frame", "clock"),
        ({"rate": -1}, "bad_frame", "rate"),
        ({"learn": False}, "unknown_bot", "refused"),
        ({"learner": "atuo"}, "bad_settings", "'auto'"),
        ({"learner": "os:system"}, "bad_settings", "os:system"),
        ({"settings": {"discont": 0.9}}, "bad_settings", "'discount'"),
        ({"settings": {"discount": 2}}, "bad_settings", "discount"),
        ({"settings": {"hidden": 2**30}}, "bad_settings", "hidden"),
        ({"settings": {"note": "x" * 2**21}}, "too_large", "bytes"),
    ],
)
def test_a_refused_hello_names_the_cause_and_leaves_nothing(server, wire, fields, code, named):
    reply = wire.hello(**{"bot": "refused", **fields})
    assert (reply["type"], reply["seq"], reply["code"]) == ("error", 1, code)
    assert named in reply["message"]
    assert not list(server.home.rglob("refused*"))


def test_a_changed_game_is_told_what_differs_and_how_to_start_afresh(wire):
    wire.hello("changed", observation={"size": 2, "names": ["x", "y"]}, settings={"discount": 0.9})
    reply = wire.hello("changed", observation={"size": 3, "names": ["x", "y", "speed"]})
    assert reply["code"] == "space_mismatch"
    for told in ("size was 2 and is now 3", "gained ['speed']", "gamebots bots reset changed"):
        assert told in reply["message"]
    assert "was 0.9 and is now 0.5" in wire.hello("changed", settings={"discount": 0.5})["message"]
    assert "only in case" in wire.hello("Changed")["message"]
    assert wire.hello("changed", action={"low": [-1 - 1e-12], "high": [1]})["type"] == "welcome"


@pytest.mark.parametrize(
    ("fields", "code", "named"),
    [
        ({"ids": [1, 1.0], "obs": [[0, 0]] * 2}, "bad_frame", "ids"),
        ({"ids": [1.5]}, "bad_frame", "ids"),
        ({"ids": list(range(9000))}, "too_large", "ids"),
        ({"obs": [[0, 0, 0]]}, "bad_frame", "obs"),
        ({"obs": floats(0)}, "bad_frame", "obs"),
        ({"obs": [["0", 0]]}, "bad_frame", "obs"),
        ({"reward": []}, "bad_frame", "reward"),
        ({"terminated": [2]}, "bad_frame", "terminated"),
        ({"truncated": [0, 0]}, "bad_frame", "truncated"),
        ({"applied": [[0, 0]]}, "bad_frame", "applied"),
        ({"mask": [[1]]}, "bad_frame", "mask"),
        ({"seq": 2}, "bad_frame", "seq"),
    ],
)
def test_a_refused_state_changes_nothing(wire, fields, code, named):
    good = {"session": wire.hello("strict")["session"], "ids": [1], "obs": [[0, 0]]}
    steps = wire.ask("state", **good)["steps"]
    reply = wire.ask("state", **{**good, "terminated": [True], **fields})
    assert (reply["code"], reply["seq"]) == (code, fields.get("seq", 3))
    assert named in reply["message"]
    assert wire.ask("state", **good, seq=3)["steps"] == steps + 1


@pytest.mark.parametrize("frame", [b"", b"\xc1", b"\xdd\xff\xff\xff\xff", b"\x81\x01\x02", b"\x01"])
def test_what_is_not_a_map_is_a_bad_frame(wire, frame):
    wire.socket.send(frame)
    assert wire.receive()["code"] == "bad_frame"
    assert wire.ask("dance")["code"] == "unknown_type"


def test_a_bad_row_costs_only_that_agent(wire):
    session = wire.hello("faulty")["session"]
    state = {"session": session, "ids": ["a", "b"]}
    wire.ask("state", **state, obs=[[0, 0], [0, 0]], reward=[math.nan, 0])
    reply = wire.ask("state", **state, obs=[[1e39, 0], [0, 0]])
    assert [fault["id"] for fault in reply["faults"]] == ["a"]
    assert all(-1 <= action <= 1 for (action,) in reply["actions"])
    assert reply["steps"] == 1
    assert wire.ask("state", **state, obs=[[0, 0], [0, 0]])["steps"] == 2


def test_a_lost_state_cannot_join_two_lives(wire):
    state = {"session": wire.hello("gap")["session"], "ids": [0], "obs": [[0, 0]]}
    wire.ask("state", **state, seq=10)
    assert wire.ask("state", **state, seq=11, prev=10)["steps"] == 1
    assert wire.ask("state", **state, seq=13, prev=12)["steps"] == 1
    assert wire.ask("state", **state, seq=14, prev=13)["steps"] == 2


def test_a_session_outlives_its_connection_and_req_sockets_work(server):
    with Wire(server.address) as first:
        session = first.hello("moving")["session"]
    with Wire(server.address, zmq.REQ) as second:
        assert second.ask("state", session=session, ids=[0], obs=[[0, 0]])["type"] == "action"


def test_envelope_frames_come_back(wire):
    wire.socket.send_multipart([b"a", b"", b"b", msgpack.packb({"type": "status", "seq": 5})])
    assert wire.socket.recv_multipart()[:-1] == [b"a", b"", b"b"]


def test_plain_tcp(server):
    def frame(stream):
        flags = stream.read(1)[0]
        return stream.read(int.from_bytes(stream.read(8 if flags & 2 else 1)))

    port = int(server.address.rsplit(":", 1)[1])
    with socket.create_connection(("127.0.0.1", port)) as tcp, tcp.makefile("rb") as stream:
        tcp.sendall(b"\xff" + bytes(8) + b"\x7f\x03\x00NULL" + bytes(48))
        tcp.sendall(b"\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER")
        stream.read(64)
        assert frame(stream).startswith(b"\x05READY")
        body = msgpack.packb({"type": "status", "seq": 1})
        tcp.sendall(b"\x02" + len(body).to_bytes(8) + body)
        assert msgpack.unpackb(frame(stream))["type"] == "status"


def test_lockstep_keeps_pace_and_order(wire):
    session = wire.hello("paced", clock="lockstep")["session"]
    for turn in range(40):
        wire.send("state", session=session, ids=list(range(10)), obs=[[turn, i] for i in range(10)])
    wire.send("state", session=session, ids=[0], obs=[])
    assert [wire.receive()["seq"] for _ in range(41)] == list(range(2, 43))
    status = wire.status_of("paced")
    assert status["updates"] > 0 and status["dropped"] == 0


def test_status_gives_the_recent_return(wire):
    state = {"session": wire.hello("scored")["session"], "ids": [0], "obs": [[0, 0]]}
    for rewards in ([99, 1, 2], [99, 3, 4]):
        for turn, reward in enumerate(rewards):
            wire.ask("state", **state, reward=[reward], truncated=[turn == 2])
    eventually(lambda: wire.status_of("scored")["recent_return"] == 5)
