"""Features of an observation, for every learner that is linear in its weights.

    features = fit_features(spaces, settings, rng, sample)  # with no sample, from the spaces' bounds
    tensors |= features.tensors                             # they travel inside a policy
    matrix = Features.within(tensors).of(observations)

Inside a kernel, pass a `Features` whole and call `encode` or `encode_sparse`.
"""

from gamebots.features.encoding import Features, encode, encode_sparse, scaled, tile_indices
from gamebots.features.fitting import DamagedFeatures, check_features, feature_count, fit_features
from gamebots.features.settings import FEATURE_KINDS, FeatureSettings

__all__ = [
    "FEATURE_KINDS",
    "DamagedFeatures",
    "FeatureSettings",
    "Features",
    "check_features",
    "encode",
    "encode_sparse",
    "feature_count",
    "fit_features",
    "scaled",
    "tile_indices",
]
