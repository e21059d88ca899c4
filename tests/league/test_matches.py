import subprocess
import sys

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

from gamebots import GamebotsError
from gamebots.botfile import StoredBot, write_bot
from gamebots.confidence import mean_interval, share_interval
from gamebots.contests import Played
from gamebots.replay import Replay
from gamebots_games.tennis.senses import SPACES


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_interval_of_a_win_rate_agrees_with_scipy(wins, losses):
    if count := wins + losses:
        expected = stats.binomtest(wins, count).proportion_ci(method="wilson")
        assert share_interval(wins / count, count) == pytest.approx(tuple(expected), abs=1e-6)


def test_the_interval_of_a_mean_agrees_with_scipy():
    values = [3.0, 1.0, 4.0, 1.0, 5.0]
    assert mean_interval(values) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert mean_interval([3.0]).verdict(0) == "undecided"


def test_a_side_wins_by_its_best_team():
    points = np.array([[3.0, 4.0, 2.0, 0.0], [5.0, 5.0, 0.0, 1.0]])
    played, side = Played(points, None, None), np.array([[0, 1, 0, 1]] * 2)
    assert played.results([0, 1, 2, 3], side).tolist() == [0, 0.5]
    assert played.results([0, 1, 0, 1], side).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("players", "matches", "verdict", "status"),
    [
        (("champion", "scripted:half"), 30, "passed", 0),
        (("scripted:half", "champion"), 30, "failed", 1),
        (("champion", "scripted:half"), 2, "undecided", 3),
    ],
)
def test_the_exit_status_tells_a_loss_from_too_few_matches(cli, players, matches, verdict, status):
    done = cli.run("match", "duel:Duel", *players, "--matches", matches, "--at-least", 0.6)
    assert done.exit_code == status
    assert verdict in done.stdout.lower()


def test_eval_judges_a_score_by_its_interval(cli):
    assert cli("eval", "duel:Duel", "--bot", "champion", "--at-least", 5.5)["verdict"] == "passed"
    blank = cli("eval", "duel:Duel", "--bot", "champion@1", "--at-least", 5.5)
    assert blank["interval"][0] < blank["score"] < blank["interval"][1] < 5.5
    assert cli.run("eval", "duel:Duel", "--bot", "champion@1", "--at-least", 5.5).exit_code == 1


def test_skill_weakens_the_first_player_alone(cli):
    assert cli("eval", "duel:Duel", "--bot", "champion", "--skill", 0.2)["score"] < 5
    assert cli("match", "duel:Duel", "champion", "champion", "--skill", 0.2)["win_rate"] < 0.2


def test_results_follow_the_points_and_not_the_reward(cli):
    result = cli("match", "duel:Duel", "scripted:perfect", "scripted:half", "--with", "reward=-1")
    assert (result["wins"], result["draws"], result["losses"]) == (100, 0, 0)


def test_a_tournament_ranks_the_players(cli):
    players = ["scripted:perfect", "scripted:half", "scripted:random"]
    standings = cli("tournament", "duel:Duel", *players[::-1])
    assert [each["name"] for each in standings] == players
    assert [each["matches"] for each in standings] == [80] * 3
    assert standings[0]["against"]["scripted:half"] == 1


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (("match", "duel:Duel", "champion", "scripted:perfec"), "Did you mean 'perfect'"),
        (("match", "duel:Duel", "champion", "champion@99"), "no snapshot"),
        (("match", "duel:Aim", "champion", "champion"), "one seat"),
        (("match", "tennis", "champion", "scripted:pro"), "not made for tennis"),
        (("tournament", "duel:Duel", "champion", "champion"), "each named once"),
        (("match", "duel:Duel", "scripted:half", "champion", "--skill", 0.5), "Name the bot first"),
        (("eval", "duel:Duel", "--copies", 2), "--run"),
    ],
)
def test_mistakes_are_named(cli, words, told):
    with pytest.raises(GamebotsError, match=told):
        cli(*words)


@pytest.fixture
def tennis_replays(cli, tmp_path):
    write_bot(tmp_path / "blank.safetensors", StoredBot.blank(SPACES, "ppo", {}, 0))
    players = "tennis", tmp_path / "blank.safetensors", "scripted:rookie", "--with", "games=0"
    cli("match", *players, "--matches", 3, "--seed", 4, "--replays", tmp_path / "three")
    cli("match", *players, "--matches", 1, "--seed", 5, "--replays", tmp_path / "one")
    return tmp_path / "three/5.replay", tmp_path / "one/5.replay"


def test_a_seed_gives_one_match_which_becomes_a_gif_without_pygame(tennis_replays, tmp_path):
    among_others, alone = tennis_replays
    assert among_others.read_bytes() == alone.read_bytes()
    assert alone.stat().st_size < 50_000
    program = "import sys; sys.modules['pygame'] = None; from gamebots_server.cli import main; main()"
    gif = tmp_path / "match.gif"
    subprocess.run(
        [sys.executable, "-c", program, "replay", alone, "--gif", gif, "--seconds", "2"], check=True
    )
    with Image.open(gif) as picture:
        assert picture.n_frames > 10


def test_a_replay_notices_damage_and_changed_rules(cli, tennis_replays):
    path = tennis_replays[0]
    replay = Replay.load(path)
    assert cli("replay", path)["points"] == replay.ending[:2]
    msgspec.structs.replace(replay, seed=6).save(path)
    with pytest.raises(GamebotsError, match="rules of tennis have changed"):
        cli("replay", path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(GamebotsError, match="damaged"):
        cli("replay", path)


def test_a_replay_imports_a_class_only_when_told_to(cli, tmp_path):
    cli("match", "duel:Duel", "champion", "scripted:random", "--matches", 1, "--replays", tmp_path)
    with pytest.raises(GamebotsError, match="--game"):
        cli("replay", tmp_path / "0.replay")
    assert cli("replay", tmp_path / "0.replay", "--game", "duel:Duel")["points"][0] == 6
