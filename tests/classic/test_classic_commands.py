import json

import pytest
from typer.testing import CliRunner

from gamebots import experiments
from gamebots.errors import GamebotsError
from gamebots.experiments import findings, grids
from gamebots.registry import learner_names
from gamebots_server.cli.app import app

QUICK = ["win-stay", "criteria", "grid-worlds", "losses", "grid-planning", "baird", "boyan", "chain-walk"]
QUICK += ["riccati", "interest", "kernel-sarsa"]


def invoke(*arguments):
    """In this process, which has the kernels loaded already."""
    return CliRunner().invoke(app, list(map(str, arguments)))


def result_of(*arguments):
    done = invoke(*arguments, "--json")
    assert done.exit_code == 0, done.exception
    return json.loads(done.stdout)


def test_the_quick_experiments_meet_their_figures_and_draw_their_plots(tmp_path):
    results = result_of("reproduce", *QUICK, "--out", tmp_path)
    assert [result["name"] for result in results] == QUICK
    assert all(result["figures"] and all(f["met"] for f in result["figures"]) for result in results)
    assert (tmp_path / "baird.png").read_bytes().startswith(b"\x89PNG")


def test_every_experiment_can_be_found():
    assert all(iter(experiments.run(name)) for name in result_of("reproduce", "--list"))


def test_a_miss_is_shown_and_fails_the_command(monkeypatch):
    monkeypatch.setattr(grids, "criteria", lambda: iter([findings.near("a value", 1, float("nan"), 0.1)]))
    done = invoke("reproduce", "criteria")
    assert done.exit_code and "MISS" in done.stdout and "criteria: a value" in str(done.exception)


def test_compare_gives_curves_with_bands(tmp_path):
    learners = "linear-sarsa:step_size=0.3,tilings=4", "greedy", "pegasus"
    result = result_of(
        "compare", "cartpole", *learners, "--steps", 6000, "--seeds", 3, "--points", 3, "--home", tmp_path
    )
    tiles, greedy, _ = result["learners"]
    assert tiles["score"] > greedy["score"] + 50 and tiles["margin"] > 0
    assert [len(scores) for scores in tiles["curve"]["scores"]] == [4, 4, 4]
    assert (tmp_path / "plots" / "compare-cartpole.png").exists() and not (tmp_path / "bots").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reproduce", "bairds"], "Did you mean 'baird'"),
        (["learners", "qlearning"], "Did you mean 'q-learning'"),
        (["compare", "cartpole", "sarsa", "sarsa:epsilom=1"], "Did you mean 'epsilon'"),
        (["compare", "cartpole", "sarsa:epsilon=2"], "epsilon"),
        (["compare", "cartpole-discrete", "smc"], "These can"),
        (["compare", "cartpole", "sarsa", "--out", "curves.txt"], "must end in"),
    ],
)
def test_mistakes_are_named_before_any_work(arguments, message):
    error = invoke(*arguments).exception
    assert isinstance(error, GamebotsError) and message in str(error)


def test_learners_lists_spaces_and_settings():
    found = {entry["name"]: entry for entry in result_of("learners")}
    assert list(found) == learner_names()
    assert found["smc"]["actions"] == ["continuous"] and found["adaptive-tiles"]["most_inputs"] == 6
    assert (
        "kernel-sarsa" in invoke("learners").stdout and "novelty" in invoke("learners", "kernel-sarsa").stdout
    )


def test_pegasus_trains_and_resumes_from_the_command_line(tmp_path):
    first = result_of("train", "cartpole", "--learner", "pegasus", "--until", 475, "--home", tmp_path)
    second = result_of("train", "cartpole", "--steps", 1, "--home", tmp_path)
    assert first["solved"] and second["score"] >= 475
    assert result_of("eval", "cartpole", "--home", tmp_path)["score"] == second["score"]
