"""One pass over a rollout, for the actor and for the critic."""

import math
from typing import NamedTuple

import numpy as np

from gamebots.arrays import Floats, Ints
from gamebots.compiled import kernel
from gamebots.learners.ppo.likelihood import log_likelihood
from gamebots.neural.gradients import Slopes, adam, backward, weight_gradient
from gamebots.neural.network import Network, Pass, Shape, forward

_MOST_RATIO = 3.0  # past it, a bad action that became likelier would swamp its batch
_CENTRING = 1e-3  # keeps the means off the flat ends of the squash
_MOST_SPREAD = 1.0


class Trainee(NamedTuple):
    network: Network
    gradient: Network
    moments: Floats
    batch: Pass
    slopes: Slopes

    @classmethod
    def of(cls, shape: Shape, network: Network, moments: Floats, rows: int) -> Trainee:
        return cls(network, Network.of(shape), moments, Pass.of(shape, rows), Slopes.of(shape, rows))


class Lesson(NamedTuple):
    """A rollout, with a row for each step."""

    inputs: Floats
    taken: Floats
    anchors: Floats  # log likelihoods before any update
    advantages: Floats  # standardised, then weighted
    targets: Floats  # for the critic, standardised


@kernel
def _look(trainee: Trainee, inputs: Floats, picks: Ints) -> None:
    batch = trainee.batch
    for row in range(len(picks)):
        source, target = inputs[picks[row]], batch.inputs[row]
        for i in range(len(source)):
            target[i] = source[i]
    forward(trainee.network, batch, len(picks))


@kernel
def _descend(trainee: Trainee, count: float, rate: float) -> None:
    backward(trainee.network, trainee.batch, trainee.slopes)
    weight_gradient(trainee.gradient, trainee.batch, trainee.slopes)
    adam(trainee.network.weights, trainee.gradient.weights, trainee.moments, count, rate, 0.0)


@kernel
def actor_slopes(
    outputs: Floats, lesson: Lesson, picks: Ints, choices: Ints, spread: Floats, clip: float, entropy: float,
    slopes: Floats, spread_slopes: Floats,
) -> float:  # fmt: skip
    """Slopes of the batch's mean loss; those by the log spreads go in `spread_slopes[0]`.

    Returns an estimate of the KL divergence from the anchoring policy.
    """
    continuous, share, divergence = len(spread), 1 / len(picks), 0.0
    total, own = spread_slopes[0], spread_slopes[1]
    for i in range(continuous):
        total[i] = -entropy
    for row in range(len(picks)):
        pick, slope, output = picks[row], slopes[row], outputs[row]
        taken, advantage = lesson.taken[pick], lesson.advantages[pick]
        change = min(log_likelihood(output, taken, choices, spread, slope, own) - lesson.anchors[pick], 3.0)
        ratio = math.exp(change)
        if advantage != 0:
            divergence += share * min(ratio - 1 - change, 2.0)
        free = ratio < 1 + clip if advantage > 0 else 1 - clip < ratio < _MOST_RATIO
        push = -share * advantage * ratio if free else 0.0
        for i in range(continuous):
            slope[i] = push * slope[i] + share * _CENTRING * output[i]
            total[i] += push * own[i]
        first = continuous
        for i in range(len(choices)):
            mean = 0.0
            for option in range(first, first + choices[i]):
                mean += slope[option] * output[option]
            chosen = first + int(taken[continuous + i])
            for option in range(first, first + choices[i]):
                odds = slope[option]
                slope[option] = push * ((option == chosen) - odds)
                slope[option] += share * entropy * odds * (output[option] - mean)
            first += choices[i]
    return divergence


@kernel
def train_actor(
    actor: Trainee, lesson: Lesson, order: Ints, choices: Ints, spread: Floats, spread_moments: Floats,
    scratch: Floats, clip: float, entropy: float, least_spread: float, count: float, rate: float,
) -> float:  # fmt: skip
    """`order` has a row of picks for each update. Returns the mean divergence."""
    divergence, logs = 0.0, scratch[2, : len(spread)]
    for update in range(len(order)):
        picks = order[update]
        _look(actor, lesson.inputs, picks)
        divergence += actor_slopes(
            actor.batch.outputs, lesson, picks, choices, spread, clip, entropy, actor.slopes.outputs, scratch
        )
        _descend(actor, count + update, rate)
        for i in range(len(spread)):
            logs[i] = np.log(spread[i])
        adam(logs, scratch[0], spread_moments, count + update, rate, 0.0)
        for i in range(len(spread)):
            spread[i] = min(max(np.exp(logs[i]), least_spread), _MOST_SPREAD)
    return divergence / len(order)


@kernel
def train_critic(critic: Trainee, lesson: Lesson, order: Ints, count: float, rate: float) -> None:
    for update in range(len(order)):
        picks = order[update]
        _look(critic, lesson.inputs, picks)
        for row in range(len(picks)):
            error = critic.batch.outputs[row, 0] - lesson.targets[picks[row]]
            critic.slopes.outputs[row, 0] = min(max(error, -5.0), 5.0) / len(picks)
        _descend(critic, count + update, rate)
