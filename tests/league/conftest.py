import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gamebots_server.cli.app import app

HERE = Path(__file__).parent


class Commands:
    """In this process, since starting one for each command would take most of the time."""

    def __init__(self, home):
        self.home = home

    def run(self, *words):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(HERE)
            return CliRunner().invoke(
                app, [*map(str, words), "--home", str(self.home)], catch_exceptions=False
            )

    def __call__(self, *words):
        return json.loads(self.run(*words, "--json").stdout)


@pytest.fixture(scope="session")
def duel_home(tmp_path_factory):
    """`champion` has had a short run of self-play, and its snapshot 1 is blank."""
    commands = Commands(tmp_path_factory.mktemp("duel"))
    commands("selfplay", "duel:Duel", "--bot", "champion", "--steps", 6000, "--matches", 16)
    return commands.home


@pytest.fixture
def cli(duel_home, tmp_path):
    return Commands(shutil.copytree(duel_home, tmp_path / "home"))
