import importlib.metadata
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from gamebots import GamebotsError, Spaces
from gamebots.botfile import StoredBot
from gamebots_server import shelf
from gamebots_server.home import Home
from server_support import GAMEBOTS, command, command_here, eventually


def test_train_reaches_a_score_that_eval_confirms_from_a_name_or_a_file(tmp_path):
    home = ("--home", tmp_path)
    trained = command_here("train", "gym:Pendulum-v1", "--bot", "p", "--until", -200, "--steps", 20000, *home)
    assert trained["solved"] and trained["score"] >= -200 and 0 < trained["steps"] < 20000
    file = tmp_path / "bots" / "p" / "bot.safetensors"
    before = file.read_bytes()
    for bot in ("p", file):
        assert command_here("eval", "gym:Pendulum-v1", "--bot", bot, *home)["score"] == trained["score"]
    assert file.read_bytes() == before


def test_one_seed_gives_one_bot_and_training_resumes(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        command_here("train", "cartpole", "--bot", name, "--seed", seed, "--steps", 500, "--home", tmp_path)
    a, b, c = (Home(tmp_path).read(name).policy.tensors["actor"] for name in "abc")
    assert np.array_equal(a, b) and not np.array_equal(a, c)
    command_here("train", "cartpole", "--bot", "a", "--steps", 100, "--home", tmp_path)
    assert [bot["steps"] for bot in command_here("status", "--home", tmp_path)["bots"]] == [600, 500, 500]


def test_a_step_budget_ends_with_a_good_bot_although_play_wavers(tmp_path):
    trained = command_here("train", "cartpole", "--steps", 10_000, "--home", tmp_path)
    assert trained["score"] >= 475 and not trained["solved"]
    assert command_here("eval", "cartpole", "--home", tmp_path)["score"] == trained["score"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_saves_training(tmp_path):
    train = [GAMEBOTS, "train", "cartpole", "--seconds", "1000", "--home", tmp_path]
    with subprocess.Popen(train, stdout=subprocess.PIPE, text=True) as process:
        eventually((tmp_path / "bots" / "cartpole" / "bot.safetensors").exists)
        process.send_signal(signal.SIGINT)
        said = process.stdout.read()
    assert process.returncode == 0
    assert f"{Home(tmp_path).read('cartpole').card.steps:,} steps" in said


def test_every_change_to_a_bot_can_be_undone(tmp_path):
    home = Home(tmp_path)

    def sizes():
        return {name: card.spaces.size for name, card in home.cards().items()}

    def add(name, size):
        shelf.add(home, name, StoredBot.blank(Spaces(size=size, choices=(2,)), "auto", {}, 0))

    add("a", 1)
    command_here("bots", "rename", "a", "b", "--home", tmp_path)
    command_here("bots", "--home", tmp_path, "reset", "b")
    assert sizes() == {}
    add("b", 2)
    command_here("bots", "undo", "--home", tmp_path)
    shelf.undo(home, 1)
    assert sizes() == {"a": 1}
    shelf.undo(home, None)
    assert sizes() == {"a": 1, "b": 2}
    with pytest.raises(GamebotsError, match="already"):
        command_here("bots", "rename", "a", "b", "--home", tmp_path)
    assert sizes() == {"a": 1, "b": 2}


def test_the_suggested_command_starts_afresh_while_the_server_runs(server, wire):
    wire.hello("afternoon")
    suggestion = wire.hello("afternoon", observation={"size": 3})["message"].split(": gamebots ")[-1]
    subprocess.run(f'"{GAMEBOTS}" {suggestion}', shell=True, check=True)
    assert wire.hello("afternoon", observation={"size": 3})["type"] == "welcome"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["train", "tenis"], "Did you mean 'tennis'"),
        (["train", "gym:Nothing-v0"], "Nothing"),
        (["train", "cartpole", "--set", "discount=high"], "discount"),
        (["train", "cartpole", "--bot", "shared/bot.safetensors"], "bots copy"),
        (["eval", "cartpole", "--bot", "ghost"], "no bot named 'ghost'"),
    ],
)
def test_mistakes_are_explained(tmp_path, arguments, told):
    with pytest.raises(GamebotsError, match=told):
        command_here(*arguments, "--home", tmp_path)
    assert Home(tmp_path).names() == []


def test_an_awkward_home_is_quoted_whole_even_where_output_is_ascii(tmp_path):
    home = Home(tmp_path / "Zoë's [bold] bots")
    shelf.add(home, "b", StoredBot.blank(Spaces(size=1, choices=(2,)), "auto", {}, 0))
    said = command("bots", "reset", "b", "--home", home.path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    undo = said.stdout.split(": gamebots ")[-1].strip().replace(r"\xeb", "ë")
    subprocess.run(f'"{GAMEBOTS}" {undo}', shell=True, check=True)
    assert home.names() == ["b"]


def test_version_is_the_installed_one():
    assert command("--version").stdout.split() == ["gamebots", importlib.metadata.version("gamebots")]


def test_help_loads_every_command_but_not_the_compiler():
    said = command("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numpy" in said and "numba" not in said


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_play_with_no_display_names_the_headless_command(tmp_path):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")}
    done = command("play", "tennis", "--home", tmp_path, env=bare, check=False)
    assert done.returncode == 1 and "gamebots train tennis" in done.stderr
