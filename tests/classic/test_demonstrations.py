"""A person's steps are learned from as soon as they hand back, through the socket."""

import numpy as np
import pytest

import gamebots
from gamebots.botfile import StoredBot, read_bot
from gamebots.game import GOING, TERMINATED, TRUNCATED
from gamebots.headless import Training, episode_scores
from gamebots.registry import find_game

LESSON = 900  # steps: half a minute
MOUNTAIN_CAR = find_game("mountaincar")


def cars(count):
    return MOUNTAIN_CAR.make(count, MOUNTAIN_CAR.options())


def steps_to_the_flag(policy):
    return -episode_scores(cars(5), policy, range(5)).mean()


@pytest.mark.parametrize("learner", ["lspi", "fqi", "hedger"])
def test_half_a_minute_of_driving_shows_the_way_to_the_flag(learner, server):
    game, name, rng = cars(1), f"pupil-{learner}", np.random.default_rng(0)
    game.reset([0])
    frame, keys, taken = game.frame, np.zeros((1, 1), np.float32), 0
    options = {"address": server.address, "learner": learner, "seed": 0, "lockstep": True}
    with gamebots.connect(name, game.spaces, **options) as bot:

        def ask(**driven):
            ending = frame.ending[0]
            return bot.act(frame.obs[0], frame.reward[0], ending == TERMINATED, ending == TRUNCATED, **driven)

        ask()
        while taken < LESSON or frame.ending[0] == GOING:
            keys[0] = (-1 if frame.obs[0, 1] < 0 else 1) * (rng.random() > 0.1)
            game.step(keys)
            action, taken = ask(applied=keys[0], human=True), taken + 1
        for _ in range(10):
            game.step(action[None])
            action = ask()
    pupil = read_bot(server.home / "bots" / name / "bot.safetensors")

    alone = StoredBot.blank(game.spaces, learner, {}, 0).learner()
    Training(cars(1), alone, 0).advance(pupil.card.steps)
    assert steps_to_the_flag(pupil.policy) < 0.6 * steps_to_the_flag(alone.policy)
