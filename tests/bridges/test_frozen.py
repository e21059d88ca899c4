import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gamebots.client.local_server import find_server
from server_support import command_json, eventually

CATCH = Path(__file__).parents[2] / "examples" / "catch.py"


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_frozen_game_learns_and_goes_on_learning(tmp_path):
    pytest.importorskip("PyInstaller")
    built = subprocess.run(
        [sys.executable, "-m", "PyInstaller", CATCH], cwd=tmp_path, capture_output=True, text=True
    )
    assert built.returncode == 0, built.stderr
    folder = Path(shutil.move(tmp_path / "dist" / "catch", tmp_path / "installed here"))
    home, cache = tmp_path / "home", tmp_path / "cache"
    players_machine = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP") if name in os.environ} | {
        "PATH": "",
        "SDL_VIDEODRIVER": "dummy",
        "SDL_AUDIODRIVER": "dummy",
        "GAMEBOTS_HOME": str(home),
        "GAMEBOTS_CACHE": str(cache),
        "GAMEBOTS_CLOCK": "lockstep",
        "GAMEBOTS_SEED": "0",
    }

    def play(apples, learn):
        environment = players_machine | {"GAMEBOTS_LEARN": str(int(learn))}
        done = subprocess.run(
            [folder / "catch", str(apples)], env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        eventually(lambda: find_server(home) is None)
        (bot,) = command_json("bots", "list", "--home", home)
        compiled = {file: file.stat().st_mtime_ns for file in cache.rglob("*.nbc")}
        return int(done.stdout.split("Caught ")[1].split()[0]), bot, compiled

    _, first, compiled = play(200, learn=True)
    _, second, compiled_after = play(100, learn=True)
    assert play(20, learn=False)[0] >= 14  # of 20; standing still catches about 4
    assert second["steps"] > first["steps"] and second["updates"] > first["updates"]
    assert compiled and compiled_after == compiled
