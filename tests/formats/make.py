"""Writes a tiny home with a file of each stored format: python tests/formats/make.py tests/formats/VERSION

Run it when a format changes. A folder that has been released is never written again.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from gamebots import Spaces
from gamebots.botfile import StoredBot
from gamebots.client.keys import secret_key
from gamebots.game import Frame
from gamebots.headless import Seats
from gamebots.steps import HUMAN, Steps, record_width
from gamebots_server import shelf
from gamebots_server.access import AllowList
from gamebots_server.cli.app import app
from gamebots_server.home import SPARE_FILE, Home
from gamebots_server.league.archive import Archive
from gamebots_server.study import Study

SPACES = Spaces(size=2, low=(-1.0,), high=(1.0,), choices=(2,), observation_names=("x", "é"), rate=15.0)
OBS = [[0.5, -2.0], [-1.0, 3.0]]


def best_actions(policy):
    frame = Frame.empty(policy.spaces, len(OBS))
    frame.obs[:] = OBS
    return Seats(policy, len(OBS), 0).answer(policy, frame, learn=False).tolist()


def teach(study):
    steps = Steps(SPACES, np.zeros((8, record_width(SPACES)), np.float32))
    steps.obs[:], steps.reward[:] = np.random.default_rng(0).normal(size=(8, 2)), np.arange(8)
    steps.mask[:] = steps.next_mask[:] = steps.duration[:] = steps.records[:2, HUMAN] = 1
    study.note(steps)
    study.learner.add(steps)
    study.save()


def main(home):
    home.path.mkdir()
    home.create("auto", StoredBot.blank(SPACES, "auto", {"hidden": 16}, 0))
    teach(Study(home.folder("auto")))
    policy = home.read("auto").policy
    (home.path / "actions.json").write_text(json.dumps({"obs": OBS, "actions": best_actions(policy)}))

    home.create("before", StoredBot.blank(SPACES, "ppo", {"hidden": 16}, 0))
    shelf.rename(home, "before", "ppo")
    archive = Archive(home.folder("ppo"), "tennis")
    archive.table.admit_scripts(["club"])
    archive.table.record(archive.add_snapshot(home.read("ppo")).name, "scripted:club", 1.0)
    archive.save()

    secret_key(home.path)
    secret = home.path / "keys" / "secret.json"
    secret.write_text(re.sub("[0-9a-f]{64}", "11" * 32, secret.read_text()))  # plainly no real key
    AllowList(home.path).allow(b"\xab" * 32, "Zoë")
    match = ["match", "tennis", "scripted:pro", "scripted:rookie", "--matches", "1", "--replays", home.path]
    CliRunner().invoke(app, list(map(str, match)), catch_exceptions=False)

    for name in home.names():
        (home.bots / name / SPARE_FILE).unlink()
    shutil.rmtree(home.path / "locks")


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])))
