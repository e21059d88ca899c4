from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import solve_discrete_are
from scipy.optimize import lsq_linear

from gamebots.learners.least_squares import Actions, Method, QuadraticQ, Samples, fqi, lspi, lsq, lstd
from gamebots.learners.least_squares.knownness import knownness
from gamebots.learners.least_squares.maximise import SCRATCH_ROWS, maximise
from gamebots.losses import LinearSettings

DRIFT, PUSH = np.array([[1, 0.1], [0, 1]]), np.array([[0.1, 0], [0.05, 0.1]])


def after(iterations, functions):
    *_, last = islice(functions, iterations)
    return last


@settings(max_examples=400)
@given(size=st.integers(1, 16), seed=st.integers(0, 2**32), digits=st.integers(0, 6), pull=st.integers(-2, 2))
def test_the_action_solve_agrees_with_scipy(size, seed, digits, pull):
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(size, size)))[0]
    root = np.sqrt(10 ** rng.uniform(-digits, 0, size))[:, None] * rotation
    curvature, slope = root.T @ root, rng.normal(size=size) * 10.0**pull
    bounds = np.sort(rng.normal(size=(2, size)), axis=0)
    bounds[1, rng.random(size) < 0.1] = np.inf
    action = np.empty(size)
    maximise(slope, curvature, bounds, action, np.empty((size + SCRATCH_ROWS, size)))
    expected = lsq_linear(root, np.linalg.solve(root.T, slope), bounds, "bvls", tol=1e-15, max_iter=1000).x
    assert (bounds[0] <= action).all() and (action <= bounds[1]).all()
    np.testing.assert_allclose(action, expected, rtol=1e-6, atol=1e-6)


def regulator(rows=200, glitches=0.0):
    rng = np.random.default_rng(0)
    states, actions = rng.uniform(-1, 1, (2, rows, 2))
    rewards = -(states**2).sum(1) - 0.1 * (actions**2).sum(1) + 50 * (rng.random(rows) < glitches)
    before, later = (
        np.column_stack([s, s**2, s.prod(1)]) for s in (states, states @ DRIFT.T + actions @ PUSH.T)
    )
    return Samples(before, actions, rewards, later, np.full(rows, 0.9))


def gain_error(q):
    drift, push, effort = np.sqrt(0.9) * DRIFT, np.sqrt(0.9) * PUSH, 0.1 * np.eye(2)
    cost = solve_discrete_are(drift, push, np.eye(2), effort)
    riccati = np.linalg.solve(effort + push.T @ cost @ push, push.T @ cost @ drift)
    return np.abs(-q.greedy(np.eye(2, 5)).T - riccati).max()


UNBOUNDED = QuadraticQ.zero(Actions([-np.inf] * 2, [np.inf] * 2), features=5, slope_features=2)


@pytest.mark.parametrize(
    ("solver", "method", "iterations"),
    [(lspi, Method(), 7), (lspi, Method(residual=0.5), 7), (fqi, Method(), 40)],
)
def test_the_riccati_gain_is_recovered(solver, method, iterations):
    assert gain_error(after(iterations, solver(UNBOUNDED, regulator(), method))) < 1e-6


@pytest.mark.parametrize(("solver", "iterations"), [(lspi, 25), (fqi, 300)])
def test_a_robust_loss_shrugs_off_wild_rewards(solver, iterations):
    samples, blank = regulator(600, glitches=0.03), QuadraticQ.zero(Actions([-9, -9], [9, 9]), 5, 2)
    squared, absolute = (
        gain_error(
            after(
                iterations,
                solver(blank, samples, Method(value_range=(-99, 99), loss=LinearSettings(loss=loss))),
            )
        )
        for loss in ("squared", "absolute")
    )
    assert absolute < 0.1 < 1 < squared


def boyan_chain(episodes):
    rng, rows = np.random.default_rng(0), []
    for _ in range(episodes):
        state = 12
        while state:
            later = state - (rng.integers(1, 3) if state > 1 else 1)
            rows.append((state, later, -3 if state > 1 else -2))
            state = later
    states, laters, rewards = np.array(rows).T
    before, later = (np.maximum(1 - np.abs(s[:, None] - [12, 8, 4, 0]) / 4, 0) for s in (states, laters))
    return before, later, rewards, 1.0 * (laters > 0), states != 12


@pytest.mark.parametrize("trace_decay", [0, 0.7, 1])
def test_lstd_finds_the_values_of_boyans_chain(trace_decay):
    *steps, follows = boyan_chain(1000)
    np.testing.assert_allclose(lstd(*steps, trace_decay, follows), [-24, -16, -8, 0], atol=0.25)


def test_full_traces_fit_the_returns_even_across_chunks():
    before, later, rewards, discounts, follows = boyan_chain(400)
    returns = rewards.astype(float)
    for row in reversed(np.flatnonzero(follows)):
        returns[row - 1] += returns[row]
    expected = np.linalg.lstsq(before, returns)[0]
    np.testing.assert_allclose(lstd(before, later, rewards, discounts, 1, follows), expected, atol=1e-6)
    only = np.zeros((len(rewards), 1))
    samples = Samples(before, only, rewards, later, discounts, follows=follows)
    q = lsq(QuadraticQ.zero(Actions(choices=[1]), 4), samples, only, Method(trace_decay=1))
    np.testing.assert_allclose(q.weights[:4], expected, atol=1e-6)


def test_fitted_q_undoes_the_behaviours_taste():
    drawn = np.sqrt(0.25 + 2 * np.linspace(0, 1, 2001)) - 0.5  # with density 0.5 + a
    ones, blank = np.ones((len(drawn), 1)), QuadraticQ.zero(Actions(choices=[1]), 1)
    for densities, expected in ((0.5 + drawn, 1 / 3), (1.0, 5 / 12)):
        samples = Samples(ones, 0 * ones, drawn**2, ones, 0 * drawn, densities=densities)
        assert next(fqi(blank, samples)).weights[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("solver", "iterations"), [(lspi, 5), (fqi, 150)])
def test_the_chain_walk_heads_for_its_middle(solver, iterations):
    states, actions, slips = np.indices((4, 2, 10)).reshape(3, -1)
    laters = np.clip(states + (2 * actions - 1) * np.where(slips == 0, -1, 1), 0, 3)
    powers = np.vander(np.arange(4.0), 4)
    rewards, discounts = 1.0 * np.isin(states, (1, 2)), np.full(len(states), 0.9)
    samples = Samples(powers[states], actions[:, None], rewards, powers[laters], discounts)
    q = after(iterations, solver(QuadraticQ.zero(Actions(choices=[2]), 4), samples))
    assert q.greedy(powers).ravel().tolist() == [1, 1, 0, 0]
    np.testing.assert_allclose(q.best_values(powers), [8.1, 9.1, 9.1, 8.1], atol=1e-3)


def test_a_forbidden_option_is_not_counted_on():
    ones, options = np.ones((2, 1)), np.array([[0], [1]])
    samples = Samples(ones, options, np.array([1.0, 10.0]), ones, np.full(2, 0.5), np.array([[1, 0], [1, 0]]))
    q = after(3, lspi(QuadraticQ.zero(Actions(choices=[2]), 1), samples))
    np.testing.assert_allclose(q.values(ones, options), [2, 11], atol=1e-6)


def test_a_convex_fit_sends_the_action_to_the_better_bound():
    ones, actions = np.ones((50, 1)), np.linspace(-1, 2, 50)[:, None]
    samples = Samples(ones, actions, (actions**2 + actions).ravel(), ones, np.zeros(50))
    assert next(lspi(QuadraticQ.zero(Actions([-1], [2]), 1), samples)).greedy(ones[:1]) == 2


def test_knownness_follows_a_cells_crowd_and_size():
    rng = np.random.default_rng(0)
    lonely, crowd = rng.uniform(0, 0.5, (5, 2)), rng.uniform(0.7, 0.72, (69, 2))
    known = knownness(np.vstack([lonely, rng.uniform(0, 0.5, (6, 2)) + np.array([0, 0.5]), crowd]))
    np.testing.assert_allclose(known[:5], 5 / 10 * (1 / 4) / 0.5)
    assert (known[11:] == 1).all()
    assert (knownness(np.zeros((500, 3))) == 1).all()
