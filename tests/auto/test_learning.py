import subprocess
import sys

import numpy as np
import pytest

import gamebots_assets
from gamebots import Spaces
from gamebots.botfile import StoredBot, read_bot
from gamebots.game import TERMINATED, Frame
from gamebots.headless import SCORING_SEEDS, Training, episode_scores
from gamebots.registry import find_game


def trained(name, steps, bot=None):
    info = find_game(name)
    game = info.make(1, info.options())
    learner = (bot or StoredBot.blank(game.spaces, "auto", {}, 0)).learner()
    Training(game, learner, 0).advance(steps)
    return learner.policy


def scores(name, policy, seeds=SCORING_SEEDS):
    info = find_game(name)
    return episode_scores(info.make(len(seeds), info.options()), policy, seeds)


def test_it_finds_the_flag_with_no_shaped_reward():
    assert scores("mountaincar", trained("mountaincar", 6000)).min() > -999


def test_it_learns_to_return_the_machines_balls():
    assert scores("tennis", trained("tennis", 10_000), range(200)).mean() > 0.7


@pytest.mark.parametrize(
    ("name", "least"), [("tennis", 0.9), ("cartpole", 475), ("mountaincar", -130), ("arena", 0)]
)
def test_a_shipped_bot_is_small_and_stays_good_as_it_goes_on_learning(name, least):
    path = gamebots_assets.shipped_bot(name)
    assert path.stat().st_size < 10**6
    seeds = range(200) if name == "tennis" else SCORING_SEEDS
    assert scores(name, read_bot(path).policy, seeds).mean() > least
    assert scores(name, trained(name, 3000, read_bot(path)), seeds).mean() > least


class Levers:
    """One decision a life. Lever 0 pays most but is often locked, and each lever has its own best force."""

    spaces = Spaces(size=2, low=(0.0,), high=(10.0,), choices=(3,))

    def __init__(self, matches, unit):
        self.frame, self.unit = Frame.empty(self.spaces, matches), unit

    def reset(self, seeds):
        self.rng = np.random.default_rng(seeds[0])
        self.frame.ending[:] = TERMINATED
        self.step(None)

    def step(self, actions):
        frame = self.frame
        if frame.ending[0]:
            frame.mask[:, 0] = self.rng.random(len(frame.obs)) < 0.5
            frame.obs[:] = 1e3 * self.unit
            frame.obs[:, 0] += self.unit * frame.mask[:, 0]
            frame.ending[:] = frame.score[:] = 0
        else:
            force, lever = actions[:, 0], actions[:, 1].astype(int)
            frame.score[:] = np.array([3, 0, 2])[lever] - ((force - np.array([3, 5, 7])[lever]) / 3) ** 2
            frame.reward[:], frame.ending[:] = self.unit * frame.score, TERMINATED


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_mixed_masked_actions_in_any_units(unit):
    learner = StoredBot.blank(Levers.spaces, "auto", {}, 0).learner()
    Training(Levers(1, unit), learner, 0).advance(4000)
    found = episode_scores(Levers(20, unit), learner.policy)
    assert found.min() > 1.8 and found.max() > 2.8


def test_training_from_the_cache_does_not_import_scipy():
    """That would take longer than most small tasks do. One use of a numba reduction brings it in."""
    trained("cartpole", 100)
    script = """
import sys
from gamebots.botfile import StoredBot
from gamebots.headless import Training
from gamebots.registry import find_game
info = find_game("cartpole")
game = info.make(1, info.options())
Training(game, StoredBot.blank(game.spaces, "auto", {}, 0).learner(), 0).advance(100)
print("scipy.linalg" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
