"""The settings of `lspi` and `fqi`, and the sizes that follow from them."""

from typing import Annotated, Literal

from msgspec import Meta

from gamebots.features import feature_count
from gamebots.features.settings import Bandwidth, Budget, Degree, Kind, Tiles
from gamebots.learners.least_squares.quadratic import Actions, QuadraticQ
from gamebots.losses import LinearSettings
from gamebots.spaces import Spaces


class LeastSquaresSettings(LinearSettings, frozen=True):
    features: Kind = "fourier"
    feature_count: Budget = 160
    bandwidth: Bandwidth = 0.8
    degree: Degree = 5
    tiles: Tiles = 3
    slope_weights: Annotated[
        int, Meta(ge=1, le=10_000, description="About how many weights Q's slopes in the action share.")
    ] = 200
    discount: Annotated[
        Annotated[float, Meta(ge=0, le=0.9999)] | None,
        Meta(description="Per decision. Unset, it follows the game's decision rate."),
    ] = None
    ridge: Annotated[
        float, Meta(ge=1e-4, le=1e4, description="The penalty on squared weights, in samples' worth.")
    ] = 1.0
    softness: Annotated[
        float, Meta(ge=0, le=100, description="Floors Q's curvature at this share of its usual slope.")
    ] = 0.2
    noise: Annotated[
        float, Meta(ge=0.01, le=2, description="Exploration at first, in halves of an action's range.")
    ] = 1.0
    noise_seconds: Annotated[
        float, Meta(ge=0, le=60, description="How long exploration keeps its direction, in game time.")
    ] = 0.04
    knownness: Annotated[
        Literal["until-rewarded", "always", "never"],
        Meta(description="When to seek out little-known states."),
    ] = "until-rewarded"
    memory: Annotated[int, Meta(ge=100, le=1_000_000, description="The most steps to solve over.")] = 30_000


class LspiSettings(LeastSquaresSettings, frozen=True):
    iterations: Annotated[int, Meta(ge=1, le=100, description="Policy iterations for each new policy.")] = 3
    trace_decay: Annotated[float, Meta(ge=0, le=1, description="Lambda: how far an error reaches back.")] = (
        0.0
    )
    residual: Annotated[
        float, Meta(ge=0, le=1, description="From LSQ's fixed point, 0, to the least Bellman residual, 1.")
    ] = 0.5


class FqiSettings(LeastSquaresSettings, frozen=True):
    iterations: Annotated[int, Meta(ge=1, le=10_000, description="Backups for each new policy.")] = 45


def blank_q(spaces: Spaces, settings: LeastSquaresSettings, rich: bool = True) -> QuadraticQ:
    """Its features are 1, the scaled inputs, then those of the settings. Its actions lie in [-1, 1].

    Unless it is `rich`, its slopes in the action are linear in the inputs.
    """
    actions = Actions([-1] * spaces.continuous, [1] * spaces.continuous, spaces.choices)
    linear = 1 + spaces.size
    features = linear + feature_count(spaces, settings)
    share = settings.slope_weights // actions.slopes if rich else 0
    return QuadraticQ.zero(actions, features, min(max(share, linear), features))
