"""`connect` with no address, from scripts as users write them."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import gamebots
from gamebots_server.home import Home
from server_support import command_here, eventually, is_gone

EXAMPLE = Path(__file__).parents[2] / "examples" / "catch.py"
GAME = """
import gamebots
bot = gamebots.connect("b", 1, [-1], [1], home="bots here", lockstep=True)
for frame in range(101):
    bot.act([frame], 1)
print(flush=True)
input()
"""


def servers_of(home):
    wanted = ["gamebots_server", str(home.resolve())]
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[-2:] == wanted]


def test_the_example_game_learns(tmp_path):
    settings = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "GAMEBOTS_CLOCK": "lockstep"}
    environment = os.environ | settings | {"GAMEBOTS_HOME": str(tmp_path), "GAMEBOTS_SEED": "0"}
    said = subprocess.check_output([sys.executable, EXAMPLE, "200"], env=environment, text=True)
    assert int(said.split()[-5]) >= 14  # of 20; standing still catches 4
    assert command_here("bots", "--home", tmp_path)[0]["steps"] > 2000


def test_games_share_a_server_which_saves_and_goes_when_the_last_is_killed(tmp_path):
    (tmp_path / "secrets.py").write_text("raise SystemExit('the server imported a file of the game')")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    with (
        subprocess.Popen([sys.executable, "-P", "-c", GAME], **pipes) as first,
        subprocess.Popen([sys.executable, "-P", "-c", GAME], **pipes) as second,
    ):
        assert first.stdout.readline() and second.stdout.readline()
        eventually(lambda: len(servers_of(tmp_path / "bots here")) == 1)
        (server,) = servers_of(tmp_path / "bots here")
        family = [server, *server.children()]
        first.kill()
        assert command_here("status", "--home", tmp_path / "bots here")["bots"][0]["steps"] == 200
        second.kill()
    eventually(lambda: all(map(is_gone, family)))
    assert Home(tmp_path / "bots here").read("b").card.steps == 200


def test_a_killed_server_is_started_again(tmp_path):
    with gamebots.connect("b", 1, [-1], [1], home=tmp_path) as bot:
        servers_of(tmp_path)[0].kill()
        eventually(lambda: bot.act([0]) is None or not bot.connected)
        eventually(lambda: bot.act([0]) is None or bot.steps > 0)
        assert bot.connected


def test_a_refused_hello_raises(server):
    with pytest.raises(gamebots.Refused, match="nobody") as refused:
        gamebots.connect("nobody", 1, [-1], [1], address=server.address, learn=False)
    assert refused.value.code == "unknown_bot"


def test_the_client_loads_nothing_heavy():
    check = "import gamebots, sys; print(*{'numba', 'scipy', 'pygame'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == ""
