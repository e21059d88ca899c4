"""The settings that choose features. For another default, declare the field again with its type."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from gamebots.learner import Settings

KindName = Literal["polynomial", "polynomial-kernel", "gaussian-kernel", "rbf", "fourier", "tiles"]
FEATURE_KINDS: tuple[str, ...] = get_args(KindName)

Kind = Annotated[KindName, Meta(description="The features that values are linear in.")]
Budget = Annotated[
    Annotated[int, Meta(ge=2, le=2**20)] | None,
    Meta(description="At most this many features. Unset: 128, or 65,536 for tiles."),
]
Bandwidth = Annotated[
    float, Meta(ge=0.01, le=100, description="Scales the width of Gaussians and waves that the data suggest.")
]
Degree = Annotated[int, Meta(ge=1, le=12, description="The degree of polynomials and of their kernel.")]
Tilings = Annotated[int, Meta(ge=1, le=256, description="How many offset grids of tiles there are.")]
Tiles = Annotated[int, Meta(ge=1, le=1024, description="How many tiles span the range of one input.")]


class FeatureSettings(Settings, frozen=True):
    features: Kind = "tiles"
    feature_count: Budget = None
    bandwidth: Bandwidth = 1.0
    degree: Degree = 3
    tilings: Tilings = 8
    tiles: Tiles = 8
