"""Optimality criteria, the two grid worlds, and the cliff walk."""

from collections.abc import Iterator

import numpy as np

from gamebots.arrays import Array
from gamebots.classic import planning
from gamebots.classic.planning import END, Model, Outcome
from gamebots.experiments.findings import Finding, by_count, near
from gamebots.experiments.tasks import FiniteTask, Run
from gamebots.plots import Plot

UP, LEFT, DOWN, RIGHT = range(4)


def neighbour(cell: int, move: int, rows: int, columns: int) -> int:
    """Cells are numbered row by row from the top left, and walls block."""
    row, column = divmod(cell, columns)
    row, column = row + (move == DOWN) - (move == UP), column + (move == RIGHT) - (move == LEFT)
    return row * columns + column if 0 <= row < rows and 0 <= column < columns else cell


def criteria() -> Iterator[Finding]:
    chains, length = ((2, 2), (5, 10), (6, 11)), 6  # when each starts to pay, and how much

    def outcomes(state: int, action: int) -> list[Outcome]:
        if state == 0:
            return [(1, 1 + action * length, 0)]
        chain, age = divmod(state - 1, length)
        return [(1, state + (age < length - 1), chains[chain][1] * (age + 1 >= chains[chain][0]))]

    model, firsts = Model.of(1 + 3 * length, 3, outcomes), 1 + length * np.arange(3)
    totals, by_steps_left = planning.finite_horizon(model, 5)
    values, discounted = planning.value_iteration(model, 0.9)
    gains, averaged = planning.average_reward(model)
    yield near("five steps of each chain", (6, 0, 0), model.action_values(totals[4], 1)[0], 1e-9)
    yield near("discounted by 0.9", (16.2, 59.05, 58.46), model.action_values(values, 0.9)[0], 0.005)
    yield near("average reward", (2, 10, 11), gains[firsts], 1e-6)
    yield near("the chain that each picks", (0, 1, 2), (by_steps_left[5, 0], discounted[0], averaged[0]), 0)


def grid_worlds() -> Iterator[Finding]:
    def corners(cell: int, move: int) -> list[Outcome]:
        return [(1, END, 0) if cell in (0, 15) else (1, neighbour(cell, move, 4, 4), -1)]

    values = planning.evaluate_policy(Model.of(16, 4, corners), np.full((16, 4), 0.25), 1.0).reshape(4, 4)
    rows = (0, -14, -20, -22), (-14, -18, -20, -20), (-20, -20, -18, -14), (-22, -20, -14, 0)
    for row, expected in enumerate(rows):
        yield near(f"4x4, random policy, row {row}", expected, values[row], 1e-6)

    def jumps(cell: int, move: int) -> list[Outcome]:
        following = neighbour(cell, move, 5, 5)
        return [{1: (1, 21, 10), 3: (1, 13, 5)}.get(cell, (1, following, -(following == cell)))]

    model, best = Model.of(25, 4, jumps), (21.977, 24.419, 21.977, 19.419, 17.477)
    wandering = planning.evaluate_policy(model, np.full((25, 4), 0.25), 0.9)
    yield near("5x5, random policy, top row", (3.309, 8.789, 4.428, 5.322, 1.492), wandering[:5], 0.001)
    yield near("5x5, policy iteration", best, planning.policy_iteration(model, 0.9)[0][:5], 0.001)
    yield near("5x5, value iteration", best, planning.value_iteration(model, 0.9)[0][:5], 0.001)


_START, _GOAL, _RUNS, _EPISODES = 36, 47, 100, 500


def _cliff_step(cell: int, move: int) -> list[Outcome]:
    following = neighbour(cell, move, 4, 12)
    return [
        (1, END, -1)
        if following == _GOAL
        else (1, _START, -100)
        if following > _START
        else (1, following, -1)
    ]


def _greedy_steps(q: Array) -> float:
    cell = _START
    for steps in range(1, len(q)):
        cell = _cliff_step(cell, q[cell].argmax())[0][1]
        if cell == END:
            return steps
    return np.inf


def _walk_the_cliff(learner: str) -> tuple[Array, Array]:
    game, paths = FiniteTask(Model.of(48, 4, _cliff_step), np.array([_START]), _RUNS, apart=True), []
    run = Run(game, learner, bins=game.cells, discount=1, epsilon=0.1, step_size=0.5, decay_floor=1)

    def note_path(match: int) -> None:
        if len(run.returns[match]) == _EPISODES:
            paths.append(_greedy_steps(run.learner.weights[48 * match : 48 * (match + 1)]))

    run.on_episode = note_path
    return run.episodes(_EPISODES).mean(0), np.array(paths)


def cliff() -> Iterator[Finding]:
    (sarsa, safe_paths), (q_learning, short_paths) = map(_walk_the_cliff, ("sarsa", "q-learning"))
    yield near("SARSA: return over episodes 401-500", -26, sarsa[400:].mean(), 3)
    yield near("Q-learning: the same", -50, q_learning[400:].mean(), 3)
    yield near("Q-learning: greedy paths of 13 steps, of 100", 100, (short_paths == 13).sum(), 0)
    yield near("SARSA: the same", 0, (safe_paths == 13).sum(), 0)
    yield near("SARSA: greedy paths that loop", 18, np.isinf(safe_paths).sum(), 11)
    curves = {"SARSA": np.maximum(sarsa, -120), "Q-learning": np.maximum(q_learning, -120)}
    yield Plot("The cliff walk", "episode", "mean return of 100 runs", by_count(curves))
