"""Tabular control from sampled returns: Monte-Carlo, and n-step SARSA."""

from collections import defaultdict
from typing import Annotated

import numpy as np
from msgspec import Meta

from gamebots.classic.prediction import discounted_returns
from gamebots.learner import Settings
from gamebots.learners.classic.bandits import Averager
from gamebots.learners.classic.moves import AFTER, NO_ACTION, Moves
from gamebots.learners.classic.settings import (
    Averaging,
    Binning,
    Discounting,
    Exploring,
    Hoping,
    Levels,
    combine,
)
from gamebots.learners.classic.td import TABLE_DECAYS

_GROUPS = Discounting, Averaging, Exploring, Hoping, Binning, Levels
_LONGEST_EPISODE = 1000  # a life that goes on is cut here, as by a time limit

Visit = tuple[int, int, float, float]  # cell, action, reward, discount


class _Windowed(Averager):
    """Keeps each life's visits until their returns are known."""

    on_policy = True

    def begin(self) -> None:
        self._windows: defaultdict[int, list[Visit]] = defaultdict(list)

    def ripe(self, window: list[Visit], last: bool) -> int:
        """How many of the oldest visits are to be updated now."""
        raise NotImplementedError

    def counted(self, visits: list[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
        return visits

    def update(self, moves: Moves) -> None:
        q, due = self.weights, []
        for t, ((cell, next_cell), facts) in enumerate(
            zip(self.cells(moves).tolist(), moves.facts.tolist(), strict=True)
        ):
            life, action, next_action, reward, discount, _, last, _ = facts
            window = self._windows[life]
            window.append((cell, action, reward, discount))
            if count := self.ripe(window, last):
                tail = 0.0
                if discount:
                    taken = moves.allowed[t, AFTER] != 0 if next_action == NO_ACTION else [next_action]
                    tail = float(q[next_cell][taken].max())
                *_, rewards, discounts = zip(*window, strict=True)
                returns = discounted_returns(rewards, discounts, tail)
                due += self.counted([(*window[k][:2], returns[k]) for k in range(count)])
                del window[:count]
        if due:
            self.approach(*np.array(due).T)


class _Visits(Settings, frozen=True):
    first_visit: Annotated[
        bool, Meta(description="Count only an episode's first visit to each cell and action.")
    ] = True


class MonteCarlo(_Windowed):
    summary = "Averages whole returns in a table: for short episodes, or states that hide something"
    settings_type = combine(*_GROUPS, _Visits)

    def ripe(self, window: list[Visit], last: bool) -> int:
        return len(window) if last or len(window) >= _LONGEST_EPISODE else 0

    def counted(self, visits: list[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
        if not self.settings.first_visit:
            return visits
        return list({visit[:2]: visit for visit in reversed(visits)}.values())


class _Reach(Settings, frozen=True):
    n: Annotated[int, Meta(ge=1, le=1000, description="The rewards that are summed before an estimate.")] = 8


class NStepSarsa(_Windowed):
    summary = "SARSA in a table that looks n rewards ahead: between SARSA and Monte-Carlo"
    settings_type = combine(*_GROUPS, _Reach, step_size=0.2, **TABLE_DECAYS)

    def ripe(self, window: list[Visit], last: bool) -> int:
        return len(window) if last else int(len(window) >= self.settings.n)
