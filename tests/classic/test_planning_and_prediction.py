import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots.classic import planning
from gamebots.classic.planning import END, Model
from gamebots.classic.prediction import Episode, lambda_returns, linear_td, monte_carlo, n_step_td, td_lambda
from gamebots.errors import GamebotsError

seeds = st.integers(0, 10**6)


def random_model(seed, lowest=END):
    rng = np.random.default_rng(seed)
    return Model(
        rng.dirichlet(np.ones(3), (6, 2)), rng.integers(lowest, 6, (6, 2, 3)), rng.normal(size=(6, 2, 3))
    )


def random_episode(seed, cut):
    rng = np.random.default_rng(seed)
    return rng.normal(size=5), Episode(rng.integers(5, size=8 + cut).tolist(), rng.normal(size=8).tolist())


@given(seeds, st.floats(0, 0.95))
@settings(max_examples=20)
def test_policy_and_value_iteration_agree(seed, discount):
    model = random_model(seed)
    values, policy = planning.value_iteration(model, discount)
    assert np.allclose(planning.policy_iteration(model, discount)[0], values, atol=1e-6)
    assert np.allclose(planning.evaluate_policy(model, policy, discount), values, atol=1e-6)


@given(seeds)
@settings(max_examples=5)
def test_average_reward_is_the_limit_of_a_long_horizon(seed):
    model = random_model(seed, lowest=0)
    totals = planning.finite_horizon(model, 2000)[0]
    assert np.allclose(planning.average_reward(model)[0], (totals[2000] - totals[1000]) / 1000, atol=0.01)


def test_average_reward_settles_on_a_periodic_chain():
    swing = Model.of(2, 1, lambda state, action: [(1, 1 - state, 4 * state)])
    assert planning.average_reward(swing)[0] == pytest.approx([2, 2])


def test_what_has_no_answer_is_an_error():
    loop = Model.of(1, 1, lambda state, action: [(1, 0, -1)])
    with pytest.raises(GamebotsError, match="never ends"):
        planning.evaluate_policy(loop, [0], 1.0)
    with pytest.raises(GamebotsError, match="still change"):
        planning.value_iteration(loop, 1.0, most_sweeps=50)
    with pytest.raises(GamebotsError, match="sum 1"):
        Model.of(1, 1, lambda state, action: [(0.5, 0, 0)])
    with pytest.raises(GamebotsError, match="states or END"):
        Model.of(1, 1, lambda state, action: [(1, 7, 0)])


@given(seeds, st.booleans(), st.floats(0, 1), st.floats(0, 1))
def test_frozen_traces_match_the_lambda_return(seed, cut, discount, trace_decay):
    values, episode = random_episode(seed, cut)
    visited, forward = episode.states[:8], values.copy()
    np.add.at(
        forward, visited, 0.1 * (lambda_returns(values, episode, discount, trace_decay) - values[visited])
    )
    td_lambda(values, episode, discount, 0.1, trace_decay, online=False)
    assert np.allclose(values, forward)


@given(seeds, st.booleans())
def test_linear_td_on_one_hot_features_is_tabular(seed, cut):
    values, episode = random_episode(seed, cut)
    weights = values.copy()
    td_lambda(values, episode, 0.9, 0.1, 0.7)
    linear_td(weights, episode._replace(states=np.eye(5)[episode.states]), 0.9, 0.1, 0.7)
    assert np.allclose(weights, values)


@pytest.mark.parametrize(("states", "expected"), [([0, 1], [2, 2, 8]), ([0, 1, 2], [4, 6, 8])])
def test_only_an_episode_that_was_cut_short_keeps_its_last_value(states, expected):
    by_returns, by_steps = np.array([0.0, 0, 8]), np.array([0.0, 0, 8])
    monte_carlo(by_returns, Episode(states, [1, 2]), 0.5, 1.0)
    n_step_td(by_steps, Episode(states, [1, 2]), 0.5, 1.0, n=9)
    assert by_returns.tolist() == by_steps.tolist() == expected
