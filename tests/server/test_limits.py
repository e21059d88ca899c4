"""Past each stated limit comes a quick refusal, and within them memory is bounded."""

import gc
import socket
import sys
import tracemalloc

import msgpack
import msgspec
import psutil
import pytest
import zmq

from gamebots import Refused, Spaces
from gamebots.botfile import StoredBot
from gamebots.client.connection import monitor
from gamebots.protocol import FORGET_SECONDS, MAX_CONTINUOUS, MAX_OBSERVATION, MAX_OPTIONS
from gamebots.registry import find_learner, learner_names
from gamebots_server import codec, roster, workshop
from gamebots_server.events import NotOpened, Open
from gamebots_server.home import Home
from gamebots_server.sockets import router
from server_support import HELLO, PATIENCE, Bench, RunningServer, Wire, eventually

MIB = 2**20


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def raw(kind, field, value):
    """A request with one field that is given in bytes."""
    usual = HELLO if kind == "hello" else {"type": "state", "session": "s", "ids": [0], "obs": b""}
    return msgpack.packb(usual | {field: "HERE"}).replace(b"\xa4HERE", value)


def array(count, item):
    return b"\xdd" + count.to_bytes(4) + item * count


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """A server, its process and a connection. It has 256 MiB beyond what it holds at rest."""
    if sys.platform != "linux":
        pytest.skip("sets another process's limits")
    with RunningServer(tmp_path_factory.mktemp("capped")) as server, Wire(server.address) as wire:
        wire.ask("status")
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 256 * MIB, psutil.RLIM_INFINITY))
        yield server, process, wire


def test_what_is_too_large_is_refused_within_a_cap_on_memory_and_time(capped):
    too_large = {
        "frame": raw("state", "obs", b"\xc6" + (17 * MIB).to_bytes(4) + bytes(17 * MIB)),
        "rows": raw("state", "ids", array(15 * MIB, b"\x00")),
        "empty rows": raw("state", "parts", array(15 * MIB, b"\x90")),
        "one row": raw("state", "parts", b"\x91" + array(15 * MIB, b"\x00")),
        "arrays": raw("state", "obs", array(3000, array(4096, b"\x00"))),
        "parts": raw("state", "parts", array(3000, array(4096, b"\x00"))),
        "nesting": raw("state", "unknown", b"\x91" * 10 * MIB + b"\x00"),
        "nested settings": raw("hello", "settings", msgpack.packb({"a": nested(200)})),
        "many settings": raw("hello", "settings", b"\x81\xa1a" + array(500_000, b"\x80")),
        "fewer settings": raw("hello", "settings", b"\x81\xa1a" + array(60_000, b"\x80")),
        "bounds": raw("hello", "action", b"\x81\xa3low" + array(1_000_000, b"\x00")),
        "a name": raw("hello", "observation", msgpack.packb({"size": 1, "names": ["x" * 129]})),
    }
    cut_short = raw("hello", "settings", b"\x81\xa1a" + b"\xdd\x7f\xff\xff\xff" * 100)
    _, process, wire = capped
    busy = sum(process.cpu_times()[:2])
    for name, frame in too_large.items():
        wire.socket.send(frame)
        assert wire.receive()["code"] == "too_large", name
    wire.socket.send(cut_short)
    assert wire.receive()["code"] == "bad_frame"
    wire.socket.send_multipart([b"envelope"] * 10_000 + [msgpack.packb({"type": "status"})])
    assert wire.receive()["code"] == "too_large"
    assert sum(process.cpu_times()[:2]) - busy < 5  # of the processor, so that load does not count
    assert wire.ask("status")["bots"] == []


def test_a_message_that_never_ends_holds_memory_only_until_its_sender_goes(capped):
    """libzmq keeps it out of the server's sight, so only a fixed amount is sent."""
    (server, process, wire), sent = capped, 40 * MIB
    before = process.memory_info().rss
    with socket.create_connection(("127.0.0.1", server.address.rpartition(":")[2]), PATIENCE) as sender:
        sender.sendall(b"\xff" + bytes(8) + b"\x7f\x03\x00NULL" + bytes(48))
        sender.sendall(b"\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER")
        with sender.makefile("rb") as greeting:
            assert b"ROUTER" in greeting.read(64 + 43)
        sender.sendall(b"\x03" + sent.to_bytes(8) + b"x" * sent)  # a long frame, with more to come
        eventually(lambda: process.memory_info().rss > before + 0.75 * sent)
        assert wire.ask("status")["type"] == "status"
        held = process.memory_info().rss
    eventually(lambda: process.memory_info().rss < held - 0.75 * sent)


def test_past_the_open_bots_comes_busy_until_one_is_left(monkeypatch):
    monkeypatch.setattr(roster, "MAX_BOTS", 2)
    bench = Bench()
    first, _ = bench.hello(bot="a"), bench.hello(bot="b")
    assert bench.send(HELLO | {"bot": "c"})[0]["code"] == "busy"
    bench.send({"type": "bye", "session": first})
    assert bench.hello(bot="c")


def test_games_cannot_store_bots_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(workshop, "MAX_STORED_BOTS", 2)
    events = []
    for name in "abca":
        shop = workshop.Workshop(Home(tmp_path), events.append)
        shop.carry_out(Open(codec.decode(msgpack.packb(HELLO | {"bot": name}))))
        shop.finish()
    assert [(e.bot, e.refusal.code) for e in events if isinstance(e, NotOpened)] == [("c", "too_large")]
    assert Home(tmp_path).names() == ["a", "b"]


def test_memory_returns_after_50_000_fresh_ids_and_1_000_games_that_say_no_bye():
    bench = Bench()
    staying = bench.hello()

    def held():
        bench.wait(FORGET_SECONDS / 2 + 1), bench.state(staying)
        bench.wait(FORGET_SECONDS / 2 + 1), bench.state(staying)
        bench.commands.clear()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = held()
        for game in range(1000):
            bench.state(bench.hello(), list(range(50 * game, 50 * game + 50)))
        crowded = tracemalloc.get_traced_memory()[0]
        after = held()
    finally:
        tracemalloc.stop()
    assert after - before < 300_000 < 10 * MIB < crowded - before


def test_refused_frames_are_not_kept():
    bench = Bench()
    tracemalloc.start()
    try:
        for _ in range(20):
            assert bench.send(HELLO | {"bot": "../up", "unknown": bytes(MIB // 2)})[0]["code"] == "bad_frame"
        assert tracemalloc.get_traced_memory()[0] < 2 * MIB
    finally:
        tracemalloc.stop()


def test_a_life_goes_on_whole_while_the_crowd_around_it_is_forgotten():
    bench = Bench()
    crowd, staying = bench.hello(), bench.hello()
    bench.state(crowd, list(range(500))), bench.state(staying), bench.state(crowd, list(range(5000)))
    bench.send({"type": "bye", "session": crowd})
    bench.wait(10)
    assert bench.state(staying, list(range(2000)))[0]["steps"] == 501
    assert bench.state(staying, list(range(2000)))[0]["steps"] == 2501


def test_connections_that_come_and_go_unnoticed_do_not_stop_a_socket():
    with (
        zmq.Context() as context,
        router(context, "tcp://127.0.0.1:*", rcvtimeo=30_000) as listening,
        monitor(listening, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED) as events,
    ):
        address = listening.last_endpoint.decode()
        for _ in range(1100):  # two events each, where libzmq's usual queue takes 2,000
            with socket.create_connection(("127.0.0.1", address.rpartition(":")[2]), 30) as visitor:
                visitor.recv(1)
        with Wire(address) as wire:
            wire.send("status")
            assert listening.recv_multipart() and events.poll(0)
        listening.disable_monitor()


def largest(kind):
    """The largest values that a setting's type allows. A number must have one."""
    match kind:
        case msgspec.inspect.Metadata():
            return largest(kind.type)
        case msgspec.inspect.UnionType():
            return [value for member in kind.types for value in largest(member)]
        case msgspec.inspect.IntType():
            return [2**62 if kind.le is None else kind.le]
        case msgspec.inspect.LiteralType():
            return list(kind.values)
    return []


@pytest.mark.slow
@pytest.mark.parametrize("learner", learner_names())
def test_no_hello_makes_a_bot_of_more_than_a_gigabyte(learner):
    fields = msgspec.inspect.type_info(find_learner(learner).settings_type).fields
    each = [{field.name: value} for field in fields for value in largest(field.type)]
    all_at_once = {name: value for given in each for name, value in given.items() if type(value) is int}
    actions = [
        {"choices": (2,)}, {"choices": (MAX_OPTIONS,)}, {"choices": (2,) * (MAX_OPTIONS // 2)},
        {"low": (0,), "high": (1,)}, {"low": (0,) * MAX_CONTINUOUS, "high": (1,) * MAX_CONTINUOUS},
    ]  # fmt: skip
    tracemalloc.start()
    try:
        for spaces in (Spaces(size, **action) for size in (2, MAX_OBSERVATION) for action in actions):
            for given in [{}, *each, all_at_once | {"history": 1}]:
                tracemalloc.reset_peak()
                try:
                    StoredBot.blank(spaces, learner, given, 0)
                except Refused as refusal:
                    assert refusal.code == "bad_settings"
                assert tracemalloc.get_traced_memory()[1] < 1024 * MIB, (spaces.size, spaces.options, given)
    finally:
        tracemalloc.stop()
