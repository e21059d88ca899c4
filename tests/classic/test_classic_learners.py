import itertools
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots import chance
from gamebots.botfile import StoredBot, read_bot, write_bot
from gamebots.errors import GamebotsError, Refused
from gamebots.experiments.tasks import Run, Task, numbered
from gamebots.features import FEATURE_KINDS
from gamebots.game import GOING, TERMINATED, TRUNCATED
from gamebots.headless import episode_scores
from gamebots.learner import Turn
from gamebots.learners.classic import discretiser
from gamebots.learners.classic.moves import MoveMaker
from gamebots.learners.classic.settings import Stepping, decayed
from gamebots.learners.classic.traces import Traces, follow, mark
from gamebots.learners.classic.vaps import softmax, vaps_slopes
from gamebots.losses import LOSS_NAMES
from gamebots.registry import find_game
from gamebots.spaces import Spaces
from gamebots.steps import Steps
from server_support import command_json

CELLS = numbered(40, choices=(2,))


def record(life, follows, cell, action, reward, next_cell, ending=GOING, duration=1):
    return [life, follows, reward, ending, 0, 0, 0, duration, cell, action, next_cell, 1, 1, 1, 1]


def taught(name, records, **given):
    learner = StoredBot.blank(
        CELLS, name, {"bins": 40, "discount": 0.9, "decay_floor": 1} | given, 0
    ).learner()
    for row in records:
        learner.add(Steps(CELLS, np.array([row], np.float32)))
        learner.learn()
    return learner.weights


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("sarsa-lambda", {}),
        ("q-learning", {"trace_decay": 0.9}),
        ("n-step-sarsa", {"n": 3}),
        ("monte-carlo", {}),
    ],
)
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_interleaving_lives_changes_nothing(name, extra, seed):
    rng, lives = np.random.default_rng(seed), []
    for life in range(4):
        cells, endings = 10 * life + rng.integers(10, size=31), rng.choice(3, 30, p=[0.8, 0.1, 0.1])
        follows = np.append(False, endings[:-1] == GOING) & (rng.random(30) < 0.9)
        rows = zip(
            follows, cells, rng.integers(2, size=30), rng.normal(size=30), cells[1:], endings, strict=False
        )
        lives.append([record(life, *row) for row in rows])
    in_turn, queues = taught(name, itertools.chain(*lives), **extra), [iter(life) for life in lives]
    mixed = [next(queues[life]) for life in rng.permutation(np.repeat(range(4), 30))]
    assert in_turn.any() and np.array_equal(taught(name, mixed, **extra), in_turn)


def test_sarsa_follows_the_action_taken_and_q_learning_the_best():
    prizes = [record(0, 0, 1, 0, 8, 0, TERMINATED), record(0, 0, 1, 1, 2, 0, TERMINATED)]
    steps = [*prizes, record(0, 0, 0, 0, 0, 1), record(0, 1, 1, 1, 2, 0, TERMINATED)]
    assert taught("sarsa", steps, step_size=1)[0, 0] == pytest.approx(0.9 * 2)
    assert taught("q-learning", steps, step_size=1)[0, 0] == pytest.approx(0.9 * 8)


@pytest.mark.parametrize("name", ["sarsa-lambda", "n-step-sarsa", "monte-carlo"])
def test_no_credit_crosses_a_gap(name):
    def first_value(follows):
        return taught(name, [record(0, 0, 0, 0, 0, 1), record(0, follows, 1, 0, 5, 2, TERMINATED)])[0, 0]

    assert first_value(follows=True) > 0 and first_value(follows=False) == 0


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("sarsa-lambda", {"trace_decay": 1}),
        ("q-learning", {"trace_decay": 1}),
        ("n-step-sarsa", {}),
        ("monte-carlo", {}),
    ],
)
@settings(max_examples=10)
@given(durations=st.lists(st.floats(0, 9), min_size=3, max_size=3))
def test_a_late_reward_is_discounted_by_the_time_before_it(name, extra, durations):
    steps = [
        record(0, t > 0, t, 0, 8 * (t == 2), t + 1, TERMINATED * (t == 2), durations[t]) for t in range(3)
    ]
    expected = 8 * 0.9 ** np.array([durations[0] + durations[1], durations[1], 0])
    assert taught(name, steps, step_size=1, **extra)[:3, 0] == pytest.approx(expected, rel=1e-5)


def test_a_value_is_that_of_the_best_action_allowed():
    policy = StoredBot.blank(CELLS, "q-learning", {"bins": 40}, 0).policy
    policy.tensors["weights"][3] = -5, 2
    turn = Turn.empty(policy, 2, chance.stream(0))
    turn.obs[:], turn.mask[1, 1] = 3, 0
    assert policy.values(turn).tolist() == [2, -5]


def test_monte_carlo_counts_first_or_every_visit():
    loop = [record(0, 0, 0, 0, 1, 0), record(0, 1, 0, 0, 1, 0, TERMINATED)]
    assert taught("monte-carlo", loop)[0, 0] == pytest.approx(1.9)
    assert taught("monte-carlo", loop, first_visit=False)[0, 0] == pytest.approx(1.45)


@given(st.integers(0, 10**6), st.floats(0, 0.99), st.booleans())
@settings(max_examples=30)
def test_sparse_traces_match_dense_ones(seed, decay, replacing):
    rng, traces, dense = (
        np.random.default_rng(seed),
        Traces.empty(60, 3, decay).for_lives(1),
        np.zeros((30, 2)),
    )
    for _ in range(50):
        indices, action, fresh = rng.choice(30, 3, replace=False), int(rng.integers(2)), np.zeros((30, 2))
        fresh[indices, action] = 1
        dense = np.maximum(decay * dense, fresh) if replacing else decay * dense + fresh
        mark(traces, 0, decay, replacing, indices, np.ones(3, np.float32), action, 2)
    weights = np.zeros(60, np.float32)
    follow(traces, 0, weights, 1.0)
    assert np.allclose(weights, dense.ravel(), atol=2e-3) and not traces.incoming.any()


@given(
    st.lists(st.tuples(st.floats(-1e4, 1e4), st.floats(0.5, 1e4)), max_size=2),
    st.lists(st.integers(1, 4), min_size=1, max_size=3),
    st.integers(2, 5),
)
@settings(max_examples=40)
def test_finite_actions_are_all_different_and_are_found_again(ranges, choices, levels):
    low, high = tuple(low for low, _ in ranges), tuple(low + span for low, span in ranges)
    spaces = Spaces(1, low, high, tuple(choices))
    actions = discretiser.FiniteActions.of(spaces, levels)
    found = [discretiser.nearest_action(actions.axes, row) for row in actions.table]
    assert found == list(range(discretiser.action_count(spaces, levels)))
    assert np.allclose(actions.table[[0, -1], : len(low)], spaces.bounds)
    assert np.array_equal(actions.needs - actions.needs[0], actions.table[:, len(low) :])


def test_one_hot_observations_get_cells_of_their_own():
    features = discretiser.grid(Spaces(48, choices=(4,)), 2, 4, np.eye(48))
    cells = discretiser.describe(features, np.eye(48, dtype=np.float32), features.size)[0]
    assert len(np.unique(cells)) == 48


@pytest.mark.parametrize(
    ("schedule", "later"), [("harmonic", 1 / 3), ("exponential", 1 / 4), ("linear", 0.1)]
)
def test_every_schedule_halves_at_its_half_life_and_stops_at_its_floor(schedule, later):
    chosen = Stepping(schedule=schedule, decay_floor=0.1)
    assert [decayed(2, n, 50, chosen) / 2 for n in (0, 50, 100, 1e9)] == pytest.approx([1, 0.5, later, 0.1])


def test_a_resumed_bot_goes_on_with_its_schedules(tmp_path):
    given = {"epsilon": 0.8, "exploration_half_life": 100, "step_size": 0.5, "step_half_life": 300}
    bot = StoredBot.blank(CELLS, "q-learning", given, 0)
    learner = bot.learner()
    learner.add(Steps(CELLS, np.array([record(0, 0, 0, 0, 1, 0, TERMINATED)] * 300, np.float32)))
    assert learner.learn() == 300
    write_bot(tmp_path / "bot", bot)
    resumed = read_bot(tmp_path / "bot")
    turn = Turn.empty(resumed.policy, 4000, chance.stream(0))
    resumed.policy.act(turn, True)
    assert turn.actions.mean() == pytest.approx(0.8 / 4 / 2, abs=0.015)
    assert resumed.learner().step_size == pytest.approx(0.25)


class Pixels(Task):
    """A corridor in raw units with no bounds, whose far end a new bot does not see at first."""

    def move(self, states, actions):
        states = np.clip(states + 2 * actions[:, 0].astype(int) - 1, 0, 20)
        return states, -1.0, states == 20

    def observe(self, states):
        return 5000 + 32 * states


@pytest.mark.parametrize("name", ["q-learning", "linear-sarsa", "planner"])
def test_inputs_without_bounds_are_surveyed(name):
    run = Run(Pixels(Spaces(1, choices=(2,)), 4, limit=200), name)
    run.training.advance(12_000)
    centre, gain = run.learner.features.scale[:, 0]
    assert centre - 1 / gain <= 5000 and 5600 <= centre + 1 / gain < 6000
    assert episode_scores(Pixels(run.learner.spaces, 1, limit=200), run.learner.policy, [0]) == -20


def test_a_bot_that_lost_its_steps_keeps_what_it_learned():
    run = Run(Pixels(Spaces(1, choices=(2,)), 4, limit=200), "q-learning")
    run.training.advance(5000)
    scale, resumed = run.learner.features.scale.copy(), type(run.learner)(run.learner.policy, {}, 0)
    resumed.add(Steps(resumed.spaces, np.array([record(0, 0, -9e4, 0, 0, 9e4)] * 6000, np.float32)))
    assert np.array_equal(resumed.features.scale, scale) and resumed.clock == run.learner.clock


class Signs(Task):
    def start(self):
        return self.rng.choice([-0.8, -0.4, 0.4, 0.8], len(self.rows))

    def move(self, states, actions):
        return states, 3.0 * ((states > 0) == actions[:, 0]), True


@pytest.mark.parametrize(("features", "loss"), list(itertools.product(FEATURE_KINDS, LOSS_NAMES)))
def test_linear_sarsa_learns_with_every_feature_set_and_loss(features, loss):
    spaces = Spaces(1, choices=(2,), observation_low=(-1.0,), observation_high=(1.0,))
    run = Run(Signs(spaces, 32), "linear-sarsa", features=features, loss=loss, epsilon=0.5, discount=0)
    run.training.advance(2000)
    assert episode_scores(Signs(spaces, 20), run.learner.policy).mean() == 3


def test_smc_aims_a_vector_of_actions_between_its_first_particles():
    class Target(Task):
        def move(self, states, actions):
            return states, 1 - np.abs(actions - [0.3, 16]) @ [0.5, 0.1], True

    spaces = numbered(1, low=(-1.0, 10.0), high=(1.0, 20.0))
    run = Run(Target(spaces, 2), "smc", particles=16, temperature=0.3, initial_value=1, resample_below=0.9)
    before = run.learner.tensors["particles"][32].copy()
    run.training.advance(3000)
    best_before = Target(spaces, 1).move(None, discretiser.in_game_units(spaces, before))[1].max()
    assert episode_scores(Target(spaces, 1), run.learner.policy, [0])[0] > max(best_before, 0.9)


@pytest.mark.parametrize("beta", [0, 0.4, 1])
def test_the_vaps_gradient_matches_finite_differences(beta):
    """Two steps, so that all episodes can be listed. The second is cut by a time limit, and needs an a'."""
    spaces, rewards = numbered(5, choices=(2,)), np.random.default_rng(0).normal(size=(3, 2))
    maker = MoveMaker(spaces, discretiser.FiniteActions.of(spaces, 1), 0.9, waits=False)

    def expected(q):
        error, gradient = 0.0, np.zeros_like(q)
        for first, second, third in itertools.product(range(2), repeat=3):
            middle, end = 1 + first, 3 + second
            steps = [
                record(0, 0, 0, first, rewards[0, first], middle),
                record(0, 1, middle, second, rewards[middle, second], end, TRUNCATED),
            ]
            moves, cells = maker.make(np.array(steps, np.float32)), np.array([[0, middle], [middle, end]])
            odds, paid = softmax(q[cells], moves, 0.7), moves.facts["reward"]
            likelihood = odds[0, 0, first] * odds[1, 0, second] * odds[1, 1, third]
            taken = q[[0, middle, end], [first, second, third]]
            differences = paid + 0.9 * taken[1:] - taken[:-1]
            error += likelihood * ((1 - beta) * (differences**2).sum() / 2 - beta * paid @ [1, 0.9])
            slopes = vaps_slopes(q[cells], moves, np.array([second, third]), beta, 0.7)
            np.add.at(gradient, cells, likelihood * slopes)
        return error, gradient

    q, nudges = np.random.default_rng(1).normal(size=(5, 2)), 1e-6 * np.eye(10).reshape(10, 5, 2)
    differences = [(expected(q + nudge)[0] - expected(q - nudge)[0]) / 2e-6 for nudge in nudges]
    assert np.allclose(expected(q)[1].ravel(), differences, atol=1e-6)


def test_growing_units_give_lspi_continuous_actions():
    game = find_game("mountaincar")
    run = Run(game.make(1, game.options()), "rgd-lspi")
    run.training.advance(3000)
    form, table = run.learner.state["grown.form"], run.learner.state["grown.table"]
    assert 5 < form[1] < table.shape[1] and np.ptp(table[-1, 1 : form[1]]) > 0, "units grow, and some narrow"


@pytest.mark.parametrize("name", ["q-learning", "rgd", "kernel-sarsa", "hedger", "planner"])
def test_wild_counts_and_indices_in_a_file_do_no_harm(name, tmp_path):
    game = find_game("mountaincar")
    played = game.make(4, game.options())
    for wild in (-(2**40), 2**40):
        bot = StoredBot.blank(played.spaces, name, {}, 0)
        for tensor_name, tensor in (bot.policy.tensors | bot.state).items():
            if tensor_name == "features.form":
                continue
            if tensor.dtype.kind == "i" or tensor_name == "features.table":
                tensor[...] = wild if tensor.dtype.kind == "i" else wild / 2**20
        write_bot(tmp_path / "bot", bot)
        run = Run(played, name)
        run.training.learner = read_bot(tmp_path / "bot").learner()
        run.training.advance(1100 * 4 if name == "hedger" else 200)
        assert run.training.outcome.updates >= 200


@pytest.mark.parametrize(
    ("name", "tensor", "place", "wild"),
    [
        ("linear-sarsa", "form", 1, 2**40),
        ("linear-sarsa", "table", (-1, 0), 1e6),
        ("discrete-lspi", "form", 2, 2**40),
        ("rgd", "form", 1, 2**40),
        ("q-learning", "form", 0, 3),
        ("hedger", "form", 1, 0),
    ],
)
def test_features_that_do_not_fit_the_settings_are_refused(name, tensor, place, wild, tmp_path):
    bot = StoredBot.blank(CELLS, name, {}, 0)
    bot.policy.tensors[f"features.{tensor}"][place] = wild
    write_bot(tmp_path / "bot", bot)
    with pytest.raises(GamebotsError, match="damaged"):
        read_bot(tmp_path / "bot")


@pytest.mark.parametrize(
    ("name", "spaces", "why"),
    [
        ("smc", Spaces(2, choices=(3,)), "has choices"),
        ("sarsa", Spaces(2, (-1.0,) * 12, (1.0,) * 12), "12 continuous values at 3 levels"),
        ("hedger", Spaces(40, choices=(3,)), "40 inputs"),
        ("adaptive-tiles", Spaces(40, choices=(3,)), "at most 6 inputs"),
    ],
)
def test_a_refusal_says_why_and_who_can(name, spaces, why):
    with pytest.raises(Refused, match=rf"{why}.*These can: .*auto"):
        StoredBot.blank(spaces, name, {}, 0)


def test_the_example_plugs_in_through_an_entry_point(tmp_path):
    package = tmp_path / "plug-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[gamebots.learners]\nexpected-sarsa = expected_sarsa:ExpectedSarsa\n"
    )
    paths = [str(tmp_path), str(Path(__file__).parents[2] / "examples"), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    train = "train", "cartpole-discrete", "--learner", "expected-sarsa", "--steps", 30_000, "--home", tmp_path
    assert command_json(*train, env=environment)["score"] > 80
