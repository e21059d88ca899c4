"""The one way from a game's spaces to finite ones: a grid of cells, and a list of actions."""

import math
from typing import Any, NamedTuple

import numpy as np

from gamebots.arrays import Array, Bytes, Doubles, Floats, Ints
from gamebots.compiled import kernel
from gamebots.features import Features, FeatureSettings, encode_sparse, fit_features, scaled
from gamebots.features.encoding import COUNT, DEGREE, SHAPE
from gamebots.spaces import Spaces

CELLS = -1  # a shape of `Features`: its table is a stride for each input, and its degree the bins
MOST_ACTIONS = 1024
MOST_ENTRIES = 2**22  # of one table, which is sent to the server whole with each new policy
_HASHED_ROWS = 65_521  # a prime


def input_scale(spaces: Spaces, sample: Array | None) -> Floats:
    """`Features.scale`: from an input's bounds if it has them, or else from the sample."""
    cheapest = FeatureSettings(features="polynomial", degree=1, feature_count=2)
    return fit_features(spaces, cheapest, np.random.default_rng(0), sample).scale


def default_bins(spaces: Spaces, cells: int = 2500, most: int = 20) -> int:
    """An even number, so that the middle of an input's range, where its sign often turns, is a border."""
    return min(max(2 * int((cells ** (1 / spaces.size) + 1e-9) / 2), 2), most if spaces.size > 1 else 64)


def cell_count(spaces: Spaces, bins: int, entries_per_cell: int) -> int:
    """A grid too large for a table is hashed into one, which serves while few of its cells are visited."""
    room = MOST_ENTRIES // entries_per_cell
    if spaces.size * math.log(bins) <= math.log(min(room, 2**20)) + 1e-9:
        return bins**spaces.size
    return min(_HASHED_ROWS, room // 4 | 1)


def grid(spaces: Spaces, bins: int, entries_per_cell: int, sample: Array | None) -> Features:
    rows = cell_count(spaces, bins, entries_per_cell)
    strides = np.random.default_rng(0).integers(1, max(rows, 2), spaces.size)
    if rows == bins**spaces.size:
        strides = bins ** np.arange(spaces.size)
    form = np.array([CELLS, rows, bins], np.int64)
    return Features(form, input_scale(spaces, sample), strides.astype(np.float32).reshape(-1, 1))


def describe(features: Features, obs: Floats, rows: int) -> tuple[Ints, Floats]:
    """The active features of each observation, as indices below `rows` and values. A cell has one."""
    shape = (*obs.shape[:-1], features.active)
    indices, values = np.empty(shape, np.int64), np.zeros(shape, np.float32)
    flat = -1, shape[-1]
    _describe(*features, obs.reshape(-1, obs.shape[-1]), rows, indices.reshape(flat), values.reshape(flat))
    return indices, values


@kernel
def _describe(
    form: Ints, scale: Floats, table: Floats, obs: Floats, rows: int, indices: Ints, values: Floats
) -> None:
    features = Features(form, scale, table)
    for row in range(len(obs)):
        if form[SHAPE] == CELLS:
            cell, bins = 0, form[DEGREE]
            for i in range(obs.shape[1]):
                place = int((0.5 + 0.5 * scaled(features, obs[row], i)) * bins)
                cell += min(max(place, 0), bins - 1) * int(table[i, 0])
            indices[row, 0], values[row, 0] = cell % form[COUNT], 1
        else:
            encode_sparse(features, obs[row], indices[row], values[row])
        for j in range(indices.shape[1]):
            indices[row, j] = min(max(indices[row, j], 0), rows - 1)


def unit_actions(spaces: Spaces, actions: Floats) -> Doubles:
    """The same actions, with their continuous values in [-1, 1]."""
    (low, high), unit = spaces.bounds.astype(float), actions.astype(float)
    unit[..., : len(low)] = 2 * (unit[..., : len(low)] - low) / (high - low) - 1
    return unit


def in_game_units(spaces: Spaces, unit: Array) -> Array:
    """For continuous values alone, from [-1, 1]."""
    (low, high), shares = spaces.bounds, 0.5 + 0.5 * unit
    return np.minimum(np.maximum((1 - shares) * low + shares * high, low), high)


def action_count(spaces: Spaces, levels: int) -> int:
    return levels**spaces.continuous * math.prod(spaces.choices)


def within_room(spaces: Spaces, settings: Any) -> FeatureSettings:
    """Unless told otherwise, a game with many actions gets fewer tiles."""
    chosen = {name: getattr(settings, name) for name in FeatureSettings.__struct_fields__}
    if settings.features == "tiles" and settings.feature_count is None:
        chosen["feature_count"] = min(2**16, 2**20 // action_count(spaces, settings.levels))
    return FeatureSettings(**chosen)


class FiniteActions(NamedTuple):
    """Every combination of the continuous values' levels and the choices' options."""

    table: Floats  # an action in each row, in the game's units
    needs: Ints  # per action and choice, the entry of a mask that must allow it
    axes: Doubles  # per entry of an action, rows: its lowest value, the gap between values, their number

    @classmethod
    def of(cls, spaces: Spaces, levels: int) -> FiniteActions:
        low, high = spaces.bounds.astype(float)
        counts = [levels] * spaces.continuous + list(spaces.choices)
        lowest = [*low, *[0] * len(spaces.choices)]
        gaps = [*(high - low) / max(levels - 1, 1), *[1] * len(spaces.choices)]
        places = np.arange(math.prod(counts))[:, None] * counts // np.cumprod(counts[::-1])[::-1] % counts
        firsts = np.cumsum(spaces.choice_sizes) - spaces.choice_sizes
        return cls(
            np.ascontiguousarray(lowest + places * gaps, np.float32),
            np.ascontiguousarray(places[:, spaces.continuous :] + firsts, np.int64),
            np.array([lowest, gaps, counts], np.float64),
        )


@kernel
def nearest_action(axes: Doubles, action: Floats) -> int:
    index = 0
    for i in range(len(action)):
        place, count = int((action[i] - axes[0, i]) / axes[1, i] + 0.5), int(axes[2, i])
        index = index * count + min(max(place, 0), count - 1)
    return index


@kernel
def allow(needs: Ints, mask: Bytes | Floats, allowed: Bytes) -> None:
    """Turn a mask of options into one of finite actions."""
    for action in range(len(needs)):
        allowed[action] = 1
        for choice in range(needs.shape[1]):
            if not mask[needs[action, choice]]:
                allowed[action] = 0
