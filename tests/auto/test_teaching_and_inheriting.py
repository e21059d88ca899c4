"""Demonstrations, and what a bot inherits."""

import numpy as np
import pytest

from gamebots import Spaces, chance
from gamebots.botfile import StoredBot
from gamebots.copying import copy_of
from gamebots.game import TERMINATED
from gamebots.headless import Training, episode_scores
from gamebots.learner import Turn
from gamebots.learners.auto.adoption import adopt
from gamebots.learners.auto.imitation import pick_shown
from gamebots.learners.auto.replay import Replay, remember
from gamebots.lives import Lives
from gamebots.registry import find_game
from gamebots.scaling import blank_moments
from gamebots.steps import HUMAN, record_width

SPACES = Spaces(size=1, low=(-1.0,), high=(1.0,), choices=(2,))
ROWS = 16


def play(learner, lives_each, reward_for, teacher=None):
    """Lives of one decision. Rewards and a teacher are functions of the one input."""
    lives, rng = Lives(learner.policy, 0), np.random.default_rng(0)
    slots, mask = np.array([lives.claim() for _ in range(ROWS)]), np.ones((ROWS, 2), np.uint8)
    going, ended = np.zeros(ROWS, np.uint8), np.full(ROWS, TERMINATED, np.uint8)
    for _ in range(lives_each):
        obs = rng.uniform(-1, 1, (ROWS, 1)).astype(np.float32)
        actions = lives.answer(learner.policy, slots, obs, np.zeros(ROWS, np.float32), going, mask, True)
        actions = teacher(obs[:, 0]).astype(np.float32) if teacher else actions.copy()
        reward, human = (
            reward_for(obs[:, 0], actions).astype(np.float32),
            np.full(ROWS, bool(teacher), np.uint8),
        )
        lives.answer(learner.policy, slots, obs, reward, ended, mask, True, actions, human)
        learner.add(lives.take_steps())
        while learner.learn():
            pass


def best(policy):
    turn = Turn.empty(policy, 2, chance.stream(0))
    turn.obs[:, 0] = -0.8, 0.8
    policy.act(turn, explore=False)
    return turn.actions.ravel().tolist()


def following(gain):
    return lambda x, actions: -abs(actions[:, 0] - gain * x) + (actions[:, 1] == (gain * x > 0))


def test_a_lesson_is_followed_at_once_and_is_no_ceiling():
    learner = StoredBot.blank(SPACES, "auto", {}, 0).learner()
    play(learner, 12, following(-0.5), teacher=lambda x: np.column_stack([0.5 * x, x > 0]))
    assert best(learner.policy) == pytest.approx([-0.4, 0, 0.4, 1], abs=0.15)
    play(learner, 300, following(-0.5))
    assert best(learner.policy) == pytest.approx([0.4, 1, -0.4, 0], abs=0.15)


def test_demonstrations_that_left_the_ring_are_not_picked():
    replay, picks = Replay.empty(8, record_width(SPACES)), np.zeros(64, np.int64)
    steps = np.zeros((11, record_width(SPACES)), np.float32)
    steps[[0, 2, 5, 9], HUMAN] = 1
    remember(replay, steps, np.full(1, -1), SPACES.bounds, SPACES.choice_sizes, blank_moments(1), True)
    pick_shown(replay, picks, chance.stream(0))
    assert set(picks) == {5, 9 % 8}


@pytest.fixture(scope="module")
def original():
    bot = StoredBot.blank(SPACES, "auto", {}, 0)
    play(bot.learner(), 150, following(0.5))
    bot.policy.tensors["moments"][0] = 100_000  # a long life, of which a copy remembers nothing
    return bot


def test_a_copy_adapts_to_an_opponent_who_punishes_its_habit(original):
    learner = copy_of(original, {}, 0).learner()
    play(learner, 200, lambda x, actions: actions[:, 1] == (x < 0))
    assert best(original.policy)[1::2] == [0, 1] and best(learner.policy)[1::2] == [1, 0]


def test_a_copy_learns_nothing_from_an_easy_opponent_unless_let_go(original):
    held, free = (copy_of(original, {"hold": hold}, 0).learner() for hold in (1, 0))
    for learner in (held, free):
        play(learner, 150, lambda x, actions: 5 + following(-0.5)(x, actions))
    assert best(held.policy) == pytest.approx(best(original.policy), abs=0.05)
    assert best(free.policy) == pytest.approx([0.4, 1, -0.4, 0], abs=0.3)


def test_an_adopted_actor_plays_as_its_donor_and_has_a_critic():
    info = find_game("cartpole")
    game, exam = info.make(8, info.options()), info.make(20, info.options())
    donor = StoredBot.blank(game.spaces, "ppo", {}, 0)
    Training(game, donor.learner(), 0).advance(3000)
    bot = adopt(donor, [game], 2000)
    assert (episode_scores(exam, bot.policy) == episode_scores(exam, donor.policy)).all()
    turn = Turn.empty(bot.policy, 1, chance.stream(0))
    assert bot.policy.values(turn)[0] > 5  # an upright pole is worth many steps
