"""Chooses features' scale, centres and bandwidth from a sample of observations. It calls no kernel."""

import itertools
import math

import numpy as np

from gamebots.arrays import Array, Doubles, Ints
from gamebots.errors import GamebotsError
from gamebots.features.encoding import BUMPS, MONOMIALS, POWERS, TILES, WAVES, Features
from gamebots.features.settings import FeatureSettings
from gamebots.spaces import Spaces

_LARGEST_SAMPLE = 1024
_MOST_COVER_WORK = 2**30  # past this, distances use only some inputs, or one hello could take minutes
_SHAPES = {
    "polynomial": MONOMIALS,
    "polynomial-kernel": POWERS,
    "gaussian-kernel": BUMPS,
    "rbf": BUMPS,
    "fourier": WAVES,
    "tiles": TILES,
}


class DamagedFeatures(GamebotsError):
    def __init__(self, message: str = "The bot is damaged: its features do not match its settings.") -> None:
        super().__init__(message)


def feature_count(spaces: Spaces, settings: FeatureSettings) -> int:
    """How many features `fit_features` makes, whatever the sample."""
    budget = _budget(settings)
    if settings.features == "tiles":
        return settings.tilings * (settings.tiles + 1) ** _inputs_per_tiling(spaces.size, settings)
    if settings.features in ("polynomial", "polynomial-kernel"):
        return min(budget, math.comb(spaces.size + settings.degree, settings.degree))
    if settings.features == "rbf" and (side := _grid_side(spaces.size, budget - 1)) > 1:
        return 1 + side**spaces.size
    return budget


def fit_features(
    spaces: Spaces,
    settings: FeatureSettings,
    rng: np.random.Generator,
    sample: Array | None = None,
    trust_bounds: bool = True,
) -> Features:
    """Features that suit the sample, or the spaces' bounds where there is none.

    An input's range is its bounds if it has them. A learner that can fit again as it sees more may
    decline `trust_bounds`, and gets the range of the sample.
    """
    size, count = spaces.size, feature_count(spaces, settings)
    sample = np.zeros((0, size)) if sample is None else np.asarray(sample, np.float64)
    centre, gain = _scale(spaces, sample, trust_bounds)
    if len(sample) > _LARGEST_SAMPLE:
        sample = sample[rng.choice(len(sample), _LARGEST_SAMPLE, replace=False)]
    points = (sample - centre) * gain
    match settings.features:
        case "tiles":
            table = _tilings(size, settings, rng)
        case "polynomial":
            table = _exponents(size, count, rng)
        case "polynomial-kernel":
            table = _powers(size, count, rng)
        case "fourier":
            table = _waves(points, count, settings.bandwidth, rng)
        case "rbf":
            table = _bumps(_grid(size, count - 1, rng), settings.bandwidth)
        case "gaussian-kernel":
            table = _bumps(_cover(points, count - 1, rng), settings.bandwidth)
    scale = np.array([centre, gain], np.float32)
    return Features(_form(spaces, settings), scale, np.ascontiguousarray(table, np.float32))


def check_features(features: Features, spaces: Spaces, settings: FeatureSettings) -> Features:
    """For features from a file: kernels check no bounds, and take counts and strides from these numbers."""
    sound = np.array_equal(features.form, _form(spaces, settings)) and np.isfinite(features.scale).all()
    if sound and settings.features == "tiles":
        offsets, strides = np.split(features.table, 2)
        last_tiles = settings.tiles * strides.sum(axis=0)
        sound = features.table.min() >= 0 and offsets.max() < 1
        sound = sound and last_tiles.max() < features.size // settings.tilings
    if not sound:
        raise DamagedFeatures
    return features


def _form(spaces: Spaces, settings: FeatureSettings) -> Ints:
    degree = settings.tiles if settings.features == "tiles" else settings.degree
    return np.array([_SHAPES[settings.features], feature_count(spaces, settings), degree], np.int64)


def _budget(settings: FeatureSettings) -> int:
    return settings.feature_count or (65_536 if settings.features == "tiles" else 128)


def _scale(spaces: Spaces, sample: Doubles, trust_bounds: bool) -> tuple[Doubles, Doubles]:
    low, high = np.full(spaces.size, -1.0), np.ones(spaces.size)
    if len(sample):
        # Rare outliers are left out of the range, unless they are all that an input ever does.
        low, high = np.quantile(sample, [0.002, 0.998], axis=0)
        rare = low == high
        low, high = np.where(rare, sample.min(0), low), np.where(rare, sample.max(0), high)
    if spaces.observation_low and spaces.observation_high and (trust_bounds or not len(sample)):
        lowest, highest = np.array([spaces.observation_low, spaces.observation_high], np.float64)
        bounded = lowest < highest  # None has become NaN
        low, high = np.where(bounded, lowest, low), np.where(bounded, highest, high)
    centre, radius = low / 2 + high / 2, high / 2 - low / 2
    still = radius <= 1e-7 * np.abs(centre) + 1e-30
    return centre, 1 / np.where(still, np.maximum(np.abs(centre), 1), radius)


def _inputs_per_tiling(size: int, settings: FeatureSettings) -> int:
    inputs = 1
    while inputs < size and settings.tilings * (settings.tiles + 1) ** (inputs + 1) <= _budget(settings):
        inputs += 1
    return inputs


def _tilings(size: int, settings: FeatureSettings, rng: np.random.Generator) -> Doubles:
    """Where a grid over all inputs would be too large, each tiling takes those that are least used so far."""
    tilings, inputs = settings.tilings, _inputs_per_tiling(size, settings)
    # Odd multiples keep the grids from lining up along the diagonal.
    offsets = np.outer(2 * np.arange(size) + 1, np.arange(tilings)) % tilings / tilings
    strides = np.zeros((size, tilings))
    for tiling in range(tilings):
        least_used = np.argsort(np.count_nonzero(strides, axis=1) + rng.random(size))[:inputs]
        strides[np.sort(least_used), tiling] = (settings.tiles + 1) ** np.arange(inputs)
    return np.vstack([offsets, strides])


def _exponents(size: int, count: int, rng: np.random.Generator) -> Doubles:
    """Monomials by rising degree. Of the last degree that the count reaches, a random part."""
    monomials: list[tuple[int, ...]] = []
    for degree in itertools.count():
        room = count - len(monomials)
        if math.comb(size + degree - 1, degree) <= room:
            monomials += itertools.combinations_with_replacement(range(size), degree)
            continue
        drawn: set[tuple[int, ...]] = set()
        while len(drawn) < room:
            places = np.sort(rng.choice(size + degree - 1, degree, replace=False))
            drawn.add(tuple(places - np.arange(degree)))
        monomials += sorted(drawn)
        break
    return np.array([np.bincount(np.array(inputs, int), minlength=size + 1) for inputs in monomials], float).T


def _powers(size: int, count: int, rng: np.random.Generator) -> Doubles:
    """The kernel (1 + c.x)^degree, scaled to about 1. Centres off the data keep its columns independent."""
    centres = rng.normal(size=(size, count)) * 2 / math.sqrt(size)
    return np.vstack([centres, np.ones(count)]) / np.sqrt(1 + (centres**2).sum(0))


def _waves(points: Doubles, count: int, bandwidth: float, rng: np.random.Generator) -> Doubles:
    """Random Fourier features of a mixture of Gaussian kernels, so that no one width has to be right."""
    size = points.shape[1]
    spread = math.sqrt(points.var(0).sum()) if len(points) else 0.0
    # More features per input can resolve finer detail.
    detail = min(count ** (1 / size), 16.0)
    width = bandwidth * 3 * (spread or math.sqrt(size / 3)) / detail
    frequencies = rng.normal(size=(size, count)) / width * 2 ** rng.uniform(-1, 1, count)
    return np.vstack([frequencies, rng.uniform(0, 2 * np.pi, count)])


def _grid_side(size: int, most: int) -> int:
    return int(most ** (1 / size) + 1e-9)


def _grid(size: int, count: int, rng: np.random.Generator) -> Doubles:
    """Centres that fill the range: a grid, or an even scatter when there are too many inputs for one."""
    if (side := _grid_side(size, count)) > 1:
        return np.array(list(itertools.product(np.linspace(-1, 1, side), repeat=size)))
    return _cover(np.zeros((0, size)), count, rng)


def _cover(points: Doubles, count: int, rng: np.random.Generator) -> Doubles:
    """Centres among the points, each the farthest from those before. Random points make up a short sample."""
    points = np.unique(points, axis=0)
    if len(points) < count:
        points = np.vstack([points, rng.uniform(-1, 1, (2 * count, points.shape[1]))])
    chosen, distances = [int(rng.integers(len(points)))], np.full(len(points), np.inf)
    measured = points[:, :: math.ceil(count * points.size / _MOST_COVER_WORK) or 1].copy()
    while len(chosen) < count:
        distances = np.minimum(distances, ((measured - measured[chosen[-1]]) ** 2).sum(1))
        chosen.append(int(distances.argmax()))
    return points[chosen]


def _bumps(centres: Doubles, bandwidth: float) -> Doubles:
    """Gaussians as wide as the usual gap between neighbouring centres, after a place for the constant."""
    some = centres[:: max(1, len(centres) // 64)]
    gaps = [np.partition(((centres - centre) ** 2).sum(1), 1)[1] for centre in some if len(centres) > 1]
    squared_width = bandwidth**2 * max(float(np.median(gaps)) if gaps else 1.0, 1e-8)
    table = np.vstack([centres.T, np.full(len(centres), 0.5 / squared_width)])
    return np.hstack([np.zeros((len(table), 1)), table])
