"""Mountain car, by tiles, kernels, growing units, planning, and from demonstrations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from gamebots.arrays import Array, Doubles
from gamebots.botfile import StoredBot
from gamebots.classic.planning import END, sampled_model, value_iteration
from gamebots.experiments.findings import Finding, above, below, between, by_count, near
from gamebots.experiments.tasks import Run
from gamebots.features import Features
from gamebots.game import GOING, TERMINATED
from gamebots.headless import Seats, episode_scores
from gamebots.learner import Policy, Settings, Turn
from gamebots.learners.classic import discretiser
from gamebots.learners.classic.local_fit import local_estimate
from gamebots.learners.least_squares.knownness import knownness as tree_knownness
from gamebots.plots import Plot
from gamebots.registry import find_game

_GREEDY: dict[str, Any] = {"epsilon": 0, "decay_floor": 1}  # and nothing decays


def _cars(matches: int = 1) -> Any:
    """Three levels of its throttle are the classic three actions. A life is cut after 999 steps."""
    info = find_game("mountaincar")
    return info.make(matches, info.options())


def _steps(learner: str, episodes: int, runs: int, **settings: Any) -> tuple[Doubles, float]:
    """The steps of each episode, and the number of features at the end, as means over the runs."""
    played = [Run(_cars(), learner, seed, **_GREEDY | settings) for seed in range(runs)]
    steps = -np.mean([run.episodes(episodes)[0] for run in played], axis=0)
    return steps, float(np.mean([run.learner.features.size - 1 for run in played]))


def _greedy_steps(policy: Policy) -> float:
    return -episode_scores(_cars(100), policy, range(100)).mean()


def _plot(title: str, curves: dict[str, Doubles]) -> Plot:
    return Plot(f"Mountain car: {title}", "episode", "steps", by_count(curves), log_y=True)


class _Pusher(Policy):
    """Pushes the way that the car moves, but while it explores, half of its throttles are random."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__(_cars().spaces, Settings(), {})
        self._rng = np.random.default_rng(seed)

    def act(self, turn: Turn, explore: bool) -> None:
        turn.actions[:, 0] = np.where(turn.obs[:, 1] < 0, -1, 1)
        if explore:
            straying = self._rng.random(len(turn.obs)) < 0.5
            turn.actions[straying, 0] = self._rng.uniform(-1, 1, straying.sum())


def tiles() -> Iterator[Finding]:
    yield near("pushing the way it moves: steps", 119, _greedy_steps(_Pusher()), 2)
    steps, _ = _steps("linear-sarsa", 500, 2, discount=1, step_size=0.5, trace_decay=0.9)
    yield near("SARSA(0.9) on 8 tilings: steps over episodes 401-500", 106, steps[400:].mean(), 6)
    yield _plot("tiles", {"SARSA(0.9)": steps})


def adaptive_tiles() -> Iterator[Finding]:
    kinds: dict[str, dict[str, Any]] = {"adaptive": {}, "broad": {"adaptive": False}, "narrow": {"radius": 0}}
    curves = {}
    for name, settings in kinds.items():
        runs = (
            Run(_cars(8), "adaptive-tiles", seed, **_GREEDY, step_size=0.2, **settings) for seed in range(2)
        )
        curves[name] = -np.mean([run.episodes(60) for run in runs], axis=(0, 1))
    adaptive, broad, narrow = curves.values()
    yield below(
        "first 80 episodes: steps if adaptive, under narrow's", narrow[:10].mean(), adaptive[:10].mean()
    )
    yield below(
        "last 160 episodes: steps if adaptive, under broad's", broad[40:].mean(), adaptive[40:].mean()
    )
    yield _plot("adaptive breadth, 8 cars at once", curves)


def kernel_sarsa() -> Iterator[Finding]:
    steps, entries = _steps("kernel-sarsa", 100, 2, discount=1, width=0.1, novelty=0.1, step_size=0.1)
    yield between("steps over episodes 81-100", 107, 147, steps[80:].mean(), 5)
    yield near("entries in the dictionary", 250, entries, 40)
    yield _plot("kernel SARSA(0.9)", {"kernel SARSA": steps})


def rgd() -> Iterator[Finding]:
    curves, settings = {}, {"discount": 0.99, "width": 0.1, "coverage": 0.5, "step_size": 0.1}
    for unit_step in (1e-6, 0):
        steps, units = _steps("rgd", 200, 2, unit_step=unit_step, **settings)
        yield between(
            f"unit step {unit_step:g}: steps over episodes 151-200", 122, 143, steps[150:].mean(), 10
        )
        yield between(f"unit step {unit_step:g}: units", 45, 50, units, 5)
        curves[f"unit step {unit_step:g}"] = steps
    curves["unit step 1e-05"], units = _steps("rgd", 200, 1, unit_step=1e-5, **settings)
    yield between("unit step 1e-05: units", 150, 290, units, 30)
    yield above("unit step 1e-05 fails: steps", 200, curves["unit step 1e-05"][150:].mean())
    yield _plot("restricted gradient descent", curves)


def _planned_steps(bins: int) -> float:
    # The grid ends at the flag, as no state lies beyond it.
    spaces = replace(_cars().spaces, observation_high=(0.5, 0.07))
    marks = (np.arange(5 * bins) + 0.5) / (5 * bins)
    # Indexed by velocity, position, action, and 5 by 5 points in the cell.
    velocities, positions, throttles = np.broadcast_arrays(
        marks.reshape(bins, 1, 1, 5, 1), marks.reshape(1, bins, 1, 1, 5), np.reshape([-1, 0, 1], (3, 1, 1))
    )
    low, high = np.array([spaces.observation_low, spaces.observation_high], float)
    states = low + (high - low) * np.stack([positions, velocities], -1).reshape(bins, -1, 2)
    game, table = _cars(states.shape[1]), StoredBot.blank(spaces, "q-learning", {"bins": bins}, 0).policy
    following = np.zeros(states.shape[:2], np.int64)
    for row in range(bins):
        game.states[:], game.frame.ending[:] = states[row], GOING
        game.step(throttles[row].ravel())
        cells = discretiser.describe(Features.within(table.tensors), game.frame.obs, bins**2)[0][:, 0]
        following[row] = np.where(game.frame.ending == TERMINATED, END, cells)
    following = following.reshape(bins**2, 3, 25)
    model = sampled_model(following, np.full(following.shape, -1))
    table.tensors["weights"][:] = model.action_values(value_iteration(model, 0.99, 1e-4)[0], 0.99)
    return _greedy_steps(table)


def grid_planning() -> Iterator[Finding]:
    for bins, expected, within in ((10, 683, 100), (30, 112, 8), (100, 98, 3)):
        yield near(f"a grid of {bins} by {bins}: steps", expected, _planned_steps(bins), within)


def knownness() -> Iterator[Finding]:
    rng = np.random.default_rng(0)
    # Five points alone in one quarter of the square, and the rest in the other three.
    corners = np.repeat([[0, 0], [0, 0.5], [0.5, 0], [0.5, 0.5]], [5, 25, 25, 25], axis=0)
    yield near(
        "5 of 80 points in a cell of side 0.5",
        0.25,
        tree_knownness(corners + rng.random((80, 2)) / 2)[0],
        1e-9,
    )
    firsts = []
    for seed in range(3):
        game = _cars()
        game.limit = 300
        run = Run(
            game, "planner", seed, bins=30, knownness="tree", known_after=10, discount=0.99, plan_every=10,
            sweeps=4, epsilon=0,
        )  # fmt: skip
        firsts.append(next((count for count in range(1, 101) if run.episodes(count).max() > -300), np.inf))
    yield between("the episode that first reaches the goal, median of 3 runs", 36, 95, np.median(firsts))


class _GoalOnly:
    """The same cars, paid only at the flag."""

    def __init__(self, matches: int) -> None:
        self._cars = _cars(matches)
        self.spaces, self.frame, self.reset = self._cars.spaces, self._cars.frame, self._cars.reset

    def step(self, actions: Array) -> None:
        self._cars.step(actions)
        self.frame.reward[:] = self.frame.ending == TERMINATED


def _hedger_steps(seed: int, shown: int, total: int) -> float:
    """Its greedy steps to the flag after `total` steps, of which a clumsy script drove the first `shown`."""
    run, game = Run(_GoalOnly(1), "hedger", seed, epsilon=0.1), _GoalOnly(1)
    game.reset([seed])
    teacher = _Pusher(seed)
    seats = Seats(teacher, 1, seed)
    while seats.lives.pending < shown or (shown and game.frame.ending[0] != GOING):
        game.step(seats.answer(teacher, game.frame, learn=True))
    run.learner.add(seats.lives.take_steps())
    run.training.advance(total - shown)
    return _greedy_steps(run.learner.policy)


def hedger() -> Iterator[Finding]:
    points = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    values = 1 + points @ [2, -1]
    inside, edge, outside = (
        local_estimate(points, values, np.array(at), 4) for at in ((0.5, 0.5), (1.3, 0), (1.5, 0))
    )
    yield near("a plane, at (0.5, 0.5) and (1.3, 0)", (1.5, 3.6), (inside or np.nan, edge or np.nan), 0.005)
    yield near("estimates made at (1.5, 0), outside the hull", 0, outside is not None, 0)
    taught, alone = (np.mean([_hedger_steps(seed, shown, 8000) for seed in range(2)]) for shown in (4000, 0))
    yield below("paid only at the flag: steps after demonstrations, under those without", alone, taught)
