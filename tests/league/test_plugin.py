import subprocess
import sys
from pathlib import Path

import pytest

import gamebots


def test_loading_the_plugin_imports_nothing_heavy():
    check = "import sys, gamebots_server.pytest_plugin; sys.exit(bool({'numpy', 'zmq'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_game_under_test_reaches_the_fixtures_server(gamebots_server):
    with gamebots.connect("goalie", 1, choices=[2], address="tcp://127.0.0.1:nowhere", learner="ppo"):
        assert (gamebots_server.home / "bots/goalie").is_dir()


def test_the_assertions_pass_and_fail(gamebots_lab, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    from duel import Duel

    bot = gamebots_lab.assert_learnable(Duel, 5.5, learner="ppo")["bot"]
    gamebots_lab.assert_beats(Duel, bot, "scripted:half", at_least=0.9)
    with pytest.raises(AssertionError, match="is below 7"):
        gamebots_lab.assert_scores(Duel, bot, 7)
    with pytest.raises(AssertionError, match="short of 1"):
        gamebots_lab.assert_learnable(Duel, 1, steps=300, learner="ppo", options={"reward": 0})
