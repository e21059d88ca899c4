"""Turns a rollout of interleaved lives into what the updates need."""

import math

import numpy as np

from gamebots.arrays import Doubles, Floats, Ints
from gamebots.compiled import kernel
from gamebots.game import GOING, TERMINATED
from gamebots.learners.ppo.likelihood import log_likelihood
from gamebots.neural.network import Network, Pass, forward
from gamebots.scaling import observe, scale
from gamebots.steps import DENSITY, DURATION, ENDING, FOLLOWS, HEAD, LIFE, REWARD

NO_NEXT = -1
_MOST_WEIGHT = 2.0
_STRAY = 25.0  # a squared deviation that the policy's own noise all but never reaches


@kernel
def link(records: Floats, latest: Ints, following: Ints) -> None:
    """Find each step's next step in the same life. `latest` starts as NO_NEXT for every life."""
    for row in range(len(records)):
        life = int(records[row, LIFE])
        if records[row, FOLLOWS] and latest[life] != NO_NEXT:
            following[latest[life]] = row
        following[row] = NO_NEXT
        latest[life] = row if records[row, ENDING] == GOING else NO_NEXT


@kernel
def unpack(
    records: Floats, bounds: Floats, action_size: int, moments: Doubles, every: int, inputs: Floats,
    taken: Floats,
) -> None:  # fmt: skip
    """Teach the scaling some of the observations. Then fill `inputs`, and `taken` for `log_likelihood`."""
    size = inputs.shape[1]
    for row in range(0, len(records), every):
        observe(moments, records[row, HEAD : HEAD + size])
    for row in range(len(records)):
        step = records[row, HEAD:]
        scale(moments, step, inputs[row])
        for i in range(action_size):
            taken[row, i] = step[size + i]
        for i in range(bounds.shape[1]):
            low, high = np.float64(bounds[0, i]), np.float64(bounds[1, i])
            taken[row, i] = 2 * (step[size + i] - low) / (high - low) - 1
        for i in range(action_size, taken.shape[1]):
            taken[row, i] = step[2 * size + i]


@kernel
def scale_rows(moments: Doubles, obs: Floats, inputs: Floats) -> None:
    for row in range(len(obs)):
        scale(moments, obs[row], inputs[row])


@kernel
def run_network(network: Network, batch: Pass, inputs: Floats, outputs: Floats) -> None:
    chunk = len(batch.inputs)
    for start in range(0, len(inputs), chunk):
        rows = min(chunk, len(inputs) - start)
        for row in range(rows):
            for i in range(inputs.shape[1]):
                batch.inputs[row, i] = inputs[start + row, i]
        forward(network, batch, rows)
        for row in range(rows):
            for i in range(outputs.shape[1]):
                outputs[start + row, i] = batch.outputs[row, i]


@kernel
def estimate_advantages(
    records: Floats, following: Ints, values: Doubles, next_values: Doubles, discount: float, trace: float,
    advantages: Doubles,
) -> None:  # fmt: skip
    """Generalised advantage estimation. Only a terminated life is worth nothing afterwards."""
    for row in range(len(records) - 1, -1, -1):
        ahead = 0.0 if records[row, ENDING] == TERMINATED else next_values[row]
        if following[row] != NO_NEXT:
            ahead += trace * advantages[following[row]]
        duration = records[row, DURATION]
        ahead *= discount if duration == 1 else discount**duration
        advantages[row] = records[row, REWARD] + ahead - values[row]


@kernel
def anchor(
    records: Floats, outputs: Floats, taken: Floats, choices: Ints, spread: Floats, scratch: Floats,
    anchors: Floats, weights: Floats,
) -> None:  # fmt: skip
    """Each step's log likelihood under the policy as it is now, and how much the step should count.

    A live game acts on an older policy. Clipping stays centred on the present one, and the weight corrects
    for the lag (Hilton, Cobbe and Schulman's decoupled objective). Where some other action was applied
    the density is unknown, and the step counts unless the policy would never have taken that action.
    """
    for row in range(len(records)):
        anchors[row] = log_likelihood(outputs[row], taken[row], choices, spread, scratch[0], scratch[1])
        if records[row, DENSITY] > 1e-30:
            weights[row] = min(math.exp(anchors[row]) / records[row, DENSITY], _MOST_WEIGHT)
        else:
            weights[row] = 1
            for i in range(len(spread)):
                if scratch[1, i] > _STRAY:
                    weights[row] = 0
