"""The slope of the actor's loss: uphill on the critic for continuous values, and a ranking for options."""

import math

import numpy as np

from gamebots import chance
from gamebots.arrays import Doubles, Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.learners.auto.critic import SQUARE_GAIN, judge
from gamebots.learners.auto.gauges import ACTION_SQUARE, OPTION_GAP, SLOPE_SQUARE
from gamebots.neural.actor import best_option
from gamebots.neural.gradients import Slopes, backward, input_slope
from gamebots.neural.network import Network, Pass, forward, squash

TEMPERATURE = 0.3  # in units of the usual gap between options


@kernel
def try_actor(
    actor: Network, acting: Pass, critic: Network, judging: Pass, jitter: float, rng: Stream
) -> None:
    """Have the critic judge the actor, on the observations that it was last given.

    Jitter keeps the actor off peaks that are narrower than the data can show.
    """
    rows, size = acting.inputs.shape
    for row in range(rows):
        for i in range(size):
            acting.inputs[row, i] = judging.inputs[row, i]
    forward(actor, acting, rows)
    for row in range(rows):
        for i in range((judging.inputs.shape[1] - size) // 2):
            action = float(squash(acting.outputs[row, i])) + chance.between(rng, -jitter, jitter)
            judging.inputs[row, size + i] = min(max(action, -1.0), 1.0)
    judge(critic, judging, size, rows)


@kernel
def option_slopes(
    slopes: Floats, records: Floats, picks: Ints, acting: Pass, judging: Pass, counted: Floats, choices: Ints,
    gauges: Doubles, share: float,
) -> None:  # fmt: skip
    """Of the cross-entropy from a softmax of the critic's values, among the options allowed.

    Also flags in `counted` the critic's outputs that make up the value of the actor's favourite options.
    """
    rows, continuous = len(picks), slopes.shape[1] + 1 - counted.shape[1]
    mask_at = records.shape[1] - 2 * (counted.shape[1] - 1)
    temperature, gap = TEMPERATURE * gauges[OPTION_GAP] + 1e-9, 0.0
    for row in range(rows):
        mask, worth, liking = (
            records[picks[row], mask_at:],
            judging.outputs[row, 1:],
            acting.outputs[row, continuous:],
        )
        for i in range(counted.shape[1]):
            counted[row, i] = i == 0
        first = 0
        for count in choices:
            end = first + count
            favourite = first + best_option(liking[first:], mask[first:end])
            counted[row, 1 + favourite] = 1
            top_worth, top_liking = (
                worth[first + best_option(worth[first:], mask[first:end])],
                liking[favourite],
            )
            worth_sum = liking_sum = 0.0
            for i in range(first, end):
                gap += mask[i] * (top_worth - worth[i]) / (count * len(choices) * rows)
                worth[i] = math.exp((worth[i] - top_worth) / temperature) if mask[i] else 0.0
                liking[i] = math.exp(liking[i] - top_liking) if mask[i] else 0.0
                worth_sum += worth[i]
                liking_sum += liking[i]
            for i in range(first, end):
                slopes[row, continuous + i] = liking[i] / liking_sum - worth[i] / worth_sum
            first = end
    gauges[OPTION_GAP] += share * (gap - gauges[OPTION_GAP])


@kernel
def continuous_slopes(
    slopes: Floats, acting: Pass, critic: Network, judging: Pass, judged: Slopes, restraint: float,
    gauges: Doubles, share: float,
) -> None:  # fmt: skip
    """Of `restraint * output² / 2` less the value, which is scaled so that its slope is usually 1.

    Restraint keeps an action that seldom matters, such as a stroke, from drifting to its bounds on noise.
    """
    rows, size = acting.inputs.shape
    continuous = (judging.inputs.shape[1] - size) // 2
    backward(critic, judging, judged)
    slope_square = action_square = 0.0
    for row in range(rows):
        for i in range(continuous):
            through_square = input_slope(critic, judged, row, size + continuous + i)
            slopes[row, i] = input_slope(critic, judged, row, size + i)
            slopes[row, i] += 2 * SQUARE_GAIN * judging.inputs[row, size + i] * through_square
            slope_square += slopes[row, i] ** 2 / (rows * continuous)
            action_square += squash(acting.outputs[row, i]) ** 2 / (rows * continuous)
    gauges[SLOPE_SQUARE] += share * (slope_square - gauges[SLOPE_SQUARE])
    gauges[ACTION_SQUARE] += share * (action_square - gauges[ACTION_SQUARE])
    gain = np.float32(1 / math.sqrt(gauges[SLOPE_SQUARE] + 1e-30))
    for row in range(rows):
        for i in range(continuous):
            output = acting.outputs[row, i]
            stretch = 1 + output * output
            slopes[row, i] = restraint * output - gain * slopes[row, i] / (stretch * math.sqrt(stretch))
