"""SMC-learning: one state with a known best action, and the boat that must cross a river."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gamebots.arrays import Array, Doubles, Floats
from gamebots.compiled import kernel
from gamebots.experiments.findings import Finding, above, near
from gamebots.experiments.tasks import Run, Task, numbered
from gamebots.plots import Plot

_BEST_ACTION = 0.45


class _Aim(Task):
    def start(self) -> Array:
        return self.rows.copy()

    def move(self, states: Array, actions: Floats) -> tuple[Array, Array, bool]:
        return states, 1 - np.abs(actions[:, 0] - _BEST_ACTION), True


def _median_error(runs: int = 1000, **settings: Any) -> float:
    game = _Aim(numbered(runs, low=(-1.0,), high=(1.0,)), runs)
    run = Run(
        game, "smc", bins=runs, particles=10, step_size=0.5, resample_below=0.95, decay_floor=1, **settings
    )
    run.training.advance(2000 * runs)
    means = (run.learner.tensors["odds"] * run.learner.tensors["particles"][:, :, 0]).sum(1)
    return float(np.median(np.abs(means - _BEST_ACTION)))


def particles() -> Iterator[Finding]:
    yield near("error of the mean action", 0.015, _median_error(initial_value=1, temperature=0.5), 0.015)
    yield near("too cold, they collapse early", 0.38, _median_error(initial_value=0, temperature=0.05), 0.12)


_WIDTH, _QUAY, _CELLS = 200.0, 110.0, 10
_X, _Y, _SPEED, _TURN, _HEADING = range(5)


@kernel
def _sail(boats: Doubles, courses: Floats) -> None:
    """Hold each course until the boat is in another cell, or across."""
    side = _WIDTH / _CELLS
    for row in range(len(boats)):
        boat = boats[row]
        column, line = boat[_X] // side, boat[_Y] // side
        for _ in range(100):
            boat[_SPEED] += 0.1 * (1.75 - boat[_SPEED])
            rudder = min(max(0.9 * (courses[row, 0] - boat[_HEADING]), -45.0), 45.0)
            boat[_TURN] += (rudder - boat[_TURN]) * boat[_SPEED] / 2.5
            boat[_HEADING] += 0.1 * boat[_TURN]
            angle = np.radians(boat[_HEADING])
            boat[_X] = x = min(max(boat[_X] + boat[_SPEED] * np.cos(angle), 0.0), _WIDTH)
            drift = boat[_SPEED] * np.sin(angle) + 1.25 * (x / 50 - (x / 100) ** 2)
            boat[_Y] = min(max(boat[_Y] - drift, 0.0), _WIDTH)
            if x // side != column or boat[_Y] // side != line:
                break


class _River(Task):
    """Each fleet has cells of its own, so one table holds separate runs."""

    def __init__(self) -> None:
        super().__init__(numbered(_RUNS * _CELLS**2, low=(-90.0,), high=(90.0,)), _RUNS * _FLEET, limit=100)

    def start(self) -> Array:
        return np.tile([0.0, _START_Y, 0, 0, 0], (len(self.rows), 1))

    def move(self, states: Array, actions: Floats) -> tuple[Array, Array, Array]:
        _sail(states, actions)
        across = states[:, _X] >= _WIDTH
        return states, across * np.interp(np.abs(states[:, _Y] - _QUAY), (0.1, 10), (10, -10)), across

    def observe(self, states: Array) -> Array:
        places = np.minimum(states[:, :2] * (_CELLS / _WIDTH), _CELLS - 1).astype(int)
        return self.rows // _FLEET * _CELLS**2 + places @ [1, _CELLS]


_START_Y, _RUNS, _FLEET, _EPISODES = 160.0, 3, 25, 60_000
_SLOWED_AFTER = 1000  # episodes: about 100 visits to each action on a boat's way
_STEPS_PER_EPISODE = 16  # about; schedules count steps, and the published ones are taken to count episodes


def _crossings(learner: str, temperature: float, cooled_after: float, **settings: Any) -> Doubles:
    """The mean reward of each thousand episodes."""
    per_episode = _RUNS * _STEPS_PER_EPISODE
    run = Run(
        _River(), learner, bins=_RUNS * _CELLS**2, discount=0.99, step_size=0.5, decay_floor=0,
        step_half_life=_SLOWED_AFTER * per_episode, temperature=temperature,
        exploration_half_life=cooled_after * per_episode, **settings,
    )  # fmt: skip
    return run.episodes(_EPISODES // _FLEET).mean(0).reshape(60, -1).mean(1)


def boat() -> Iterator[Finding]:
    curves = {
        f"{count} particles": _crossings("smc", 25, 2000, particles=count, resample_below=0.95)
        for count in (5, 10)
    }
    for count in (5, 10, 40):
        curves[f"SARSA, {count} actions"] = _crossings("sarsa", 3, 10_000, levels=count, epsilon=0)
    final = {name: curve[-5:].mean() for name, curve in curves.items()}
    claims = [
        above(
            f"final reward of 5 particles, over SARSA's with {count}",
            final[f"SARSA, {count} actions"],
            final["5 particles"],
        )
        for count in (5, 10)
    ]
    early = curves["10 particles"][9]
    claims.append(
        above(
            "10 particles at a sixth of the episodes, over SARSA's final with 40",
            final["SARSA, 40 actions"],
            early,
        )
    )
    yield from (claim._replace(published=True, required=False) for claim in claims)
    episodes = range(1000, _EPISODES + 1, 1000)
    yield Plot("The boat", "episode", "reward", {name: (episodes, curve) for name, curve in curves.items()})
