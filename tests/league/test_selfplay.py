import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots import GamebotsError, chance
from gamebots.botfile import read_bot
from gamebots.game import TERMINATED
from gamebots_server.league import pitch
from gamebots_server.league.archive import Archive
from gamebots_server.league.table import MOST_SNAPSHOTS, Table

SHORT = "--steps", 2000, "--matches", 16


def bot_file(cli, name="champion"):
    return (cli.home / "bots" / name / "bot.safetensors").read_bytes()


def test_it_grows_a_bot_and_reports_on_it(cli):
    assert cli("match", "duel:Duel", "champion", "champion@1")["win_rate"] > 0.9
    league = cli.home / "bots/champion/league"
    page = (league / "report.html").read_text()
    assert all(part in page for part in ("<polyline", "Win matrix", "Positions", "Shots", "perfect"))
    assert not re.search(r"src=|href=|https?:", page)
    assert b"win_rate/half" in next((league / "tensorboard").glob("events.out.tfevents*")).read_bytes()


def test_a_seed_and_a_step_budget_give_one_bot(cli):
    for name, seed in (("one", 1), ("again", 1), ("other", 2)):
        cli("selfplay", "tennis", "--bot", name, "--seed", seed, "--with", "games=0", *SHORT)
    one, again, other = (Archive(cli.home / "bots" / name) for name in ("one", "again", "other"))
    weights = [
        read_bot(archive.snapshot_file("2")).policy.tensors["actor"] for archive in (one, again, other)
    ]
    assert np.array_equal(weights[0], weights[1])
    assert not np.array_equal(weights[0], weights[2])
    assert one.table.members["2"].results == again.table.members["2"].results


def test_what_the_user_sets_outranks_the_leagues_settings_and_a_bot_keeps_its_own(cli):
    cli("selfplay", "duel:Duel", "--bot", "new", "--set", "hidden=32", *SHORT)
    cli("train", "duel:Duel", "--bot", "old", "--learner", "ppo", "--steps", 100)
    cli("selfplay", "duel:Duel", "--bot", "old", *SHORT)
    new, old = (read_bot(cli.home / "bots" / it / "bot.safetensors").card.settings for it in ("new", "old"))
    assert (new["hidden"], new["entropy"]) == (32, 0.01)
    assert (old["hidden"], old["entropy"]) == (64, 0.001)


def test_a_run_resumes_and_a_collapse_costs_nothing(cli):
    [_, good], before = cli("bots", "snapshots", "champion"), bot_file(cli)
    # With the reward reversed, the learner unlearns the game.
    ruin = cli(
        "selfplay",
        "duel:Duel",
        "--bot",
        "champion",
        "--with",
        "reward=-1",
        "--steps",
        20_000,
        "--matches",
        16,
    )
    assert (ruin["snapshots"], ruin["best"]) == (3, 2)
    assert ruin["ratings"]["3"] < ruin["ratings"]["2"]
    assert cli("bots", "snapshots", "champion")[2]["steps"] == good["steps"] + ruin["steps"]
    assert bot_file(cli) == before


def test_snapshots_are_copied_and_rolled_back_without_loss(cli):
    cli("bots", "copy", "champion@1", "blank")
    cli("train", "duel:Duel", "--bot", "champion", "--steps", 100)
    taught = cli("bots", "list")[1]["steps"]
    assert cli("bots", "rollback", "champion", 1)["before"] == 3
    assert [bot["steps"] for bot in cli("bots", "list")] == [0, 0]
    run = cli("selfplay", "duel:Duel", "--bot", "champion", *SHORT)
    assert cli("bots", "snapshots", "champion")[-1]["steps"] == run["steps"]
    cli("bots", "rollback", "champion", 3)
    assert cli("bots", "list")[1]["steps"] == taught
    with pytest.raises(GamebotsError, match="no snapshot"):
        cli("bots", "rollback", "champion", 9)


def test_any_learner_will_do_and_a_player_that_is_left_out_is_never_met(cli):
    options = "--learner", "auto", "--set", "history=2", "--without", "perfect"
    run = cli("selfplay", "duel:Duel", "--bot", "other", *options, *SHORT)
    assert run["best"] == 2
    assert "scripted:perfect" not in run["ratings"]
    assert not Archive(cli.home / "bots/other").table.members["scripted:perfect"].results


@pytest.mark.parametrize(("weight", "score"), [(1, 10), (4, 5)])
def test_weights_of_reward_parts_decide_what_it_learns(cli, weight, score):
    settings = "--set", f"weights.nuts={weight}"
    cli("selfplay", "duel:Forage", "--bot", "forager", *settings, "--steps", 4000, "--matches", 16)
    assert cli("eval", "duel:Forage", "--bot", "forager@2")["score"] == score


def test_it_spars_most_with_those_that_it_loses_to():
    table = Table("game")
    table.admit_scripts(["weak", "strong"])
    newest = table.admit_snapshot(0).name
    for _ in range(20):
        table.record(newest, "scripted:weak", 1)
        table.record(newest, "scripted:strong", 0)
    odds = table.sparring_odds()
    assert odds["scripted:strong"] > 10 * odds["scripted:weak"] > 0
    assert odds[newest] == pytest.approx(0.5)
    assert table.members["scripted:strong"].rating > table.members["scripted:weak"].rating


@settings(max_examples=10)
@given(st.integers(1, 100))
def test_the_pool_is_bounded_and_keeps_the_best(best):
    table = Table("game", best=str(best))
    for steps in range(100):
        table.admit_snapshot(steps)
        table.thin()
    assert len(table.pool) == MOST_SNAPSHOTS
    assert {"1", "100", str(best)} <= {member.name for member in table.pool}


def test_rivals_cannot_gain_by_feeding_each_other():
    assert np.array([3.0, 3.0, 3.0]) @ pitch.rivalry([0, 1, 2]) == pytest.approx(0)
    assert np.array([4.0, 0.0, 0.0, 0.0]) @ pitch.rivalry([0, 1, 0, 1]) == pytest.approx([4, -2, 0, -2])


def test_a_late_action_shares_its_time_with_the_last_unless_that_is_now_masked():
    rows = 2000
    actions, held, applied = np.ones((rows, 2), np.float32), *np.zeros((2, rows, 2), np.float32)
    lateness, mask = np.full(rows, 0.25, np.float32), np.ones((rows, 2), np.uint8)
    mask[1000:, 0] = 0
    ending = np.full(rows, TERMINATED, np.uint8)
    pitch._delay(
        np.arange(rows), actions, held, applied, lateness, ending, mask, np.array([2]), chance.stream(0)
    )
    assert (applied[:, 0] == 0.75).all()
    assert applied[:1000, 1].mean() == pytest.approx(0.75, abs=0.04)
    assert applied[1000:, 1].all()
    assert set(lateness.tolist()) == {0, 0.25, 0.5, 0.75}
