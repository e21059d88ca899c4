"""What the client sends and does, against a scripted server."""

import queue
import threading

import msgpack
import numpy as np
import pytest
import zmq

import gamebots
from server_support import PATIENCE, eventually


class Puppet:
    """Welcomes every hello. While `answering`, it gives each row `action`."""

    def __init__(self):
        self.action, self.answering, self.extra = [0.5, 1], True, {}
        self.states, self.hellos, self.running = queue.SimpleQueue(), 0, True
        self.socket = zmq.Context.instance().socket(zmq.ROUTER)
        self.address = f"tcp://127.0.0.1:{self.socket.bind_to_random_port('tcp://127.0.0.1')}"
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def serve(self):
        owed = []
        while self.running:
            if self.socket.poll(5):
                sender, frame = self.socket.recv_multipart()
                owed.append((sender, msgpack.unpackb(frame)))
                if owed[-1][1]["type"] == "state":
                    self.states.put(owed[-1][1])
            while owed and self.answering:
                sender, request = owed.pop(0)
                self.socket.send_multipart(
                    [sender, msgpack.packb({"seq": request["seq"], **self.reply(request)})]
                )
        self.socket.close(0)

    def reply(self, request):
        if request["type"] != "state":
            self.hellos += request["type"] == "hello"
            return {"type": {"hello": "welcome", "bye": "bye"}[request["type"]], "session": f"s{self.hellos}"}
        actions = np.array([self.action] * len(request["ids"]), "<f4").tobytes()
        extra, self.extra = self.extra, {}
        return {"type": "action", "ids": request["ids"], "actions": actions, **extra}

    def next_state(self):
        state = self.states.get(timeout=PATIENCE)
        return state | {name: np.frombuffer(state[name], "<f4").tolist() for name in ("obs", "applied")}


@pytest.fixture
def puppet():
    server = Puppet()
    yield server
    server.running = False
    server.thread.join()


def connect(puppet, **options):
    return gamebots.connect("b", 1, [-1], [1], [3], address=puppet.address, **options)


def test_every_holds_the_action_sums_rewards_and_sends_endings_at_once(puppet):
    with connect(puppet, every=3, lockstep=True) as bot:
        for frame in range(6):
            assert bot.act([frame], frame, terminated=frame == 4).tolist() == [0.5, 1]
    states = [puppet.next_state() for _ in range(4)]
    assert [(s["obs"], s["reward"], s.get("terminated")) for s in states] == [
        ([0], [0], None),
        ([3], [1 + 2 + 3], None),
        ([4], [4], [True]),
        ([5], [0], None),
    ]
    assert [state["prev"] for state in states] == [None] + [state["seq"] for state in states[:-1]]


def test_applied_is_the_mean_and_the_longest_held_choice(puppet):
    with connect(puppet, every=4, lockstep=True) as bot:
        bot.act([0])
        bot.act([0])
        for _ in range(3):
            bot.act([0], applied=[-0.5, 2], human=True)
    _, state = puppet.next_state(), puppet.next_state()
    assert (state["applied"], state["human"]) == ([-0.25, 2], [True])


def test_agents_come_go_and_keep_their_own_beat(puppet):
    with connect(puppet, every=2, lockstep=True) as bot:
        for ids in (["a"], ["a", 7], [], np.array([7]), ["a", 7]):
            assert bot.act_batch(ids, np.zeros((len(ids), 1))).shape == (len(ids), 2)
    assert [puppet.next_state()["ids"] for _ in range(3)] == [["a"], [7], ["a", 7]]


def test_a_silent_server_costs_no_frame_and_is_warned_of_once(puppet, caplog):
    with connect(puppet) as bot:
        eventually(lambda: bot.act([0]).tolist() == [0.5, 1])
        puppet.answering, puppet.action = False, [-1, 0]

        def lost():
            assert bot.act([0]).tolist() == [0.5, 1]
            return not bot.connected

        eventually(lost)
        assert bot.act([0], mask=[0, 0, 1]).tolist() == [0.5, 2]
        puppet.answering = True
        eventually(lambda: bot.act([0]).tolist() == [-1, 0])
        assert bot.connected
    assert caplog.text.count("lost the server") == 1


def test_a_late_reply_never_reaches_the_next_life(puppet):
    with connect(puppet, every=10**6) as bot:
        puppet.answering = False
        bot.act([0])
        bot.act([0], terminated=True)
        assert bot.act([0]).tolist() == [0, 0]
        puppet.answering = True
        eventually(lambda: bot.act([0]).tolist() == [0.5, 1])


def test_a_forgotten_session_is_replaced(puppet):
    with connect(puppet, lockstep=True) as bot:
        puppet.extra = {"type": "error", "code": "unknown_session", "message": ""}
        assert bot.act([0]).tolist() == [0.5, 1]
    assert [puppet.next_state()["session"] for _ in range(2)] == ["s1", "s2"]


def test_a_fault_is_warned_of_once(puppet, caplog):
    with connect(puppet, lockstep=True) as bot:
        for _ in range(3):
            puppet.extra = {"faults": [{"id": 0, "message": "obs holds NaN"}]}
            bot.act([0])
    assert caplog.text.count("obs holds NaN") == 1


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda bot: bot.act([1, 2]), "obs"),
        (lambda bot: bot.act(["x"]), "obs"),
        (lambda bot: bot.act([0], mask=[1]), "mask"),
        (lambda bot: bot.act_batch([1, 1], [[0], [0]]), "ids repeats 1"),
        (lambda bot: bot.act_batch([1], [[0]], reward=[1, 2]), "reward"),
    ],
)
def test_wrong_arguments_are_named(puppet, call, named):
    with connect(puppet) as bot, pytest.raises(gamebots.GamebotsError, match=named):
        call(bot)
