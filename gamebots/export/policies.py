"""The best play of each kind of policy, as a computation from an observation and a mask to an action."""

import functools
import itertools

import numpy as np

from gamebots.arrays import Array, Doubles
from gamebots.errors import GamebotsError
from gamebots.export.computation import Number, Vector, Writer
from gamebots.export.features import cell, scaled_inputs, weighted
from gamebots.features import Features
from gamebots.learner import Policy
from gamebots.learners.classic.pegasus import PegasusPolicy
from gamebots.learners.classic.smc import ParticlePolicy
from gamebots.learners.classic.values import ValuePolicy
from gamebots.learners.least_squares.policy import BEST, QuadraticPolicy
from gamebots.neural.actor import ActorPolicy
from gamebots.scaling import GAIN, MEAN, SCALED_LIMIT
from gamebots.spaces import Spaces

LOWEST = -3e38
MOST_COUPLED = 8  # continuous values of a least-squares policy, whose export tries 3^N candidates
_BEYOND_FLOAT32 = 2.0**128 - 2.0**103


def can_export(kind: type[Policy]) -> bool:
    return _play.dispatch(kind) is not _play.dispatch(object)


def needs_doubles(policy: Policy) -> bool:
    return not isinstance(policy, ActorPolicy)


def describe(policy: Policy, write: Writer) -> list[Number]:
    """As on the server, an input that is not finite counts as 0, and a wholly masked choice as open."""
    obs = write.vector(
        (write.obs.size,), lambda i: write.obs[i].to("abs").if_below(_BEYOND_FLOAT32, write.obs[i], 0.0)
    )
    firsts = itertools.accumulate(policy.spaces.choices, initial=0)
    masks = [_mask(write, first, count) for first, count in zip(firsts, policy.spaces.choices, strict=False)]
    return _play(policy, write, obs, masks)


def _mask(write: Writer, first: int, count: int) -> Vector:
    allowed = write.total(count, lambda k: write.mask[k + first])
    return write.vector((count,), lambda k: allowed.if_below(0.5, 1.0, write.mask[k + first]))


@functools.singledispatch
def _play(policy: Policy, write: Writer, obs: Vector, masks: list[Vector]) -> list[Number]:
    raise NotImplementedError


@_play.register
def _network(policy: ActorPolicy, write: Writer, obs: Vector, masks: list[Vector]) -> list[Number]:
    mean, gains = policy.tensors["moments"][[MEAN, GAIN]]
    # In two parts, so that float32 loses none of a large mean.
    rounded = mean.astype(np.float32).astype(float)
    centre, gain, rest = map(write.table, (rounded, gains, (mean - rounded) * gains))
    layer = write.vector(
        (obs.size,), lambda i: ((obs[i] - centre[i]) * gain[i] - rest[i]).clip(-SCALED_LIMIT, SCALED_LIMIT)
    )
    for weights in (policy.actor.first, policy.actor.second):
        layer = _rectified(write, write.dense(layer, weights[:-1], weights[-1]))
    last = policy.actor.last[:, : policy.shape.outputs]
    return _squashed(write, policy.spaces, write.dense(layer, last[:-1], last[-1]), masks)


@_play.register
def _controller(policy: PegasusPolicy, write: Writer, obs: Vector, masks: list[Vector]) -> list[Number]:
    inputs = scaled_inputs(write, policy.features, obs)
    outputs = weighted(write, policy.features, inputs, policy.tensors["weights"])
    return _action(
        write, policy.spaces, [outputs[i] for i in range(policy.spaces.continuous)], outputs, masks
    )


@_play.register
def _values(policy: ValuePolicy, write: Writer, obs: Vector, masks: list[Vector]) -> list[Number]:
    spaces, inputs = policy.spaces, scaled_inputs(write, policy.features, obs)
    worths = weighted(write, policy.features, inputs, policy.tensors["weights"])
    columns = [write.table(column) for column in policy.actions.table.T]

    def score(action: Number) -> Number:
        worth = worths[action]
        for mask, options in zip(masks, columns[spaces.continuous :], strict=True):
            worth = mask[options[action]].if_below(0.5, LOWEST, worth)
        return worth

    best = write.best(worths.size, score)
    return _within_bounds(spaces, [column[best] for column in columns])


@_play.register
def _particles(policy: ParticlePolicy, write: Writer, obs: Vector, masks: list[Vector]) -> list[Number]:
    _, count, size = policy.tensors["particles"].shape
    worths, particles = write.table(policy.tensors["weights"]), write.table(policy.tensors["particles"])
    first = cell(write, policy.features, scaled_inputs(write, policy.features, obs))[0] * count
    best = first + write.best(count, lambda k: worths[first + k])
    return _action(write, policy.spaces, [particles[best * size + i] for i in range(size)], worths, masks)


@_play.register
def _quadratic(policy: QuadraticPolicy, write: Writer, obs: Vector, masks: list[Vector]) -> list[Number]:
    features, weights = Features.within(policy.tensors, BEST), policy.tensors[f"{BEST}.slopes"].T
    weights = np.pad(weights, ((0, 1 + obs.size + features.size - len(weights)), (0, 0)))
    inputs = scaled_inputs(write, features, obs)
    straight = write.dense(inputs, weights[1 : 1 + obs.size], weights[0])
    curved = weighted(write, features, inputs, weights[1 + obs.size :])
    slopes = write.vector((straight.size,), lambda k: straight[k] + curved[k])
    return _action(
        write, policy.spaces, _top(write, slopes, policy.tensors[f"{BEST}.curvature"]), slopes, masks
    )


def _top(write: Writer, slopes: Vector, curvature: Doubles) -> list[Number]:
    """The exact maximum of slopes.a - a.curvature.a / 2 in [-1, 1], with no branch and no solver.

    Each value is at its low bound, at its high bound or free, and each such case has a closed form.
    """
    size = len(curvature)
    if size > MOST_COUPLED:
        raise GamebotsError(
            f"A least-squares bot exports with at most {MOST_COUPLED} continuous actions, and this has "
            f"{size}. Train a new bot with the default learner."
        )
    if not size:
        return []
    gains, offsets, free_sets = _cases(curvature)
    unpinned = write.dense(slopes, np.pad(gains, ((0, slopes.size - size), (0, 0))), np.zeros(gains.shape[1]))
    offset, free_set, halved = map(write.table, (offsets, free_sets, curvature / 2))
    tops = write.vector(
        offsets.shape, lambda k, i: (unpinned[free_set[k] * size + i] + offset[k * size + i]).clip(-1.0, 1.0)
    )

    def worth(k: Number) -> Number:
        def bend(i: Number) -> Number:
            return write.total(size, lambda j: halved[i * size + j] * tops[k * size + j])

        return write.total(size, lambda i: tops[k * size + i] * (slopes[i] - bend(i)))

    best = write.best(len(offsets), worth)
    return [tops[best * size + i] for i in range(size)]


def _cases(curvature: Doubles) -> tuple[Array, Array, Array]:
    """Case k's top is `slopes @ gains`, in the block of columns for `free_sets[k]`, plus `offsets[k]`."""
    size = len(curvature)
    pinned = np.array(list(itertools.product((0.0, -1.0, 1.0), repeat=size)))
    frees, free_sets = np.unique(pinned == 0, axis=0, return_inverse=True)
    both = frees[:, :, None] & frees[:, None, :]
    inverses = np.linalg.inv(np.where(both, curvature, np.eye(size))) * both
    offsets = pinned - np.einsum("kij,kj->ki", inverses[free_sets.ravel()], pinned @ curvature)
    return inverses.reshape(-1, size).T, offsets, free_sets.astype(np.float32)


def _rectified(write: Writer, sums: Vector) -> Vector:
    return write.vector((sums.size,), lambda j: sums[j].to("max", 0.0))


def _squashed(write: Writer, spaces: Spaces, outputs: Vector, masks: list[Vector]) -> list[Number]:
    units = [outputs[i] / (outputs[i] * outputs[i] + 1.0).to("sqrt") for i in range(spaces.continuous)]
    return _action(write, spaces, units, outputs, masks)


def _action(
    write: Writer, spaces: Spaces, units: list[Number], outputs: Vector, masks: list[Vector]
) -> list[Number]:
    """Stretch values in [-1, 1] to the bounds, and pick options by the outputs that come after them."""
    lows, highs = spaces.bounds.tolist()
    action = [
        unit * (high / 2 - low / 2) + (high / 2 + low / 2)
        for unit, low, high in zip(units, lows, highs, strict=True)
    ]
    firsts = itertools.accumulate(spaces.choices, initial=spaces.continuous)
    picks = [_pick(write, outputs, first, mask) for first, mask in zip(firsts, masks, strict=False)]
    return _within_bounds(spaces, action + picks)


def _pick(write: Writer, outputs: Vector, first: int, mask: Vector) -> Number:
    return write.best(mask.size, lambda k: mask[k].if_below(0.5, LOWEST, outputs[k + first]))


def _within_bounds(spaces: Spaces, action: list[Number]) -> list[Number]:
    clipped = [
        value.clip(low, high) for value, low, high in zip(action, *spaces.bounds.tolist(), strict=False)
    ]
    return clipped + action[spaces.continuous :]
