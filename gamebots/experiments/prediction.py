"""Random walks, what each loss learns, and Baird's counterexample."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gamebots.arrays import Doubles
from gamebots.classic.gradient_td import Transitions, gradient_td, projected_error
from gamebots.classic.prediction import Episode, linear_td, monte_carlo, n_step_td, td0, td_lambda
from gamebots.experiments.findings import Finding, by_count, near
from gamebots.losses import LinearSettings
from gamebots.plots import Plot


def _walk(size: int, left_reward: float, rng: np.random.Generator) -> Episode:
    state, states = size // 2, []
    while 0 <= state < size:
        states.append(state)
        state += 1 if rng.random() < 0.5 else -1
    return Episode(states, [0.0] * (len(states) - 1) + [1.0 if state == size else left_reward])


def _errors(learn: Callable[..., None], size: int, left_reward: float, episodes: int) -> Doubles:
    """The root mean squared error after each episode, averaged over 100 runs."""
    rng, true = np.random.default_rng(0), np.linspace(left_reward, 1, size + 2)[1:-1]
    errors = np.zeros((100, episodes))
    for run in errors:
        values = np.full(size, true.mean())
        for episode in range(episodes):
            learn(values, _walk(size, left_reward, rng), 1.0)
            run[episode] = np.sqrt(np.mean((values - true) ** 2))
    return errors.mean(0)


def random_walks() -> Iterator[Finding]:
    by_td, by_returns = (
        _errors(learn, 5, 0, 100) for learn in (partial(td0, step=0.05), partial(monte_carlo, step=0.01))
    )
    yield near("5 states, TD(0): error after 100 episodes", 0.034, by_td[-1], 0.006)
    yield near("5 states, Monte-Carlo: the same", 0.10, by_returns[-1], 0.012)
    for name, learn, expected in (
        ("n = 1", partial(n_step_td, step=0.8, n=1), 0.35),
        ("n = 4", partial(n_step_td, step=0.4, n=4), 0.27),
        ("n = 64", partial(n_step_td, step=0.1, n=64), 0.45),
        ("lambda = 0.8", partial(td_lambda, step=0.3, trace_decay=0.8), 0.27),
    ):
        yield near(
            f"19 states, {name}: mean error of 10 episodes", expected, _errors(learn, 19, -1, 10).mean(), 0.03
        )
    yield Plot(
        "The 5-state random walk", "episode", "error", by_count({"TD(0)": by_td, "Monte-Carlo": by_returns})
    )


def losses() -> Iterator[Finding]:
    rewards = np.random.default_rng(0).permutation(np.repeat([10.0, 0.0], [1600, 6400]))
    for name, loss, expected in (
        ("squared", LinearSettings(), 2),
        ("absolute", LinearSettings(loss="absolute"), 0),
        ("huber 1", LinearSettings(loss="huber"), 0.25),
        ("quantile 0.9", LinearSettings(loss="quantile", quantile=0.9), 10),
    ):
        weights, path = np.zeros(1), []
        for reward in rewards:
            linear_td(weights, Episode([[1.0]], [reward]), 1.0, 0.05, loss=loss)
            path.append(weights[0])
        yield near(f"{name}: the value of 10 with probability 0.2", expected, np.mean(path[3000:]), 0.1)


def baird() -> Iterator[Finding]:
    features = np.column_stack([np.diag([2.0] * 6 + [1]), [1] * 6 + [2]])
    before, after = np.divmod(np.arange(49), 7)
    rows = Transitions(
        features[before], features[after], np.zeros(49), 7.0 * (after == 6), np.full(49, 1 / 49)
    )
    start, curves = np.array([1.0] * 6 + [10, 1]), {}
    yield near("projected error at the start", 8.22, projected_error(start, rows, 0.99), 0.01)
    for method, expected in (("td", 29.1), ("gtd", 0.0083), ("gtd2", 0.0074), ("tdc", 0.0074)):
        w, u = start.copy(), np.zeros(8)
        curves[method] = errors = list[float]()
        for _ in range(1000):
            gradient_td(method, w, u, rows, 0.99, 0.005, 0.05)
            errors.append(projected_error(w, rows, 0.99))
        yield near(f"{method}: after 1000 expected updates", expected, errors[-1], expected / 50)
    yield near("tdc: the error of its values stalls near", 1.94, np.sqrt(np.mean((features @ w) ** 2)), 0.02)
    yield Plot("Baird's counterexample", "update", "projected Bellman error", by_count(curves), log_y=True)
