"""VAPS in the corridor whose states look alike, and PEGASUS in a grid that is seen only by its walls."""

from collections.abc import Iterator

import numpy as np

from gamebots.arrays import Array, Doubles, Ints
from gamebots.classic.planning import END, Model, Outcome, evaluate_policy, value_iteration
from gamebots.compiled import kernel
from gamebots.experiments.findings import Finding, between, near
from gamebots.experiments.grids import neighbour
from gamebots.experiments.tasks import FiniteTask, Run
from gamebots.plots import Plot


def _corridor_step(state: int, right: int) -> list[Outcome]:
    following = max(state + (1 if right != (state == 1) else -1), 0)
    return [(1, END if following == 3 else following, -1)]


class _Blind(FiniteTask):
    def observe(self, states: Array) -> Array:
        return np.ones_like(states)


def corridor() -> Iterator[Finding]:
    model, shares = Model.of(3, 2, _corridor_step), np.linspace(0.55, 0.62, 71)
    values = [evaluate_policy(model, np.tile([1 - share, share], (3, 1)), 1.0)[0] for share in shares]
    yield near("the best probability of right", 0.586, shares[np.argmax(values)], 0.001)
    yield near("its value", -11.66, max(values), 0.005)
    game = _Blind(model, np.array([0]), 10)
    run = Run(game, "vaps", beta=1, discount=1, step_size=2e-4, tilings=1, tiles=1)
    weights, path = run.learner.weights, []
    weights[:, 0] = np.log(0.88 / 0.12)
    for episodes in range(0, 1001, 20):
        run.episodes(episodes)
        path.append(1 / (1 + np.exp(weights[0, 0] - weights[0, 1])))
    yield between("VAPS, from 0.12, after 10,000 episodes", 0.53, 0.63, path[-1], 0.02)
    yield Plot("The corridor", "episode", "probability of right", {"VAPS": (range(0, 10_001, 200), path)})


_SIDE, _START, _GOAL, _HORIZON, _DISCOUNT = 5, 20, 4, 100, 0.99
_SLIP = 0.05  # the probability of each of the four moves replacing the chosen one


@kernel
def _best_policy(moves: Ints, sights: Ints, slips: Ints, order: Ints, costs: Doubles) -> int:
    """The first policy in `order` with the least cost over the scenarios. Two bits give a sight's move."""
    best, least = 0, np.inf
    for policy in order:
        total = 0.0
        for scenario in slips:
            cell, t = _START, 0
            while cell != _GOAL and t < len(scenario):
                cell = moves[cell, scenario[t] if scenario[t] < 4 else policy >> 2 * sights[cell] & 3]
                t += 1
            total += costs[t]
            if total >= least:
                break
        if total < least:
            best, least = policy, total
    return best


def pegasus() -> Iterator[Finding]:
    cells = np.arange(_SIDE**2)
    moves = np.array([[neighbour(cell, move, _SIDE, _SIDE) for move in range(4)] for cell in cells.tolist()])
    walls = (moves == cells[:, None]) @ 2 ** np.arange(4)
    sights = np.unique(np.where(cells == _GOAL, 0, walls), return_inverse=True)[1]

    def outcomes(cell: int, move: int) -> list[Outcome]:
        odds = _SLIP + (1 - 4 * _SLIP) * (np.arange(4) == move)
        return [(1, END, 0)] if cell == _GOAL else [(odds[way], moves[cell, way], -1) for way in range(4)]

    model, rng = Model.of(len(cells), 4, outcomes), np.random.default_rng(0)
    costs = (1 - _DISCOUNT ** np.arange(_HORIZON + 1)) / (1 - _DISCOUNT)

    def winners_value(scenarios: int) -> float:
        slips = (rng.random((scenarios, _HORIZON)) / _SLIP).astype(np.int64)
        policy = _best_policy(moves, sights, slips, np.arange(4**8), costs)
        return evaluate_policy(model, policy >> 2 * sights & 3, _DISCOUNT)[_START]

    values = {
        count: [winners_value(count) for _ in range(trials)]
        for count, trials in ((1, 100), (5, 100), (30, 20))
    }
    for count, expected, within in ((1, -14.5, 3), (5, -11.1, 1.2), (30, -9.55, 0.2)):
        yield near(
            f"{count} scenarios: the winner's true value, on average",
            expected,
            np.mean(values[count]),
            within,
        )
    yield near("the best winner", -9.41, max(values[30]), 0.005)
    yield near("with the cell in full view", -9.305, value_iteration(model, _DISCOUNT)[0][_START], 0.001)
    means = [np.mean(found) for found in values.values()]
    yield Plot("PEGASUS", "scenarios", "true value of the winner", {"mean": (list(values), means)})
