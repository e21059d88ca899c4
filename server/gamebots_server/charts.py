"""Sums up a bot's steps as points for TensorBoard."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from gamebots.arrays import Doubles, Floats
from gamebots.compiled import kernel
from gamebots.game import GOING
from gamebots.spaces import Spaces
from gamebots.steps import ENDING, FOLLOWS, HEAD, LIFE, REWARD, Steps
from gamebots_server.tensorboard import Logs

NEAR_BOUND = 0.025  # of an action's range, since squashed actions never quite reach a bound
RECENT_LIVES = 20
_FEWEST_STEPS = 200  # for a point; in a long run, a hundredth of all so far
_LONGEST_SECONDS = 10.0  # a slow game gets a point this often, however few its steps
_REWARDS, _RETURNS, _LIVES, _AT_BOUNDS = range(4)  # the sums; the last has one for each continuous action


class Charts:
    def __init__(self, folder: Path, spaces: Spaces) -> None:
        self._logs, self._spaces = Logs(folder), spaces
        low, high = np.array([spaces.low, spaces.high], np.float64)
        self._inner = np.array([low + NEAR_BOUND * (high - low), high - NEAR_BOUND * (high - low)])
        self._running = np.zeros(2**17)  # each life's return so far; untouched pages cost nothing
        self._finished = np.zeros(RECENT_LIVES)
        self._sums = np.zeros(_AT_BOUNDS + spaces.continuous)
        self._parts: Counter[str] = Counter()
        self._steps = self._total = 0  # since the last point; the bot's
        self._pointed_at = time.time()
        self._unwritten: list[tuple[dict[str, float | None], int, float]] = []

    def note(self, steps: Steps, total: int, parts: Iterable[Mapping[str, float]]) -> list[float]:
        """Gives the returns of the latest lives that these steps ended. `total` counts them too."""
        ended = _add_up(
            steps.records, HEAD + self._spaces.size, self._inner, self._running, self._finished, self._sums
        )
        for sums in parts:
            self._parts.update(sums)
        self._steps, self._total = self._steps + len(steps), total
        if self._steps >= _FEWEST_STEPS and 100 * self._steps >= total:
            self._make_point()
        return np.roll(self._finished, -ended)[-min(ended, RECENT_LIVES) :].tolist() if ended else []

    def write(self) -> None:
        if self._steps and time.time() - self._pointed_at >= _LONGEST_SECONDS:
            self._make_point()
        for point in self._unwritten:
            self._logs.add(*point)
        self._unwritten.clear()

    def _make_point(self) -> None:
        sums, names = self._sums.tolist(), self._spaces.action_names
        totals = {"reward/per_step": sums[_REWARDS]} | {
            f"parts/{name}": it for name, it in self._parts.items()
        }
        for i, count in enumerate(sums[_AT_BOUNDS:]):
            totals[f"at_bounds/{i} {names[i]}" if names else f"at_bounds/{i}"] = count
        scalars: dict[str, float | None] = {tag: total / self._steps for tag, total in totals.items()}
        scalars["reward/return"] = sums[_RETURNS] / sums[_LIVES] if sums[_LIVES] else None
        self._pointed_at = time.time()
        self._unwritten.append((scalars, self._total, self._pointed_at))
        self._sums[:], self._parts, self._steps = 0, Counter(), 0


@kernel
def _add_up(
    records: Floats, action_at: int, inner: Doubles, running: Doubles, finished: Doubles, sums: Doubles
) -> int:
    """Returns how many lives ended. Their returns go round the ring `finished`, from its start."""
    count = 0
    for step in records:
        life = int(step[LIFE]) % len(running)
        running[life] = step[REWARD] + (running[life] if step[FOLLOWS] else 0.0)
        sums[_REWARDS] += step[REWARD]
        for i in range(inner.shape[1]):
            sums[_AT_BOUNDS + i] += not inner[0, i] < step[action_at + i] < inner[1, i]
        if step[ENDING] != GOING:
            finished[count % len(finished)] = running[life]
            sums[_RETURNS] += running[life]
            count += 1
    sums[_LIVES] += count
    return count
