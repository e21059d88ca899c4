import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots.features import (
    FEATURE_KINDS,
    Features,
    FeatureSettings,
    encode_sparse,
    feature_count,
    fit_features,
)
from gamebots.spaces import Spaces


def fitted(sample, **options):
    spaces = Spaces(size=sample.shape[1])
    return fit_features(spaces, FeatureSettings(**options), np.random.default_rng(0), sample)


def square(rows, size=2):
    return np.random.default_rng(1).uniform(-1, 1, (rows, size))


@settings(deadline=None, max_examples=60, derandomize=True)
@given(
    kind=st.sampled_from(FEATURE_KINDS),
    size=st.integers(1, 40),
    budget=st.integers(2, 150),
    rows=st.sampled_from([0, 1, 3, 300]),
    unit=st.sampled_from([0.0, 1e-12, 1.0, 1e30]),
)
def test_any_sample_gives_the_promised_count_of_finite_features(kind, size, budget, rows, unit):
    options = {"features": kind, "feature_count": budget}
    features = Features.within(fitted(square(rows, size) * unit, **options).tensors)
    matrix = features.of(np.vstack([square(3, size), np.full((1, size), 3e38)]))
    assert matrix.shape == (4, feature_count(Spaces(size=size), FeatureSettings(**options)))
    assert np.isfinite(matrix).all()
    blank = fitted(square(0, size), **options)
    assert [array.shape for array in blank] == [array.shape for array in features]


@pytest.mark.parametrize("kind", FEATURE_KINDS)
def test_features_fit_a_smooth_function_in_any_units(kind):
    points = square(1500)
    values = np.sin(2 * points[:, 0]) * points[:, 1]
    pixels = points * [1000, 0.001] + [5000, -0.02]
    matrix = fitted(pixels[:1000], features=kind, degree=6, tiles=5).of(pixels).astype(float)
    weights = np.linalg.lstsq(matrix[:1000], values[:1000], rcond=1e-6)[0]
    assert np.std(matrix[1000:] @ weights - values[1000:]) < 0.1 * values.std()


def test_the_polynomial_kernel_spans_the_monomials():
    points = square(200, 3)
    kernel, monomials = (fitted(points, features=kind).of(points) for kind in FEATURE_KINDS[1::-1])
    weights = np.linalg.lstsq(kernel.astype(float), monomials, rcond=None)[0]
    assert monomials.shape[1] == 20
    np.testing.assert_allclose(kernel @ weights, monomials, atol=1e-3)


def test_fourier_features_are_cosines():
    points = square(200, 3)
    features = fitted(points, features="fourier")
    angles = (points - features.scale[0]) * features.scale[1] @ features.table[:-1] + features.table[-1]
    np.testing.assert_allclose(features.of(points)[:, 1:], np.cos(angles)[:, 1:], atol=1e-5)


@pytest.mark.parametrize("kind", FEATURE_KINDS)
def test_sparse_and_dense_features_agree(kind):
    points = square(50, 6).astype(np.float32)
    features = fitted(points, features=kind)
    indices, values = np.zeros(features.active, np.int64), np.zeros(features.active, np.float32)
    for point, dense in zip(points * 2, features.of(points * 2), strict=True):
        encode_sparse(features, point, indices, values)
        np.testing.assert_allclose(np.bincount(indices, values, features.size), dense, atol=1e-6)


def test_tiles_of_many_inputs_leave_none_out():
    features = fitted(square(100, 30), features="tiles")
    moved = features.of(0.9 * np.eye(30)) != features.of(np.zeros((1, 30)))
    assert moved.any(axis=1).all()


def test_bounds_set_the_range_where_there_are_any():
    spaces = Spaces(size=2, observation_low=(0.0, None), observation_high=(800.0, None))
    sample = np.array([[10.0, -4.0], [20.0, 4.0]]).repeat(10, axis=0)
    trusting, doubting = (
        fit_features(spaces, FeatureSettings(), np.random.default_rng(0), sample, trust).scale
        for trust in (True, False)
    )
    np.testing.assert_allclose(trusting, [[400, 0], [1 / 400, 1 / 4]])
    np.testing.assert_allclose(doubting, [[15, 0], [1 / 5, 1 / 4]])
