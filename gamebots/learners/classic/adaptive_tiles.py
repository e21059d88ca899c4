"""Tiles of adaptive breadth, after Sherstov and Stone (2005).

Tile coding is a fine table whose updates spread to nearby cells. Here the spread shrinks wherever the errors
have settled, since a broad update helps early and hurts late.
"""

import itertools
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Tensors
from gamebots.features import Features
from gamebots.learner import Settings
from gamebots.learners.classic import discretiser
from gamebots.learners.classic.discretiser import MOST_ENTRIES, action_count
from gamebots.learners.classic.moves import BEFORE, Moves
from gamebots.learners.classic.settings import Binning, Tracing, combine
from gamebots.learners.classic.td import FEATURE_DECAYS, TD_GROUPS, TemporalDifference
from gamebots.spaces import Spaces

_MOST_INPUTS, _MOST_NEIGHBOURS = 6, 20_000
_TRUST, _DOUBT = 0.02, 0.1  # how fast reliability rises and falls
_LARGE = 3.0  # an error is large above this many times the usual one


class _Breadth(Settings, frozen=True):
    radius: Annotated[
        Annotated[float, Meta(ge=0, le=64)] | None,
        Meta(description="How many cells an update spreads over, at most. Unset: a sixth of the bins."),
    ] = None
    adaptive: Annotated[bool, Meta(description="False holds the spread at the radius.")] = True


def _sizes(spaces: Spaces, settings: Any) -> tuple[int, float]:
    bins = settings.bins or discretiser.default_bins(spaces, 2**16, 64)
    return bins, bins / 6 if settings.radius is None else settings.radius


class AdaptiveTiles(TemporalDifference):
    summary = "SARSA(lambda) whose updates spread widely at first and narrowly later: for up to 6 inputs"
    settings_type = combine(*TD_GROUPS, Tracing, Binning, _Breadth, step_size=0.1, **FEATURE_DECAYS)
    on_policy = True

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        if spaces.size > _MOST_INPUTS:
            return f"its fine grid serves at most {_MOST_INPUTS} inputs, and the game has {spaces.size}"
        bins, radius = _sizes(spaces, settings)
        if bins**spaces.size * action_count(spaces, settings.levels) > MOST_ENTRIES // 4:
            return f"{bins} bins for each input and {settings.levels} levels make too large a table"
        if (2 * int(radius) + 1) ** spaces.size > _MOST_NEIGHBOURS:
            return f"a radius of {radius:g} would spread each update over too many cells"
        return super().refusal(spaces, settings)

    @classmethod
    def make_features(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None
    ) -> Features:
        return discretiser.grid(spaces, _sizes(spaces, settings)[0], 1, sample)

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        tensors, _ = super().make_tables(spaces, settings, features)
        return tensors, {"reliability": np.zeros(features.size), "usual_error": np.zeros(1)}

    def begin(self) -> None:
        self._bins, self._radius = _sizes(self.spaces, self.settings)
        reach = range(-int(self._radius), int(self._radius) + 1)
        offsets = np.array(list(itertools.product(reach, repeat=self.spaces.size)))
        distances = np.linalg.norm(offsets, axis=1)
        near = distances <= self._radius
        self._offsets, self._distances = offsets[near].T[:, None, :], distances[near]
        self._strides = self._bins ** np.arange(self.spaces.size)
        super().begin()

    def marks_per_move(self) -> int:
        return len(self._distances)

    def update(self, moves: Moves) -> None:
        read = self.describe(moves)
        cells, reliability = read[0][:, BEFORE, 0], self.state["reliability"]
        places = (cells // self._strides[:, None] % self._bins)[:, :, None] + self._offsets
        inside = ((places >= 0) & (places < self._bins)).all(0)
        neighbours = (places * self._strides[:, None, None]).sum(0) * inside
        radii = (1 - reliability[cells, None]) * self._radius
        spread = np.maximum(1 - self._distances / (1 + np.maximum(radii, 0)), 0) * inside
        errors = np.abs(self.back_up(moves, read, (neighbours[:, None], spread[:, None].astype(np.float32))))
        if self.settings.adaptive:
            usual = self.state["usual_error"]
            usual += (errors.mean() - usual) * len(errors) / min(self.clock + len(errors), 5000)
            large = errors > _LARGE * usual
            reliability[cells] += np.where(large, _DOUBT, _TRUST) * (~large - reliability[cells])
