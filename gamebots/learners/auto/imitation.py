"""How the actor follows a person's demonstrations."""

from gamebots import chance
from gamebots.arrays import Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.learners.auto.replay import SHOWN, SHOWN_LOST, Replay
from gamebots.neural.actor import softmax
from gamebots.neural.network import squash

_FARTHEST = 0.95  # a key is all or nothing, and a squashed output would grow for ever to match it


@kernel
def pick_shown(replay: Replay, picks: Ints, rng: Stream) -> None:
    counts = replay.counts
    for row in range(len(picks)):
        age = int(chance.uniform(rng) * (counts[SHOWN] - counts[SHOWN_LOST]))
        picks[row] = replay.shown[(counts[SHOWN] - 1 - age) % len(replay.shown)]


@kernel
def imitation_slopes(slopes: Floats, outputs: Floats, taken: Floats, mask: Floats, choices: Ints) -> None:
    """For one row: towards the person's continuous values, and of the cross-entropy from their options."""
    continuous = len(slopes) - len(mask)
    for i in range(continuous):
        slopes[i] = squash(outputs[i]) - min(max(taken[i], -_FARTHEST), _FARTHEST)
    first = continuous
    for i in range(len(choices)):
        allowed, option = mask[first - continuous :][: choices[i]], int(taken[continuous + i])
        softmax(outputs[first:], allowed, slopes[first:])
        if allowed[option]:
            slopes[first + option] -= 1
        else:  # a press that the game ignored shows nothing
            for j in range(choices[i]):
                slopes[first + j] = 0
        first += choices[i]
