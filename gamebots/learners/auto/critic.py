"""The critic: its targets, and the slope of its loss.

It takes the scaled observation, the continuous action and that action's squares, which make a peak or a cost
of effort quick to learn. Its first output, plus one for each option taken, is the action's value.
"""

import math

import numpy as np

from gamebots.arrays import Doubles, Floats, Ints
from gamebots.compiled import kernel
from gamebots.game import TERMINATED
from gamebots.learners.auto.gauges import (
    MEMORY,
    REWARD_SQUARE,
    UPDATES,
    VALUE_MEAN,
    VALUE_SPREAD,
    VALUE_SQUARE,
)
from gamebots.learners.auto.replay import Replay
from gamebots.neural.actor import best_option
from gamebots.neural.network import Network, Pass, Shape, forward, squash
from gamebots.scaling import scale
from gamebots.spaces import Spaces
from gamebots.steps import DURATION, ENDING, HEAD, REWARD

SQUARE_GAIN = 2.0
TRACE = 0.85
_TRACE_WIDTH = 3.0  # in units of the exploration noise: how far an action may stray before it cuts the trace
_OTHER_OPTION = 1.4  # how far another option strays, in those widths squared


def critic_shape(spaces: Spaces, hidden: int) -> Shape:
    return Shape(spaces.size + 2 * spaces.continuous, hidden, 1 + spaces.options, smooth=True)


@kernel
def judge(critic: Network, judging: Pass, size: int, rows: int) -> None:
    """Run the critic, once its inputs hold observations and actions."""
    continuous = (judging.inputs.shape[1] - size) // 2
    for row in range(rows):
        for i in range(size, size + continuous):
            judging.inputs[row, i + continuous] = SQUARE_GAIN * judging.inputs[row, i] ** 2
    forward(critic, judging, rows)


@kernel(inner=True)
def reprice(
    replay: Replay, picks: Ints, actor: Network, acting: Pass, critic: Network, judging: Pass,
    moments: Doubles, choices: Ints, gauges: Doubles, discount: float, noise: float,
) -> None:  # fmt: skip
    """Give these steps, newest first, their lambda-returns under the present actor.

    A return follows what really happened next for as long as the actor would still do much the same.
    """
    records, size = replay.records, acting.inputs.shape[1]
    continuous = (judging.inputs.shape[1] - size) // 2
    action_at, next_obs_at = HEAD + size, HEAD + size + continuous + len(choices)
    next_mask_at = (records.shape[1] + next_obs_at + size) // 2
    for row in range(len(picks)):
        scale(moments, records[picks[row], next_obs_at:], acting.inputs[row])
    forward(actor, acting, len(picks))
    for row in range(len(picks)):
        for i in range(size):
            judging.inputs[row, i] = acting.inputs[row, i]
        for i in range(continuous):
            judging.inputs[row, size + i] = squash(acting.outputs[row, i])
    judge(critic, judging, size, len(picks))
    for row in range(len(picks)):
        step, successor = records[picks[row]], replay.successor[picks[row]]
        taken = records[successor, action_at:]
        value, strayed = judging.outputs[row, 0], 0.0
        for i in range(continuous):
            strayed += ((taken[i] - judging.inputs[row, size + i]) / (_TRACE_WIDTH * noise)) ** 2 / continuous
        first = 0
        for i in range(len(choices)):
            mask = step[next_mask_at + first : next_mask_at + first + choices[i]]
            option = best_option(acting.outputs[row, continuous + first :], mask)
            value += judging.outputs[row, 1 + first + option]
            strayed += _OTHER_OPTION * (option != taken[continuous + i]) / len(choices)
            first += choices[i]
        ahead = gauges[VALUE_MEAN] + gauges[VALUE_SPREAD] * value
        if successor >= 0:
            ahead += TRACE * math.exp(-strayed) * (replay.target[successor] - ahead)
        ahead *= discount if step[DURATION] == 1 else discount ** step[DURATION]
        replay.target[picks[row]] = step[REWARD] + (0.0 if step[ENDING] == TERMINATED else ahead)


@kernel(inner=True)
def follow_scale(replay: Replay, picks: Ints, last_layers: tuple[Floats, Floats], gauges: Doubles) -> None:
    """Move the critic's units towards those of these targets, without changing any value that it gives."""
    mean = square = reward_square = 0.0
    for pick in picks:
        mean += replay.target[pick] / len(picks)
        square += replay.target[pick] ** 2 / len(picks)
        reward_square += np.float64(replay.records[pick, REWARD]) ** 2 / len(picks)
    old_mean, old_spread = gauges[VALUE_MEAN], gauges[VALUE_SPREAD]
    share = max(MEMORY, 1 / gauges[UPDATES])
    gauges[VALUE_MEAN] += share * (mean - old_mean)
    gauges[VALUE_SQUARE] += share * (square - gauges[VALUE_SQUARE])
    gauges[REWARD_SQUARE] += share * (reward_square - gauges[REWARD_SQUARE])
    variance = max(gauges[VALUE_SQUARE] - gauges[VALUE_MEAN] ** 2, 0)
    spread = gauges[VALUE_SPREAD] = math.sqrt(variance + gauges[REWARD_SQUARE] + 1e-60)
    if old_spread > 1e-29:  # before any reward there is no value to keep
        factor = np.float32(old_spread / spread)
        for layer in last_layers:
            for row in range(len(layer)):
                for i in range(layer.shape[1]):
                    layer[row, i] *= factor
            layer[-1, 0] += (old_mean - gauges[VALUE_MEAN]) / spread


@kernel(inner=True)
def critic_slopes(
    slopes: Floats, replay: Replay, picks: Ints, critic: Network, judging: Pass, moments: Doubles,
    choices: Ints, gauges: Doubles,
) -> None:  # fmt: skip
    """Of half the squared error, with respect to the outputs."""
    size = moments.shape[1]
    choices_at = (judging.inputs.shape[1] + size) // 2
    for row in range(len(picks)):
        step = replay.records[picks[row], HEAD:]
        scale(moments, step, judging.inputs[row])
        for i in range(size, choices_at):
            judging.inputs[row, i] = step[i]
    judge(critic, judging, size, len(picks))
    for row in range(len(picks)):
        taken = replay.records[picks[row], HEAD + choices_at :]
        for i in range(slopes.shape[1]):
            slopes[row, i] = i == 0
        first = 1
        for i in range(len(choices)):
            slopes[row, first + int(taken[i])] = 1
            first += choices[i]
        error = (gauges[VALUE_MEAN] - replay.target[picks[row]]) / gauges[VALUE_SPREAD]
        for i in range(slopes.shape[1]):
            error += slopes[row, i] * judging.outputs[row, i]
        for i in range(slopes.shape[1]):
            slopes[row, i] *= error
