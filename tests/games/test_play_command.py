"""What `play` and `teach` ask of a window, and which bot they leave for it."""

from dataclasses import replace

import pytest
from typer.testing import CliRunner

from gamebots.botfile import read_bot
from gamebots.errors import GamebotsError
from gamebots.registry import find_game
from gamebots_assets import characters
from gamebots_server.cli import common
from gamebots_server.cli.app import app
from gamebots_server.home import Home


@pytest.fixture
def ask(monkeypatch, tmp_path):
    requests = []
    monkeypatch.setattr(common, "find_game", lambda name: replace(find_game(name), play=requests.append))

    def run(line):
        CliRunner().invoke(app, [*line.split(), "--home", str(tmp_path)], catch_exceptions=False)
        return requests.pop()

    return run


def test_skill_is_auto_unless_it_is_given_and_teach_starts_in_the_bots_body(ask):
    requests = map(ask, ("play tennis", "play arena --skill 0.25", "teach cartpole"))
    assert [(each.skill, each.teach) for each in requests] == [("auto", False), (0.25, False), ("auto", True)]


def test_a_character_is_a_bot_of_its_own_and_a_copy_never_replaces_one(ask, tmp_path):
    def weights(name):
        return Home(tmp_path).read(name).card.settings["weights"]

    assert ask("play tennis --character net-player").bot == "tennis-net-player"
    assert ask("play tennis").bot == "tennis"
    assert ask("play tennis --bot ana --copy tennis-net-player").bot == "ana"
    ask("play tennis --bot ana --copy tennis")
    assert weights("ana") == weights("tennis-net-player") != weights("tennis")
    with pytest.raises(GamebotsError, match="'ana' was not made for cartpole"):
        ask("play cartpole --bot pole --copy ana")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("play tennis --skill 1.5", "from 0 to 1, or auto"),
        ("play tennis --skill nan", "from 0 to 1, or auto"),
        ("play tennis --skill hard", "from 0 to 1, or auto"),
        ("play cartpole --skill 0.5", "cartpole has none"),
        ("play arena --character agressive", "Did you mean 'aggressive'"),
        ("play cartpole --character evasive", "ships no characters"),
        ("play arena --fresh --character evasive", "Give one of them"),
        ("play tennis --copy tennis", "with --bot NAME"),
        ("play tennis --bot ana --copy nobody", "no bot named 'nobody'"),
        ("teach tennis --watch", "play tennis --watch"),
    ],
)
def test_a_mistake_is_named_and_makes_no_bot(ask, tmp_path, line, message):
    with pytest.raises(GamebotsError, match=message):
        ask(line)
    assert Home(tmp_path).names() == []


@pytest.mark.parametrize(
    ("game", "names"),
    [("arena", ["aggressive", "collector", "evasive"]), ("tennis", ["baseliner", "net-player"])],
)
def test_the_shipped_characters_differ_from_the_shipped_bot_only_in_weights(game, names):
    shipped = find_game(game).shipped
    files, plain = characters(shipped), read_bot(shipped).card
    assert list(files) == names
    for file in files.values():
        card = read_bot(file).card
        assert file.stat().st_size < 10**6
        assert set() < card.settings["weights"].keys() <= set(card.spaces.parts)
        assert (card.learner, card.settings | {"weights": {}}) == (plain.learner, plain.settings)
