"""Rows become steps exactly as the protocol says."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gamebots.game import GOING, TERMINATED, TRUNCATED
from gamebots.learner import Policy, Settings
from gamebots.lives import Lives
from gamebots.spaces import Spaces

SPACES = Spaces(size=1, low=(-0.1,), high=(0.1,), choices=(3,))


class Fixed(Policy):
    def act(self, turn, explore):
        turn.actions[:] = self.tensors["action"]
        turn.density[:] = 0.5


def answer(lives, policy, slots, obs, reward=0, ending=GOING, mask=(1, 1, 1), **more):
    rows = len(slots)
    return lives.answer(
        policy,
        np.array(slots, np.int64),
        np.array(obs, np.float32).reshape(rows, 1),
        np.full(rows, reward, np.float32),
        np.full(rows, ending, np.uint8),
        np.tile(np.array(mask, np.uint8), (rows, 1)),
        True,
        **more,
    )


def fixed(action=(0.05, 1), spaces=SPACES):
    policy = Fixed(spaces, Settings(), {"action": action})
    return Lives(policy, 0), policy


rows = st.tuples(st.integers(0, 2), st.booleans(), st.sampled_from([GOING] * 3 + [TERMINATED, TRUNCATED]))


@given(st.lists(rows, max_size=60))
def test_steps_match_a_plain_model(played):
    lives, policy = fixed()
    slots = [lives.claim() for _ in range(3)]
    last, expected = {}, []
    for time, (agent, bad, ending) in enumerate(played):
        answer(lives, policy, [slots[agent]], [math.nan if bad else time], reward=time, ending=ending)
        before = last.pop(agent, None)
        if before and not bad:
            expected.append((slots[agent], before[1], before[0], time, time, ending))
        if not bad and ending == GOING:
            last[agent] = (time, before is not None)
    steps = lives.take_steps()
    found = steps.life, steps.follows, steps.obs[:, 0], steps.next_obs[:, 0], steps.reward, steps.ending
    assert list(zip(*found, strict=True)) == expected


@given(st.floats(width=32), st.floats(width=32), st.lists(st.booleans(), min_size=3, max_size=3).filter(any))
def test_whatever_a_policy_does_the_action_is_valid(value, option, mask):
    lives, policy = fixed((value, option))
    ((value, option),) = answer(lives, policy, [lives.claim()], [0], mask=mask).tolist()
    assert -0.1 <= value <= 0.1
    assert option.is_integer() and mask[int(option)]


def test_applied_replaces_the_action_and_its_density():
    lives, policy = fixed()
    slot = [lives.claim()]
    for applied, human in (([math.nan, 9], 0), ([0.05, 1], 0), ([7, 2], 1)):
        more = {"applied": np.array([applied], np.float32), "human": np.array([human], np.uint8)}
        answer(lives, policy, slot, [0], **more)
        assert lives.fault_count == 0
    steps = lives.take_steps()
    np.testing.assert_allclose(steps.action, [[0.05, 1], [0.1, 2]], rtol=1e-6)
    assert steps.density.tolist() == [0.5, 0]
    assert steps.human.tolist() == [False, True]


def test_a_closed_mask_is_a_fault_only_in_a_life_that_goes_on():
    lives, policy = fixed()
    slot = [lives.claim()]
    answer(lives, policy, slot, [0], mask=(0, 0, 0))
    assert lives.fault_count == 1
    answer(lives, policy, slot, [0], mask=(0, 1, 0))
    answer(lives, policy, slot, [0], mask=(0, 0, 0), ending=TRUNCATED)
    steps = lives.take_steps()
    assert (lives.fault_count, steps.mask.tolist(), steps.next_mask.tolist()) == (0, [[0, 1, 0]], [[1, 1, 1]])


def test_the_step_after_a_dropped_one_follows_nothing():
    lives, policy = fixed()
    slot = [lives.claim()]
    for time in range(5):
        answer(lives, policy, slot, [time])
        if time == 2:
            lives.drop(lives.take_steps())
    assert lives.take_steps().follows.tolist() == [False, True]


def test_history_stacks_each_life_apart():
    lives, policy = fixed(spaces=SPACES.stacked(3))
    slots = [lives.claim(), lives.claim()]
    for time, ending in ((1, GOING), (2, GOING), (3, TERMINATED), (4, GOING), (5, GOING)):
        answer(lives, policy, slots, [time, -time], ending=ending)
    steps = lives.take_steps()
    assert steps.obs[::2].tolist() == [[1, 1, 1], [2, 1, 1], [4, 4, 4]]
    assert (-steps.next_obs[1::2]).tolist() == [[2, 1, 1], [3, 2, 1], [5, 4, 4]]
