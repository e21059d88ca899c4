"""Random numbers inside kernels (SplitMix64).

A stream is a one-element uint64 array, so it can be saved, and each match can own one. Passing a NumPy
Generator into a kernel costs more than a whole decision does.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gamebots.compiled import kernel

Stream = NDArray[np.uint64]


def stream(seed: int | Sequence[int]) -> Stream:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.uint64)


def streams(seeds: Sequence[int]) -> Stream:
    """One stream in each row."""
    return np.array([stream(seed) for seed in seeds], np.uint64).reshape(-1, 1)


@kernel(exact=True)
def uniform(rng: Stream) -> float:
    """In [0, 1)."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel(exact=True)
def between(rng: Stream, low: float, high: float) -> float:
    return low + (high - low) * uniform(rng)


@kernel(exact=True)
def below(rng: Stream, count: int) -> int:
    return int(uniform(rng) * count)


@kernel(exact=True)
def normal(rng: Stream) -> float:
    return math.sqrt(-2.0 * math.log(1.0 - uniform(rng))) * math.cos(2.0 * math.pi * uniform(rng))
