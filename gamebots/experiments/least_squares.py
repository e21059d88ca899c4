"""Boyan's chain, the chain walks, the pendulum, and a controller whose answer is known exactly."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from gamebots.arrays import Array, Doubles
from gamebots.classic.planning import Model, policy_iteration
from gamebots.experiments.findings import Finding, above, between, near, same
from gamebots.learners.least_squares import Actions, Method, QuadraticQ, Samples, fqi, lspi, lstd
from gamebots.plots import Plot


def boyan() -> Iterator[Finding]:
    rng, steps = np.random.default_rng(0), []
    for _ in range(1000):
        state = 12
        while state:
            steps.append((state, state := state - (1 if state == 1 else int(rng.integers(1, 3)))))
    before, after = np.transpose(steps)
    features = np.maximum(1 - np.abs(np.arange(13)[:, None] - [12, 8, 4, 0]) / 4, 0)
    for trace_decay in (0, 0.8):
        weights = lstd(
            features[before], features[after], np.where(before == 1, -2.0, -3.0), after > 0, trace_decay,
            before < 12,
        )  # fmt: skip
        yield near(
            f"LSTD({trace_decay}) after 1000 episodes", (-24, -16, -8, 0), weights, 0.25, published=True
        )


def _converge(q: QuadraticQ, samples: Samples, most: int = 20) -> tuple[QuadraticQ, int]:
    for count, new in enumerate(lspi(q, samples, Method(ridge=1e-9)), 1):
        q, old = new, q
        if count == most or np.abs(new.weights - old.weights).max() < 1e-4:
            break
    return q, count


def _chain_moves(states: Array, rightwards: Array, size: int) -> Array:
    return np.clip(states + np.where(rightwards, 1, -1), 0, size - 1)


def _chain_policy(features: Doubles, paid: list[int], count: int, seed: int) -> tuple[str, int]:
    """LSPI's policy from random samples, and its iterations. `paid` numbers states from 1."""
    rng, size = np.random.default_rng(seed), len(features)
    states, actions = rng.integers(size, size=count), rng.integers(2, size=count)
    following = _chain_moves(states, actions ^ (rng.random(count) < 0.1), size)
    samples = Samples(
        features[states],
        actions[:, None],
        1.0 * np.isin(states + 1, paid),
        features[following],
        np.full(count, 0.9),
    )
    q, iterations = _converge(QuadraticQ.zero(Actions(choices=[2]), features.shape[1]), samples)
    return "".join("LR"[int(action)] for action in q.greedy(features)[:, 0]), iterations


def chain_walk() -> Iterator[Finding]:
    def powers(size: int, degree: int) -> Doubles:
        return np.vander(np.linspace(-1, 1, size), degree + 1)

    def mistakes(features: Doubles, paid: list[int], count: int, best: str) -> float:
        """The median over 9 sets of samples. Either action will do where `best` has a dot."""
        policies = (_chain_policy(features, paid, count, seed)[0] for seed in range(9))
        return float(
            np.median([sum(b not in (a, ".") for a, b in zip(p, best, strict=True)) for p in policies])
        )

    def outcomes(state: int, action: int) -> list[tuple[float, int, float]]:
        following = _chain_moves(np.array(state), np.array([action, 1 - action]), 4)
        return [(odds, cell, state in (1, 2)) for odds, cell in zip((0.9, 0.1), following, strict=True)]

    yield near(
        "4 states: exact values",
        (8.1, 9.1, 9.1, 8.1),
        policy_iteration(Model.of(4, 2, outcomes), 0.9)[0],
        1e-6,
    )
    policies, iterations = zip(
        *(_chain_policy(powers(4, 2), [2, 3], 50, seed) for seed in range(9)), strict=True
    )
    yield same(
        "4 states, 50 samples: the usual policy", "RRLL", max(policies, key=policies.count), published=True
    )
    yield between("4 states: iterations", 4, 5, float(np.median(iterations)), 1)._replace(published=True)
    wrong = mistakes(powers(20, 4), [1, 20], 5000, "L" * 10 + "R" * 10)
    yield near("20 states, degree 4: wrong actions", 0, wrong, 0, published=True)
    best = "R" * 9 + "." + "L" * 15 + "R" * 15 + "." + "L" * 9
    bumps = np.exp(-((np.arange(50)[:, None] - np.linspace(0, 49, 10)) ** 2) / 32)
    wrong = mistakes(np.column_stack([np.ones(50), bumps]), [10, 41], 10_000, best)
    yield near("50 states, 10 Gaussians: wrong actions", 0, wrong, 2, published=True)
    yield above(
        "50 states, degree 4 falls short: the same",
        wrong,
        mistakes(powers(50, 4), [10, 41], 10_000, best),
        True,
    )


Integrator = Callable[[Doubles, Doubles], Doubles]
_PENDULUM_CENTRES = np.array(list(itertools.product((-np.pi / 4, 0, np.pi / 4), (-1, 0, 1))))


def _slopes(states: Doubles, forces: Doubles) -> Doubles:
    angle, spin = states.T
    cos = np.cos(angle)
    turning = 9.8 * np.sin(angle) - 0.05 * spin**2 * np.sin(2 * angle) - 0.1 * forces * cos
    return np.column_stack([spin, turning / (2 / 3 - 0.1 * cos**2)])


def _euler(states: Doubles, forces: Doubles) -> Doubles:
    return states + 0.1 * _slopes(states, forces)


def _runge_kutta(states: Doubles, forces: Doubles) -> Doubles:
    first = _slopes(states, forces)
    second = _slopes(states + 0.05 * first, forces)
    third = _slopes(states + 0.05 * second, forces)
    return states + 0.1 / 6 * (first + 2 * second + 2 * third + _slopes(states + 0.1 * third, forces))


def _push(
    integrate: Integrator, states: Doubles, actions: Array, rng: np.random.Generator
) -> tuple[Doubles, Array]:
    """The next states, and which are still up."""
    states = integrate(states, 50.0 * (actions - 1) + rng.uniform(-10, 10, len(states)))
    return states, np.abs(states[:, 0]) <= np.pi / 2


def _pendulum_features(states: Doubles) -> Doubles:
    bumps = np.exp(-((states[:, None] - _PENDULUM_CENTRES) ** 2).sum(2) / 2)
    return np.column_stack([np.ones(len(states)), bumps])


def _pendulum_policy(integrate: Integrator, rng: np.random.Generator) -> tuple[QuadraticQ, float]:
    """LSPI's answer to 1000 random episodes, and their mean length."""
    states, steps = rng.uniform(-0.1, 0.1, (1000, 2)), []
    while len(states):
        actions = rng.integers(3, size=len(states))
        following, up = _push(integrate, states, actions, rng)
        steps.append(
            (_pendulum_features(states), actions[:, None], up - 1.0, _pendulum_features(following), 0.95 * up)
        )
        states = following[up]
    samples = Samples(*map(np.concatenate, zip(*steps, strict=True)))
    return _converge(QuadraticQ.zero(Actions(choices=[3]), 10), samples)[0], len(samples.rewards) / 1000


def _balanced_steps(integrate: Integrator) -> tuple[Doubles, float]:
    """For each of 20 data sets, the mean of 5 tries. All 100 pendulums are stepped together."""
    rng = np.random.default_rng(0)
    policies, lengths = zip(*(_pendulum_policy(integrate, rng) for _ in range(20)), strict=True)
    preferences = np.repeat([q.slope_weights for q in policies], 5, axis=0)
    states, going, steps = rng.uniform(-0.1, 0.1, (100, 2)), np.ones(100, bool), np.zeros(100)
    for _ in range(3000):
        steps += going
        actions = np.einsum("paf,pf->pa", preferences, _pendulum_features(states)).argmax(1)
        states, up = _push(integrate, states, actions, rng)
        going &= up
        states[~going] = 0
    return steps.reshape(20, 5).mean(1), float(np.mean(lengths))


def pendulum() -> Iterator[Finding]:
    (euler, euler_length), (exact, exact_length) = map(_balanced_steps, (_euler, _runge_kutta))
    yield near(
        "steps balanced, of 3000, over both integrators", 2850, np.mean([euler, exact]), 300, published=True
    )
    yield near("Euler: data sets of 20 that balance throughout", 20, (euler == 3000).sum(), 1)
    yield near("Runge-Kutta: the same", 16, (exact == 3000).sum(), 4)
    yield near("Runge-Kutta: mean steps", 2400, exact.mean(), 600)
    yield between("Euler: steps of a random episode", 9, 11, euler_length, 0.5)
    yield between("Runge-Kutta: the same", 9, 11, exact_length, 0.5)
    curves = {"Euler": (range(1, 21), np.sort(euler)), "Runge-Kutta": (range(1, 21), np.sort(exact))}
    yield Plot("The pendulum, by LSPI", "data set, worst first", "steps balanced", curves)


def riccati() -> Iterator[Finding]:
    def monomials(states: Doubles) -> Doubles:
        return np.column_stack([states, states**2, states.prod(1)])

    def gains(q: QuadraticQ) -> Doubles:
        return -q.greedy(monomials(np.eye(2))).T.ravel()

    states, actions = np.random.default_rng(0).uniform(-1, 1, (2, 200, 2))
    following = states @ np.array([[1, 0.1], [0, 1]]).T + actions @ np.array([[0.1, 0], [0.05, 0.1]]).T
    rewards = -(states**2).sum(1) - 0.1 * (actions**2).sum(1)
    samples = Samples(monomials(states), actions, rewards, monomials(following), np.full(200, 0.9))
    blank = QuadraticQ.zero(Actions([-np.inf] * 2, [np.inf] * 2), 5, 2)
    by_lspi = [gains(q) for q in itertools.islice(lspi(blank, samples), 20)]
    by_fqi = [gains(q) for q in itertools.islice(fqi(blank, samples), 40)]
    yield near("LSPI: the gains after 6 iterations", (2.2182, 1.0100, -0.2432, 2.0385), by_lspi[5], 0.0001)
    errors = {
        name: np.abs(np.array(path) - by_lspi[-1]).max(1)
        for name, path in (("LSPI", by_lspi[:7]), ("fitted Q", by_fqi))
    }
    yield near("fitted Q: iterations to come within 1e-6", 27, (errors["fitted Q"] >= 1e-6).sum() + 1, 2)

    # Actions of density 0.5 + a, evenly spread by inverting its integral. The model is one constant.
    drawn = np.sqrt(0.25 + 2 * (np.arange(2000) + 0.5) / 2000) - 0.5
    for name, densities, expected in (("weighted", 0.5 + drawn, 1 / 3), ("unweighted", 1.0, 5 / 12)):
        ones = np.ones((2000, 1))
        rows = Samples(ones, 0 * ones, drawn**2, ones, np.zeros(2000), densities=densities)
        constant = next(fqi(QuadraticQ.zero(Actions(choices=[1]), 1), rows)).weights[0]
        yield near(f"fitted Q, {name}: the mean of a^2", expected, constant, 0.001)
    curves = {name: (range(1, len(error) + 1), error + 1e-12) for name, error in errors.items()}
    yield Plot("Reaching the Riccati solution", "iteration", "largest error of a gain", curves, log_y=True)
