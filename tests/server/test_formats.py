"""Every release must open the files that earlier ones wrote."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from formats.make import OBS, SPACES, best_actions
from gamebots.client.keys import secret_key
from gamebots.replay import Replay
from gamebots.steps import REWARD, record_width
from gamebots_server import shelf
from gamebots_server.access import AllowList
from gamebots_server.experience import Experience
from gamebots_server.home import Home
from gamebots_server.league.archive import Archive
from gamebots_server.study import Study

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(params=["1"])
def home(request, tmp_path):
    return Home(shutil.copytree(FORMATS / request.param, tmp_path / "home"))


def test_a_stored_bot_acts_as_it_did_and_has_its_steps(home):
    study, recorded = Study(home.folder("auto")), json.loads((home.path / "actions.json").read_text())
    assert (study.card.spaces, study.card.steps, study.learner.remembered) == (SPACES, 8, 8)
    assert recorded["obs"] == OBS
    np.testing.assert_allclose(best_actions(study.learner.policy), recorded["actions"], atol=1e-5)
    shown = Experience(home.folder("auto"), record_width(SPACES), 8, "demonstrations").read()
    assert shown[:, REWARD].tolist() == [0, 1]


def test_a_stored_league_rolls_back(home):
    archive = Archive(home.folder("ppo"))
    assert archive.table.members["1"].share("scripted:club") == 1
    archive.roll_back("1")
    assert Study(archive.trainee).card.learner == "ppo"


def test_a_stored_change_is_undone(home):
    shelf.undo(home, None)
    assert home.names() == ["auto", "before"]


def test_stored_keys_and_a_stored_replay_are_read(home):
    assert secret_key(home.path) == b"\x11" * 32
    assert AllowList(home.path).read() == {b"\xab" * 32: "Zoë"}
    replay = Replay.load(home.path / "0.replay")
    assert (replay.game, replay.players) == ("tennis", ["scripted:pro", "scripted:rookie"])
