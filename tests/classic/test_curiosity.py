"""Curiosity: what it pays for, and that it reaches a learner both headless and through the socket."""

import msgspec
import numpy as np
import pytest

import gamebots
from gamebots.botfile import StoredBot, read_card
from gamebots.curiosity import Curiosity
from gamebots.errors import GamebotsError
from gamebots.game import Frame
from gamebots.headless import Training
from gamebots.learner import Settings
from gamebots.spaces import Spaces
from gamebots.steps import Steps, record_width

PAIR = Spaces(2, choices=(2,), observation_low=(0.0, 0.0), observation_high=(1.0, 1.0))
FIRST_SWINGS, SECOND_SWINGS = [[0, 0], [1, 0]], [[0, 0], [0, 1]]


def paid(curiosity, sights, spaces=PAIR, reward=0.0):
    steps = Steps(spaces, np.zeros((len(sights) - 1, record_width(spaces)), np.float32))
    steps.obs[:], steps.next_obs[:], steps.reward[:] = sights[:-1], sights[1:], reward
    curiosity.reward(steps)
    return steps.reward


def test_an_event_wears_off_and_leaves_the_others_new():
    curiosity = Curiosity(PAIR, Settings(curiosity=2, attention=10))
    first = paid(curiosity, FIRST_SWINGS * 50, reward=5) - 5
    assert 1.9 < first.max() <= 2 and first[0] > 1.5 and first[-1] < 0.1
    assert paid(curiosity, SECOND_SWINGS)[0] == pytest.approx(first[0])


def test_standing_still_earns_nothing_and_lets_interest_come_back():
    curiosity = Curiosity(PAIR, Settings(curiosity=1, attention=3))
    assert paid(curiosity, FIRST_SWINGS * 20)[-1] < 0.1
    assert not paid(curiosity, np.zeros((40_000, 2))).any()
    assert paid(curiosity, FIRST_SWINGS)[0] > 0.5


def test_the_units_of_inputs_without_bounds_do_not_matter():
    spaces, settings = Spaces(2, choices=(2,)), Settings(curiosity=1, attention=10)
    walk = np.random.default_rng(0).normal(size=(500, 2)).cumsum(axis=0) * [1, 0]
    plain, scaled = (paid(Curiosity(spaces, settings), sights, spaces) for sights in (walk, 1024 * walk))
    assert np.allclose(plain, scaled) and 0 < np.count_nonzero(plain) < len(plain)


def test_history_does_not_repeat_an_event():
    spaces = PAIR.stacked(2)
    curiosity = Curiosity(spaces, Settings(curiosity=1, history=2))
    rewards = paid(curiosity, [[0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0]], spaces)
    assert rewards[0] > 0 == rewards[1]


class Toys:
    """Each of four buttons flips a lamp, if its toy is there. Nothing pays."""

    spaces = Spaces(3, choices=(4,), observation_low=(0.0,) * 3, observation_high=(1.0,) * 3)

    def __init__(self):
        self.frame, self.present = Frame.empty(self.spaces, 1), set()

    def reset(self, seeds):
        self.frame.obs[:] = 0

    def step(self, actions):
        if (button := int(actions[0, 0])) in self.present:
            self.frame.obs[0, button] = 1 - self.frame.obs[0, button]


CURIOUS = {"curiosity": 1, "attention": 100, "discount": 0.5, "bins": 1, "epsilon": 0.2, "decay_floor": 1}


def test_a_table_takes_up_each_new_toy_and_drops_the_old():
    game, pressed = Toys(), []
    learner = StoredBot.blank(game.spaces, "q-learning", CURIOUS, 0).learner()
    training = Training(game, learner, 0, lambda steps: pressed.extend(steps.action[:, 0]))
    for toy in (2, 0, 1):
        game.present.add(toy)
        training.advance(len(pressed) + 150)
        assert np.mean(np.equal(pressed[-50:], toy)) > 0.7
        training.advance(len(pressed) + 600)


def test_a_live_bot_is_curious_too(server):
    game, pressed = Toys(), []
    game.present.add(2)
    options = {"learner": "q-learning", "settings": CURIOUS, "seed": 0, "lockstep": True}
    with gamebots.connect("curious", game.spaces, address=server.address, **options) as bot:
        for step in range(200):
            pressed.append(bot.act(game.frame.obs[0], 0.0, truncated=step == 199)[0])
            game.step(np.array([pressed[-1:]]))
    assert np.mean(np.equal(pressed[-50:], 2)) > 0.7
    assert read_card(server.home / "bots" / "curious" / "bot.safetensors").recent_return > 50


def test_a_search_over_replays_refuses_curiosity_and_obeys_weights():
    with pytest.raises(GamebotsError, match="curiosity wears off"):
        StoredBot.blank(PAIR, "pegasus", {"curiosity": 1}, 0)

    class Buttons:
        spaces = msgspec.structs.replace(PAIR, parts=("first", "second"))
        frame = Frame.empty(spaces, 24)

        def reset(self, seeds):
            pass

        def step(self, actions):
            self.frame.parts[:], self.frame.reward[:] = np.eye(2)[actions[:, 0].astype(int)], 1

    for wanted, part in enumerate(Buttons.spaces.parts):
        settings = {"weights": {part: 2}, "scenarios": 1, "horizon": 1}
        learner = StoredBot.blank(Buttons.spaces, "pegasus", settings, 0).learner()
        learner.search(Buttons())
        preferences = learner.policy.features.of(Buttons.frame.obs[:1]) @ learner.policy.tensors["weights"]
        assert preferences.argmax() == wanted
