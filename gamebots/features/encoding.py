"""Turns an observation into features. Three arrays and these loops are all that an export needs."""

import math
from typing import NamedTuple

import numpy as np

from gamebots.arrays import Array, Floats, Ints, Tensors
from gamebots.compiled import kernel

# What a column of the table holds, for each shape of feature. Feature 0 is 1, except among tiles.
MONOMIALS = 0  # an exponent per input
POWERS = 1  # weights and, last, an offset: the feature is their sum to the power `degree`
BUMPS = 2  # a centre and, last, 1 / (2 width^2)
WAVES = 3  # frequencies and, last, a phase
TILES = 4  # one tiling: an offset per input, then a stride per input (0 leaves the input out)

SHAPE, COUNT, DEGREE = range(3)  # the entries of `form`; tiles keep their number per input in DEGREE
REACH = 3.0  # scaled inputs are held to this, so that one wild observation cannot blow a polynomial up


class Features(NamedTuple):
    form: Ints
    scale: Floats  # rows centre and gain, which take the usual range of each input to [-1, 1]
    table: Floats

    @classmethod
    def within(cls, tensors: Tensors, prefix: str = "features") -> Features:
        return cls(tensors[f"{prefix}.form"], tensors[f"{prefix}.scale"], tensors[f"{prefix}.table"])

    def named(self, prefix: str) -> Tensors:
        return {f"{prefix}.form": self.form, f"{prefix}.scale": self.scale, f"{prefix}.table": self.table}

    @property
    def tensors(self) -> Tensors:
        return self.named("features")

    @property
    def size(self) -> int:
        """How many features there are."""
        return int(self.form[COUNT])

    @property
    def active(self) -> int:
        """How many of them `encode_sparse` gives: one per tiling, or all."""
        return self.table.shape[1]

    def of(self, observations: Array) -> Floats:
        """A row of features for each row of observations."""
        out = np.empty((len(observations), self.size), np.float32)
        _encode_rows(self, np.array(observations, np.float32, order="C"), out)
        return out


@kernel
def scaled(features: Features, obs: Floats, i: int) -> np.float32:
    """Input `i`, with its usual range taken to [-1, 1]."""
    value = (obs[i] - features.scale[0, i]) * features.scale[1, i]
    return min(max(value, np.float32(-REACH)), np.float32(REACH))


@kernel
def _tile(features: Features, obs: Floats, tiling: int) -> int:
    table, tiles, size = features.table, features.form[DEGREE], len(obs)
    index = tiling * (features.form[COUNT] // table.shape[1])
    for i in range(size):
        place = min(max(0.5 + 0.5 * scaled(features, obs, i), 0.0), 1.0) * tiles
        index += int(place + table[i, tiling]) * int(table[size + i, tiling])
    return index


@kernel
def tile_indices(features: Features, obs: Floats, indices: Ints) -> None:
    """For tiles only: the one active feature of each tiling."""
    for tiling in range(features.table.shape[1]):
        indices[tiling] = _tile(features, obs, tiling)


@kernel
def _cos(angle: np.float32) -> np.float32:
    """To 1e-6, as a polynomial: a loop over the C library's cosine is not vectorised."""
    turns = angle * np.float32(0.5 / math.pi)
    x = (np.float32(0.25) - abs(turns - np.rint(turns))) * np.float32(2 * math.pi)
    s = x * x
    tail = np.float32(-1 / 5040) + s * (np.float32(1 / 362880) - s * np.float32(1 / 39916800))
    return x * (np.float32(1) + s * (np.float32(-1 / 6) + s * (np.float32(1 / 120) + s * tail)))


@kernel
def encode(features: Features, obs: Floats, out: Floats) -> None:
    """Fill the first `features.size` entries of `out` with the features of one observation."""
    table, size = features.table, len(obs)
    shape, count, degree = features.form[SHAPE], features.form[COUNT], features.form[DEGREE]
    for j in range(count):
        out[j] = shape == MONOMIALS
    if shape == TILES:
        for tiling in range(table.shape[1]):
            out[_tile(features, obs, tiling)] = 1
        return
    for i in range(size):
        value, row = scaled(features, obs, i), table[i]
        if shape == MONOMIALS:
            for power in range(degree):
                for j in range(count):
                    out[j] *= value if row[j] > power else np.float32(1)
        elif shape == BUMPS:
            for j in range(count):
                out[j] += (value - row[j]) * (value - row[j])
        else:
            for j in range(count):
                out[j] += value * row[j]
    last = table[size]
    if shape == WAVES:
        for j in range(count):
            out[j] = _cos(out[j] + last[j])
    elif shape == BUMPS:
        for j in range(count):
            # Held above the subnormal numbers, on which products are many times slower.
            out[j] = math.exp(-min(out[j] * last[j], np.float32(30)))
    elif shape == POWERS:
        for j in range(count):
            out[j] = (out[j] + last[j]) ** degree
    out[0] = 1


@kernel
def encode_sparse(features: Features, obs: Floats, indices: Ints, values: Floats) -> None:
    """Fill `features.active` indices and values, so that one loop serves tiles and dense features alike."""
    if features.form[SHAPE] == TILES:
        tile_indices(features, obs, indices)
        for j in range(features.table.shape[1]):
            values[j] = 1
    else:
        encode(features, obs, values)
        for j in range(features.table.shape[1]):
            indices[j] = j


@kernel
def _encode_rows(features: Features, observations: Floats, out: Floats) -> None:
    for row in range(len(observations)):
        encode(features, observations[row], out[row])
