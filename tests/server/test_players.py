"""Skill, reward parts, game time, copies, values and demonstrations, from the wire to the stored steps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamebots
from gamebots import Spaces
from gamebots.botfile import read_bot
from gamebots.game import TERMINATED, Frame
from gamebots.headless import Seats
from gamebots.learner import Policy, Settings
from gamebots.skill import Dial
from gamebots.steps import FOLLOWS, HUMAN, Steps, record_width
from gamebots_server.memories import Memories

SPACES = Spaces(size=2, low=(-1.0,), high=(1.0,))


def connect(server, name, **more):
    return gamebots.connect(name, 2, [-1], [1], address=server.address, lockstep=True, **more)


def stored(server, name):
    return Steps(SPACES, Memories(server.home / "bots" / name, SPACES, 1000).read())


class Follower(Policy):
    """Wants the action that it is shown."""

    def act(self, turn, explore):
        turn.actions[:] = turn.obs


def test_less_skill_is_slower_and_less_precise():
    spaces = Spaces(size=2, low=(0.0,), high=(100.0,), choices=(3,), rate=15)
    policy, frame, found = Follower(spaces, Settings(), {}), Frame.empty(spaces, 500), []
    for skill in (1, 0.7, 0.3, 0):
        seats = Seats(policy, 500, 0, skill)
        frame.obs[:] = 30, 0
        for _ in range(60):
            settled = seats.answer(policy, frame, learn=False).copy()
        frame.obs[:] = 70, 2
        moved = seats.answer(policy, frame, learn=False)
        assert abs(settled[:, 0].mean() - 30) < 3 and not settled[:, 1].any()
        found.append((-settled[:, 0].std(), moved[:, 0].mean(), moved[:, 1].mean()))
        frame.mask[:, 0] = 0
        assert seats.answer(policy, frame, learn=False)[:, 1].all()
        frame.mask[:] = 1
    assert found[0] == (0, 70, 2)
    assert (np.diff(found, axis=0) < 0).all()


@given(st.floats(0.1, 0.9))
def test_auto_skill_finds_the_even_game(even):
    dial, rng, results = Dial(), np.random.default_rng(0), []
    dial.set("auto")
    for _ in range(500):
        results.append(rng.random() < 0.5 + dial.level - even)
        dial.follow(results[-1])
    assert 0.45 < np.mean(results) < 0.55


def test_skill_follows_results_and_changes_in_play(server):
    def skill_after(results=()):
        for result in results:
            bot.result(result)
        bot.act([0, 0])
        return bot.skill

    with connect(server, "dial", skill="auto") as bot:
        assert skill_after() == 0.3
        assert skill_after([0]) == pytest.approx(0.4)
        bot.skill = 0.9
        assert skill_after() == skill_after([1, 1]) == 0.9
        bot.skill = "auto"
        assert skill_after([0.5]) == pytest.approx(0.4)
        with pytest.raises(gamebots.GamebotsError, match="skill is 2"):
            bot.skill = 2


@pytest.mark.parametrize("skill", [-0.1, 1.5, "easy", float("nan")])
def test_a_skill_out_of_range_is_refused(wire, skill):
    reply = wire.hello("unskilled", skill=skill)
    assert reply["code"] == "bad_frame" and "skill" in reply["message"]


def test_a_bot_weighs_the_parts_summed_over_frames(server):
    settings = {"weights": {"hit": 3, "hurt": 0}}
    with connect(server, "weigher", parts=["hit", "hurt", "coin"], settings=settings, every=2) as bot:
        bot.act([0, 0])
        bot.act([0, 0], {"hit": 1, "hurt": -4})
        bot.act([0, 0], 10.5, parts=[0.5, 0, 8])
        with pytest.raises(gamebots.GamebotsError, match="Did you mean 'coin'"):
            bot.act([0, 0], {"coins": 1})
    assert stored(server, "weigher").reward.tolist() == [3 * 1.5 + 8 + 2]


def test_parts_alone_make_the_reward(server, wire):
    session = wire.hello("summer", parts=["a", "b"], settings={"weights": []})["session"]
    for _ in range(2):
        wire.ask("state", session=session, ids=[0], obs=[[0, 0]], parts=[[1, 2]])
    assert wire.ask("state", session=session, ids=[0], obs=[[0, 0]], parts=[[1]])["code"] == "bad_frame"
    wire.ask("bye", session=session, save=True)
    assert stored(server, "summer").reward.tolist() == [3]


def test_a_weight_for_no_part_is_refused_and_creates_nothing(server, wire):
    reply = wire.hello("misweigher", parts=["hit"], settings={"weights": {"hits": 2}})
    assert reply["code"] == "bad_settings" and "Did you mean 'hit'" in reply["message"]
    assert not (server.home / "bots" / "misweigher").exists()


def test_dt_is_stored_in_decisions(server):
    with connect(server, "timer", rate=10) as bot:
        for dt in (None, 0.5, None, -1, 0.1, 0):
            bot.act([0, 0], dt=dt)
    assert stored(server, "timer").duration.tolist() == [5, 1, 0]


def test_a_glitch_in_the_reward_is_tamed_and_a_lasting_change_gets_through(server):
    with connect(server, "glitch") as bot:
        for reward in (0, 2, -1e30, 1, 1e10, 1e10):
            bot.act([0, 0], reward)
    assert stored(server, "glitch").reward.tolist() == [2, -20, 1, 200, 1e10]


def test_values_follow_game_time(server):
    """A life is a wait of one decision or of ten, and then a reward of 1."""
    with connect(server, "valuer", rate=1, settings={"discount": 0.9}) as bot:
        bot.asks_values = True
        ids, waits = list(range(8)), np.array([1, 10] * 4)
        for _ in range(150):
            bot.act_batch(ids, np.column_stack([waits, np.zeros(8)]))
            values = [bot.value(agent) for agent in ids]
            bot.act_batch(ids, [[0, 1]] * 8, dt=waits)
            bot.act_batch(ids, [[0, 2]] * 8, [1] * 8, [TERMINATED] * 8)
    np.testing.assert_allclose(values, 0.9**waits, atol=0.1)


def test_a_copy_starts_as_its_original_and_leaves_it_alone(server, wire):
    with connect(server, "original") as bot:
        for step in range(100):
            bot.act([step, 0], step % 3)
    path = server.home / "bots" / "original" / "bot.safetensors"
    before = read_bot(path)
    with connect(server, "twin", copy="original", parts=["a"], settings={"weights": {"a": 2}}) as bot:
        assert bot.steps == 99
    twin = read_bot(server.home / "bots" / "twin" / "bot.safetensors")
    assert twin.policy.settings.weights == {"a": 2} and before.policy.settings.weights == {}
    assert twin.policy.tensors["moments"].tolist() == before.policy.tensors["moments"].tolist()
    assert wire.hello("odd", copy="original", settings={"hidden": 32})["code"] == "bad_settings"
    assert wire.hello("odd", copy="original", observation={"size": 3})["code"] == "space_mismatch"
    assert wire.hello("odd", copy="nobody")["code"] == "unknown_bot"
    assert wire.hello("odd", copy="../original")["code"] == "bad_frame"
    assert not (server.home / "bots" / "odd").exists()


@pytest.mark.parametrize("later", [0, 35, 500])
def test_demonstrations_outlast_the_steps_around_them(tmp_path, later):
    memories, shown = Memories(tmp_path, SPACES, 40), [2, 3, 4, 8, 9]
    for time in range(10 + later):
        step = Steps(SPACES, np.zeros((1, record_width(SPACES)), np.float32))
        step.obs[:], step.next_obs[:], step.records[:, [FOLLOWS, HUMAN]] = time, time + 1, (1, time in shown)
        memories.append(step.records)
        if time % 10 == 9 or time == 9 + later:
            memories.flush()
    steps = Steps(SPACES, memories.read())
    assert steps.obs[steps.human, 0].tolist() == shown
    assert steps.follows[1:].tolist() == (np.diff(steps.obs[:, 0]) == 1).tolist()
