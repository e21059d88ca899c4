"""Gaussian units that are added as a bot meets new states. They are `Features` with room to spare.

Column 0 of the table is the constant feature, which these learners leave alone.
"""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Doubles, Floats
from gamebots.features import Features
from gamebots.features.encoding import BUMPS, REACH
from gamebots.learner import Settings
from gamebots.learners.classic.base import ClassicLearner
from gamebots.learners.classic.discretiser import input_scale
from gamebots.spaces import Spaces


class Growing(Settings, frozen=True):
    width: Annotated[
        Annotated[float, Meta(ge=0.001, le=100)] | None,
        Meta(description="Of a new unit, as a share of each input's range. Unset: wider with more inputs."),
    ] = None
    units: Annotated[int, Meta(ge=1, le=4000, description="The most units that may be added.")] = 500


def unit_width(spaces: Spaces, settings: Any) -> float:
    """In scaled inputs, whose range is 2."""
    return 2 * (settings.width or 0.1 * max(spaces.size / 2, 1) ** 0.5)


def scaled_points(features: Features, obs: Floats) -> Doubles:
    return np.clip((obs - features.scale[0].astype(float)) * features.scale[1], -REACH, REACH)


class GrowingLearner(ClassicLearner):
    on_policy = True

    @classmethod
    def make_features(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None
    ) -> Features:
        table = np.zeros((spaces.size + 1, 1 + settings.units), np.float32)
        return Features(np.array([BUMPS, 1, 0], np.int64), input_scale(spaces, sample), table)
