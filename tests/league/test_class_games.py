import sys
import types

import numpy as np
import pytest

from gamebots import GamebotsError
from gamebots.game import GOING, TRUNCATED
from gamebots.registry import find_game


def test_a_plain_class_is_learned_and_its_arguments_are_options(cli):
    assert cli("train", "duel:Aim", "--learner", "ppo", "--until", 4.5, "--steps", 30_000)["solved"]
    assert 9 < cli("eval", "duel:Aim", "--with", "turns=11")["score"] <= 11


class Sound:
    observation, choices = 2, (2,)

    def reset(self, seed):
        return [seed, 0]

    def step(self, action):
        return [1, 1], 2.0, False, True


def made(monkeypatch, **changes):
    module = types.ModuleType("mine")
    module.__file__, module.Game = "mine.py", type("Game", (Sound,), changes)
    monkeypatch.setitem(sys.modules, "mine", module)
    info = find_game("mine:Game")
    game = info.make(1, info.options())
    game.reset([7])
    game.step(np.zeros((1, 1), np.float32))
    return game


def test_the_step_after_an_ending_starts_a_match_on_a_new_seed(monkeypatch):
    game = made(monkeypatch)
    assert (game.frame.ending[0], game.frame.score[0]) == (TRUNCATED, 2)
    game.step(np.zeros((1, 1), np.float32))
    assert (game.frame.ending[0], game.frame.reward[0]) == (GOING, 0)
    assert game.frame.obs[0, 0] != 7


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"reset": lambda self, seed: [1]}, r"gave \[1\] as its observation; give 2"),
        ({"step": lambda self, action: [1, 1]}, "must return"),
        ({"step": lambda self, action: ([1, 1], None, False)}, "gave None as its reward"),
        ({"parts": ("food",)}, "a reward is a dict"),
        (
            {"parts": ("food",), "step": lambda self, action: ([1, 1], {"fod": 1}, False)},
            "Did you mean 'food'",
        ),
        ({"choices": ()}, "action is empty"),
        ({"levels": ("easy",)}, "has no script"),
        ({"__init__": lambda self, size: None}, "Give every argument a default"),
    ],
)
def test_a_mistake_in_the_class_is_named(monkeypatch, changes, told):
    with pytest.raises(GamebotsError, match=told):
        made(monkeypatch, **changes)


@pytest.mark.parametrize(("name", "told"), [("duel:Dual", "Known: Aim, Duel"), ("dual:Duel", "imported")])
def test_a_misspelt_name_is_named(cli, name, told):
    with pytest.raises(GamebotsError, match=told):
        cli("eval", name)
