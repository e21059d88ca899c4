"""Planning on a learned model: count where each cell and action led, and run value iteration on that."""

from collections import deque
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Doubles, Floats, Ints, Tensors
from gamebots.classic.planning import END, Model
from gamebots.compiled import kernel
from gamebots.features import Features
from gamebots.learner import Settings
from gamebots.learners.classic.base import TableLearner
from gamebots.learners.classic.moves import AFTER, BEFORE, Moves
from gamebots.learners.classic.settings import Binning, Discounting, Levels, Straying, combine
from gamebots.learners.classic.units import scaled_points
from gamebots.learners.least_squares.knownness import knownness
from gamebots.spaces import Spaces

_OUTCOMES = 8  # kept for each cell and action; a new one displaces the rarest
_TREE_POINTS = 20_000  # for each action


class _Planning(Settings, frozen=True):
    plan_every: Annotated[int, Meta(ge=1, le=10**6, description="The steps between plans.")] = 64
    sweeps: Annotated[int, Meta(ge=1, le=10_000, description="Of value iteration, in each plan.")] = 8
    known_after: Annotated[
        int,
        Meta(ge=1, le=10**6, description="The tries after which an action is no longer hoped to be best."),
    ] = 5
    knownness: Annotated[
        Literal["counts", "tree"],
        Meta(description="Whether tries count in the cell, or in a tree that gets finer with the data"),
    ] = "counts"


@kernel
def _tally(
    facts: Array,
    cells: Ints,
    outcomes: Ints,
    tallies: Doubles,
    discounts: Floats,
    visits: Doubles,
    pay: Doubles,
) -> None:
    for t in range(len(facts)):
        pair = cells[t, BEFORE], facts[t]["action"]
        outcome = cells[t, AFTER] if facts[t]["discount"] else END
        seen, counts, slot = outcomes[pair], tallies[pair], 0
        for k in range(len(seen)):
            if seen[slot] != outcome and (seen[k] == outcome or counts[k] < counts[slot]):
                slot = k
        counts[slot] = 1 + (counts[slot] if seen[slot] == outcome else 0)
        seen[slot] = outcome
        discounts[pair][slot] += (facts[t]["discount"] - discounts[pair][slot]) / counts[slot]
        visits[pair] += 1
        pay[pair] += (facts[t]["reward"] - pay[pair]) / visits[pair]


class Planner(TableLearner):
    summary = "Learns a model on a grid and plans in it, seeking out what it does not know: frugal with steps"
    settings_type = combine(Discounting, Straying, _Planning, Binning, Levels, epsilon=0.02)
    entries = _OUTCOMES

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        weights = super().make_tables(spaces, settings, features)[0]["weights"]
        return {"weights": weights, "guide": weights.copy()}, {
            "outcomes": np.zeros((*weights.shape, _OUTCOMES), np.int64),
            "tallies": np.zeros((*weights.shape, _OUTCOMES)),
            "discounts": np.zeros((*weights.shape, _OUTCOMES), np.float32),  # means, for the time taken
            "visits": np.zeros(weights.shape),
            "pay": np.zeros(weights.shape),
            "offered": np.zeros(weights.shape, np.uint8),
        }

    def begin(self) -> None:
        np.clip(self.state["outcomes"], END, len(self.weights) - 1, out=self.state["outcomes"])
        self._unplanned = 0
        self._tried: deque[Doubles] = deque()  # rows of cell, action and place, for the tree

    def update(self, moves: Moves) -> None:
        state, cells = self.state, self.cells(moves)
        tables = (state[name] for name in ("outcomes", "tallies", "discounts", "visits", "pay"))
        _tally(moves.facts, cells, *tables)
        np.maximum.at(state["offered"], cells[:, BEFORE], moves.allowed[:, BEFORE])
        if self.settings.knownness == "tree":
            places = 0.5 + 0.5 * scaled_points(self.features, moves.obs[:, BEFORE])
            self._tried.append(np.column_stack([cells[:, BEFORE], moves.facts["action"], places]))
        self._unplanned += len(cells)
        if self._unplanned >= self.settings.plan_every:
            self._unplanned = 0
            self._plan()

    def _plan(self) -> None:
        state = self.state
        cells = np.flatnonzero(state["visits"].any(1))
        tallies, pay, tried = state["tallies"][cells], state["pay"][cells], state["visits"][cells] > 0
        odds = tallies / np.maximum(tallies.sum(2, keepdims=True), 1)
        model = Model(odds, state["outcomes"][cells], pay[:, :, None])
        horizon = 1 / max(1 - max(self.discount, state["discounts"][cells].max()), 1e-3)
        # To explore, the unknown is worth the most that anything could be; to play well, the least.
        best, worst = horizon * max(pay.max(), 0), horizon * min(pay.min(), 0)
        self._iterate(
            self.tensors["guide"], model, cells, self._knownness()[cells], best if best > worst else 1
        )
        self._iterate(self.weights, model, cells, tried, worst)

    def _iterate(self, table: Floats, model: Model, cells: Ints, known: Array, unknown: float) -> None:
        """Q = known (r + discount V') + (1 - known) unknown, going on from the last plan."""
        q, values = table[cells].astype(float), np.full(len(table), float(unknown))
        discounts = self.state["discounts"][cells].astype(float)
        barred = np.where(self.state["offered"][cells], 0, -np.inf)
        for _ in range(self.settings.sweeps):
            values[cells] = np.asfortranarray(q + barred).max(1)
            q = unknown + known * (model.action_values(values, discounts) - unknown)
        table[:] = unknown
        table[cells] = q

    def _knownness(self) -> Doubles:
        known = np.minimum(self.state["visits"] / self.settings.known_after, 1)
        if self._tried:
            tried = np.concatenate(self._tried)[-_TREE_POINTS * known.shape[1] :]
            self._tried = deque([tried])
            for action in np.unique(tried[:, 1]).astype(int):
                rows = tried[tried[:, 1] == action]
                # Each cell keeps its latest sample's.
                known[rows[:, 0].astype(int), action] = knownness(rows[:, 2:], self.settings.known_after)
        return known
