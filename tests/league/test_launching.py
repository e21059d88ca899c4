import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gamebots import GamebotsError
from gamebots.botfile import read_bot
from server_support import GAMEBOTS, eventually, is_gone

DUEL = subprocess.list2cmdline([sys.executable, "duel.py"])


@pytest.fixture
def launches(tmp_path, monkeypatch):
    """Each launch's process id, seed, clock and learning flag."""
    monkeypatch.setenv("DUEL_LOG", str(tmp_path / "log"))
    return lambda: [line.split() for line in (tmp_path / "log").read_text().splitlines()]


def test_copies_train_one_bot_repeatably_and_are_stopped(cli, launches):
    for name in ("one", "again"):
        run = cli("train", "--run", DUEL, "--copies", 2, "--bot", name, "--learner", "ppo", "--steps", 1500)
        assert run["score"] > 5
    one, again = (read_bot(cli.home / "bots" / name / "bot.safetensors") for name in ("one", "again"))
    assert (one.policy.tensors["actor"] == again.policy.tensors["actor"]).all()
    first, second = launches()[:2]
    assert first[1] != second[1]
    assert first[2:] == second[2:] == ["lockstep", "1"]
    started = {int(launch[0]) for launch in launches()}
    eventually(lambda: all(is_gone(process) for process in psutil.process_iter() if process.pid in started))


def test_match_and_eval_freeze_the_bots_and_relaunch_a_game_that_ends(cli, launches):
    result = cli("match", "champion@1", "champion", "--run", f"{DUEL} 5", "--matches", 8)
    assert result["losses"] == 8
    assert [launch[1:] for launch in launches()] == [["0", "lockstep", "0"], ["1", "lockstep", "0"]]
    scored = cli("eval", "--bot", "champion", "--run", DUEL, "--copies", 2, "--episodes", 5)
    assert (scored["score"], scored["episodes"]) == (6, 5)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process with no signal")
def test_a_terminated_command_takes_its_copies_with_it(cli, launches, tmp_path):
    words = [GAMEBOTS, "eval", "--bot", "champion", "--run", DUEL, "--episodes", "999999", "--home", cli.home]
    with subprocess.Popen(words, cwd=Path(__file__).parent) as process:
        eventually(lambda: (tmp_path / "log").exists() and launches())
        game = psutil.Process(int(launches()[0][0]))
        process.terminate()
    eventually(lambda: is_gone(game), seconds=10)


def test_selfplay_rates_snapshots_by_the_results_that_the_game_sends(cli):
    run = cli("selfplay", "--run", DUEL, "--bot", "new", "--steps", 1500)
    assert run["best"] == 2
    assert run["ratings"]["2"] > run["ratings"]["1"] + 5


@pytest.mark.parametrize(
    ("program", "told"),
    [
        ("raise SystemExit('no map')", "(?s)status 1.*no map"),
        ("pass", "ended before it had played"),
        ("import gamebots; gamebots.connect('x', 9, choices=[4])", "observation size was 3 and is now 9"),
        ("import gamebots; b = gamebots.connect('x', 3, choices=[4]); b.result(1)", "has no opponent"),
    ],
)
def test_a_game_that_fails_is_explained(cli, program, told):
    with pytest.raises(GamebotsError, match=told):
        cli(
            "match", "champion", "champion", "--run", subprocess.list2cmdline([sys.executable, "-c", program])
        )


def test_an_ordinary_server_freezes_an_opponent_and_takes_results(wire):
    hello = {"protocol": 1, "bot": "rivals", "observation": {"size": 1}, "action": {"choices": [2]}}
    assert {"opponent", "result"} <= set(wire.ask("hello", learner="ppo", **hello)["features"])
    session = wire.ask("hello", opponent=True, **hello)["session"]
    assert [wire.ask("state", session=session, ids=[0], obs=[[0]])["steps"] for _ in range(3)] == [0, 0, 0]
    assert wire.ask("result", session=session, result=1) == {"type": "result", "seq": wire.seq}
    assert wire.ask("result", session=session, result=2)["code"] == "bad_frame"
    assert wire.ask("result", session="gone", result=0.5)["code"] == "unknown_session"


def test_a_hello_cannot_name_a_class(wire):
    hello = {"protocol": 1, "bot": "classy", "observation": {"size": 1}, "action": {"choices": [2]}}
    assert wire.ask("hello", learner="duel:Duel", **hello)["code"] == "bad_settings"
