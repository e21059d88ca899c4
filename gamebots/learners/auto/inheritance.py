"""How a bot that came without its experience adapts, and yet keeps its skill.

Its anchors are the actor and the critic that it came with. The actor follows only what the critic has learned
since, because it may be wiser than the rest of the critic's advice.
"""

from typing import NamedTuple

from gamebots.arrays import Floats
from gamebots.compiled import kernel
from gamebots.neural.network import Network, Pass, forward

_EASY_LEAD = 0.15  # in the critic's units, which are the spread of returns
_MOST_PULL = 1.0  # the usual size of the critic's slope


class Inherited(NamedTuple):
    """For each row of a batch, and each of the actor's outputs."""

    slopes: Floats  # what the critic's anchor advises the actor's
    drift: Floats  # the actor's output, less its anchor's


@kernel(inner=True)
def blend_drift(old: Inherited, acting: Pass, kept: float, sign: float) -> None:
    for row in range(len(old.drift)):
        for i in range(old.drift.shape[1]):
            old.drift[row, i] = kept * old.drift[row, i] + sign * acting.outputs[row, i]


@kernel(inner=True)
def lead_over(anchor: Network, critic: Network, judging: Pass, counted: Floats) -> float:
    """How much more the play that was last tried is worth now than it used to be."""
    rows, lead = len(counted), 0.0
    for judge, share in ((critic, 1 / rows), (anchor, -1 / rows)):
        forward(judge, judging, rows)
        for row in range(rows):
            for i in range(counted.shape[1]):
                lead += share * counted[row, i] * judging.outputs[row, i]
    return lead


@kernel(inner=True)
def hold_to_anchor(
    slopes: Floats, old: Inherited, options: int, lead: float, held: float, hold: float
) -> None:
    """An opponent who is easier than those that the bot grew up with has nothing to teach it.

    The pull on a continuous value is limited: it stops noise, and gives way to a clear lesson.
    """
    need = 1 / (1 + held * (max(lead, 0.0) / _EASY_LEAD) ** 2)
    for row in range(len(slopes)):
        for i in range(slopes.shape[1]):
            pull = hold * old.drift[row, i]
            if i < slopes.shape[1] - options:
                pull = min(max(pull, -_MOST_PULL), _MOST_PULL)
            else:
                pull *= (1 - need) ** 2
            slopes[row, i] = need * (slopes[row, i] - held * old.slopes[row, i]) + pull
