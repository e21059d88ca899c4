"""The update rules of `auto`."""

import math
from typing import NamedTuple

import numpy as np

from gamebots import chance
from gamebots.arrays import Doubles, Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.game import TERMINATED
from gamebots.learners.auto.policy import best_option
from gamebots.learners.auto.replay import ADDED, CURSOR, PRICED, Replay
from gamebots.neural.gradients import Slopes, adam, backward, input_slope, weight_gradient
from gamebots.neural.network import Network, Pass, forward, squash
from gamebots.scaling import scale
from gamebots.steps import ENDING, HEAD, REWARD

UPDATES, ACTOR_UPDATES, MEAN, SQUARE, REWARD_SQUARE, SPREAD, SLOPE, GAP = range(8)
GAUGES = 8


class Trainee(NamedTuple):
    network: Network
    gradient: Network
    moments: Floats
    batch: Pass
    slopes: Slopes


class Tuning(NamedTuple):
    discount: float
    rate: float
    actor_rate: float
    decay: float
    trace: float
    trace_width: float
    actor_every: int
    refresh_every: int
    smoothing: float
    penalty: float
    steady: float
    recent: float


@kernel
def descend(trainee: Trainee, count: float, rate: float, decay: float) -> None:
    backward(trainee.network, trainee.batch, trainee.slopes)
    weight_gradient(trainee.gradient, trainee.batch, trainee.slopes)
    adam(trainee.network.weights, trainee.gradient.weights, trainee.moments, count, rate, decay)


@kernel
def judge_actor(
    actor: Network, acting: Pass, critic: Network, judging: Pass, rows: int, jitter: float, rng: Stream
) -> None:
    size = acting.inputs.shape[1]
    forward(actor, acting, rows)
    for row in range(rows):
        for i in range(size):
            judging.inputs[row, i] = acting.inputs[row, i]
        for i in range(judging.inputs.shape[1] - size):
            judging.inputs[row, size + i] = min(
                max(squash(acting.outputs[row, i]) + jitter * chance.between(rng, -1.7, 1.7), -1.0), 1.0
            )
    forward(critic, judging, rows)


@kernel
def reprice(
    replay: Replay,
    picks: Ints,
    actor: Network,
    acting: Pass,
    critic: Network,
    judging: Pass,
    moments: Doubles,
    choices: Ints,
    gauges: Doubles,
    tuning: Tuning,
    rng: Stream,
) -> None:
    records = replay.records
    size = acting.inputs.shape[1]
    continuous = judging.inputs.shape[1] - size
    action_at, next_at = HEAD + size, HEAD + size + continuous + len(choices)
    options = (records.shape[1] - next_at - size) // 2
    for row in range(len(picks)):
        scale(moments, records[picks[row], next_at:], acting.inputs[row])
    judge_actor(actor, acting, critic, judging, len(picks), 0.0, rng)
    for row in range(len(picks)):
        step, successor = records[picks[row]], replay.successor[picks[row]]
        taken = records[successor, action_at:]
        value, strayed = judging.outputs[row, 0], 0.0
        for i in range(continuous):
            strayed += (taken[i] - judging.inputs[row, size + i]) ** 2 / continuous
        first = 0
        for i in range(len(choices)):
            mask_at = len(step) - options + first
            option = best_option(
                acting.outputs[row, continuous + first :], step[mask_at : mask_at + choices[i]]
            )
            value += judging.outputs[row, 1 + first + option]
            strayed += 0.5 * (option != taken[continuous + i]) / len(choices)
            first += choices[i]
        ahead = gauges[MEAN] + gauges[SPREAD] * value
        if successor >= 0:
            ahead += (
                tuning.trace * math.exp(-strayed / tuning.trace_width**2) * (replay.target[successor] - ahead)
            )
        replay.target[picks[row]] = step[REWARD] + (
            0.0 if step[ENDING] == TERMINATED else tuning.discount * ahead
        )


@kernel
def rescale(replay: Replay, picks: Ints, last: Floats, gauges: Doubles) -> None:
    mean = square = reward_square = 0.0
    for pick in picks:
        mean += replay.target[pick] / len(picks)
        square += replay.target[pick] ** 2 / len(picks)
        reward_square += float(replay.records[pick, REWARD]) ** 2 / len(picks)
    old_mean, old_spread = gauges[MEAN], gauges[SPREAD]
    share = max(0.02, 1 / gauges[UPDATES])
    gauges[MEAN] += share * (mean - old_mean)
    gauges[SQUARE] += share * (square - gauges[SQUARE])
    gauges[REWARD_SQUARE] += share * (reward_square - gauges[REWARD_SQUARE])
    spread = gauges[SPREAD] = math.sqrt(
        max(gauges[SQUARE] - gauges[MEAN] ** 2, 0) + gauges[REWARD_SQUARE] + 1e-60
    )
    if old_spread > 1e-29:
        factor = np.float32(old_spread / spread)
        for row in range(len(last)):
            for i in range(last.shape[1]):
                last[row, i] *= factor
        last[-1, 0] += (old_mean - gauges[MEAN]) / spread


@kernel
def critic_slopes(
    replay: Replay,
    picks: Ints,
    critic: Network,
    judging: Pass,
    slopes: Floats,
    moments: Doubles,
    choices: Ints,
    gauges: Doubles,
) -> None:
    size, inputs = moments.shape[1], judging.inputs.shape[1]
    for row in range(len(picks)):
        step = replay.records[picks[row]]
        scale(moments, step[HEAD:], judging.inputs[row])
        for i in range(size, inputs):
            judging.inputs[row, i] = step[HEAD + i]
    forward(critic, judging, len(picks))
    for row in range(len(picks)):
        chosen = replay.records[picks[row], HEAD + inputs :]
        for i in range(slopes.shape[1]):
            slopes[row, i] = i == 0
        first = 1
        for i in range(len(choices)):
            slopes[row, first + int(chosen[i])] = 1
            first += choices[i]
        error = (gauges[MEAN] - replay.target[picks[row]]) / gauges[SPREAD]
        for i in range(slopes.shape[1]):
            error += slopes[row, i] * judging.outputs[row, i]
        for i in range(slopes.shape[1]):
            slopes[row, i] *= error


@kernel
def actor_slopes(
    replay: Replay,
    picks: Ints,
    actor: Network,
    acting: Pass,
    slopes: Floats,
    critic: Network,
    judging: Pass,
    judged: Slopes,
    choices: Ints,
    gauges: Doubles,
    tuning: Tuning,
    rng: Stream,
) -> None:
    rows, size = acting.inputs.shape
    continuous = judging.inputs.shape[1] - size
    mask_at = HEAD + 2 * size + continuous + len(choices)
    for row in range(rows):
        for i in range(size):
            acting.inputs[row, i] = judging.inputs[row, i]
    judge_actor(actor, acting, critic, judging, rows, tuning.smoothing, rng)
    share = max(0.02, 1 / gauges[ACTOR_UPDATES])
    gap = 0.0
    for row in range(rows):
        mask, worth, liking = (
            replay.records[picks[row], mask_at:],
            judging.outputs[row, 1:],
            acting.outputs[row, continuous:],
        )
        for i in range(judged.outputs.shape[1]):
            judged.outputs[row, i] = i == 0
        first = 0
        for count in choices:
            end = first + count
            best = first + best_option(worth[first:], mask[first:end])
            liked = first + best_option(liking[first:], mask[first:end])
            judged.outputs[row, 1 + liked] = 1
            top_worth, top_liking, worth_sum, liking_sum = worth[best], liking[liked], 0.0, 0.0
            for i in range(first, end):
                gap += mask[i] * (top_worth - worth[i]) / (count * len(choices) * rows)
                worth[i] = math.exp((worth[i] - top_worth) / (0.3 * gauges[GAP] + 1e-9)) if mask[i] else 0.0
                liking[i] = math.exp(liking[i] - top_liking) if mask[i] else 0.0
                worth_sum += worth[i]
                liking_sum += liking[i]
            for i in range(first, end):
                slopes[row, continuous + i] = liking[i] / liking_sum - worth[i] / worth_sum
            first = end
    gauges[GAP] += share * (gap - gauges[GAP])
    if continuous:
        backward(critic, judging, judged)
        square = 0.0
        for row in range(rows):
            for i in range(continuous):
                slopes[row, i] = input_slope(critic, judged, row, size + i)
                square += slopes[row, i] ** 2 / (rows * continuous)
        gauges[SLOPE] += share * (square - gauges[SLOPE])
        gain = np.float32(1 / math.sqrt(gauges[SLOPE] + 1e-30))
        for row in range(rows):
            for i in range(continuous):
                output = acting.outputs[row, i]
                slopes[row, i] = (
                    tuning.penalty * output - gain * slopes[row, i] * (1 - squash(output) ** 2) ** 1.5
                )


@kernel
def update(
    replay: Replay,
    actor: Trainee,
    critic: Trainee,
    steady: Floats,
    moments: Doubles,
    choices: Ints,
    gauges: Doubles,
    tuning: Tuning,
    picks: Ints,
    rng: Stream,
    count: int,
) -> None:
    counts, capacity, rows = replay.counts, len(replay.records), len(picks)
    held = min(counts[ADDED], capacity)
    counts[PRICED] = max(counts[PRICED], counts[ADDED] - capacity)
    while counts[PRICED] < counts[ADDED]:
        end = min(counts[PRICED] + rows, counts[ADDED])
        taken = min(rows, end)
        for row in range(taken):
            picks[row] = (end - 1 - row) % capacity
        reprice(
            replay,
            picks[:taken],
            actor.network,
            actor.batch,
            critic.network,
            critic.batch,
            moments,
            choices,
            gauges,
            tuning,
            rng,
        )
        counts[PRICED] = end
    for _ in range(count):
        gauges[UPDATES] += 1
        if gauges[UPDATES] % tuning.refresh_every == 0:
            for row in range(rows):
                counts[CURSOR] = (counts[CURSOR] if counts[CURSOR] else held) - 1
                picks[row] = counts[CURSOR]
            reprice(
                replay,
                picks,
                actor.network,
                actor.batch,
                critic.network,
                critic.batch,
                moments,
                choices,
                gauges,
                tuning,
                rng,
            )
        for row in range(rows):
            age = chance.uniform(rng)
            if row < tuning.recent * rows:
                age *= age * age
            picks[row] = (counts[ADDED] - 1 - int(age * held)) % capacity
        rescale(replay, picks, critic.network.last, gauges)
        critic_slopes(
            replay, picks, critic.network, critic.batch, critic.slopes.outputs, moments, choices, gauges
        )
        descend(critic, gauges[UPDATES], tuning.rate, tuning.decay)
        if gauges[UPDATES] % tuning.actor_every == 0:
            gauges[ACTOR_UPDATES] += 1
            actor_slopes(
                replay,
                picks,
                actor.network,
                actor.batch,
                actor.slopes.outputs,
                critic.network,
                critic.batch,
                critic.slopes,
                choices,
                gauges,
                tuning,
                rng,
            )
            descend(actor, gauges[ACTOR_UPDATES], tuning.actor_rate, tuning.decay)
            for i in range(len(steady)):
                steady[i] += np.float32(tuning.steady) * (actor.network.weights[i] - steady[i])
