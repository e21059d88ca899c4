"""One round of `auto`'s learning."""

from typing import NamedTuple

from gamebots import chance
from gamebots.arrays import Doubles, Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.learners.auto.actor import continuous_slopes, option_slopes, try_actor
from gamebots.learners.auto.critic import critic_slopes, follow_scale, reprice
from gamebots.learners.auto.gauges import MEMORY, UPDATES
from gamebots.learners.auto.replay import ADDED, CURSOR, PRICED, Replay
from gamebots.neural.gradients import Slopes, adam, backward, weight_gradient
from gamebots.neural.network import Network, Pass

BATCH = 64
_STEADYING = 0.05  # the actor that plays is a running mean of the one that learns
_JITTER = 0.85  # in units of the exploration noise


class Trainee(NamedTuple):
    network: Network
    gradient: Network
    moments: Floats
    batch: Pass
    slopes: Slopes


class Pace(NamedTuple):
    discount: float
    noise: float
    critic_rate: float
    actor_rate: float
    critic_decay: float
    actor_decay: float
    restraint: float


@kernel
def _descend(trainee: Trainee, count: float, rate: float, decay: float) -> None:
    backward(trainee.network, trainee.batch, trainee.slopes)
    weight_gradient(trainee.gradient, trainee.batch, trainee.slopes)
    adam(trainee.network.weights, trainee.gradient.weights, trainee.moments, count, rate, decay)


@kernel
def _pick_back_from(end: int, picks: Ints, held: int) -> None:
    for row in range(BATCH):
        picks[row] = (end - 1 - row) % held


@kernel
def _pick_to_fit(replay: Replay, picks: Ints, rng: Stream) -> None:
    """Half lean towards recent steps, which are where the actor now goes."""
    added, capacity = replay.counts[ADDED], len(replay.records)
    for row in range(BATCH):
        age = chance.uniform(rng)
        picks[row] = (added - 1 - int(min(added, capacity) * (age**3 if row % 2 else age))) % capacity


@kernel
def update(
    count: int, replay: Replay, actor: Trainee, critic: Trainee, playing: Floats,
    moments: Doubles, choices: Ints, gauges: Doubles, pace: Pace, picks: Ints, rng: Stream,
) -> None:  # fmt: skip
    """Update the critic `count` times, and the actor and some targets every other time."""
    counts, held = replay.counts, min(replay.counts[ADDED], len(replay.records))
    unpriced, newest = min(counts[ADDED] - counts[PRICED], held), counts[ADDED]
    counts[PRICED] = newest
    for _ in range(count):
        gauges[UPDATES] += 1
        sweep = actors_turn = gauges[UPDATES] % 2 == 0
        # Back in time, so that each return builds on a fresh one: first the new steps, then a lasting sweep.
        while unpriced > 0 or sweep:
            if unpriced > 0:
                _pick_back_from(newest, picks, held)
                unpriced, newest = unpriced - BATCH, newest - BATCH
            else:
                _pick_back_from(counts[CURSOR], picks, held)
                counts[CURSOR], sweep = picks[-1], False
            reprice(
                replay, picks, actor.network, actor.batch, critic.network, critic.batch, moments, choices,
                gauges, pace.discount, pace.noise,
            )  # fmt: skip
        _pick_to_fit(replay, picks, rng)
        follow_scale(replay, picks, critic.network.last, gauges)
        critic_slopes(
            critic.slopes.outputs, replay, picks, critic.network, critic.batch, moments, choices, gauges
        )
        _descend(critic, gauges[UPDATES], pace.critic_rate, pace.critic_decay)
        if not actors_turn:
            continue
        slopes, share = actor.slopes.outputs, max(MEMORY, 2 / gauges[UPDATES])
        try_actor(actor.network, actor.batch, critic.network, critic.batch, _JITTER * pace.noise, rng)
        option_slopes(
            slopes,
            replay.records,
            picks,
            actor.batch,
            critic.batch,
            critic.slopes.outputs,
            choices,
            gauges,
            share,
        )
        if critic.batch.inputs.shape[1] > actor.batch.inputs.shape[1]:
            continuous_slopes(
                slopes, actor.batch, critic.network, critic.batch, critic.slopes, pace.restraint, gauges,
                share,
            )  # fmt: skip
        _descend(actor, gauges[UPDATES] / 2, pace.actor_rate, pace.actor_decay)
        for i in range(len(playing)):
            playing[i] += _STEADYING * (actor.network.weights[i] - playing[i])
