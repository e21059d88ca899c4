"""One round of `auto`'s learning."""

from typing import NamedTuple

import numpy as np

from gamebots import chance
from gamebots.arrays import Doubles, Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.learners.auto.actor import continuous_slopes, option_slopes, try_actor
from gamebots.learners.auto.critic import critic_slopes, follow_scale, reprice
from gamebots.learners.auto.gauges import MEMORY, UPDATES
from gamebots.learners.auto.imitation import imitation_slopes, pick_shown
from gamebots.learners.auto.inheritance import Inherited, blend_drift, hold_to_anchor, lead_over
from gamebots.learners.auto.replay import ADDED, CURSOR, PRICED, SHOWN, SHOWN_LOST, Replay
from gamebots.neural.actor import option_count
from gamebots.neural.gradients import Slopes, adam, backward, weight_gradient
from gamebots.neural.network import Network, Pass, forward
from gamebots.scaling import scale
from gamebots.steps import HEAD

BATCH = 64
_STEADYING = 0.05  # the actor that plays is a running mean of the one that learns
_IMITATION = 10.0  # the weight of a demonstration, beside the critic's usual slope
_JITTER = 0.85  # in units of the exploration noise


class Trainee(NamedTuple):
    network: Network
    anchor: Network  # as it was inherited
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
    imitation_rate: float
    held: float  # from 0 to 1: how far the anchors stand in for missing experience
    tether: float  # weight decay, but towards the anchors
    hold: float  # a pull on the actor's outputs, towards its anchor's
    adaptable: float  # how readily the usual size of the critic's slope is measured anew


@kernel(inner=True)
def _descend(trainee: Trainee, count: float, rate: float, decay: float, tether: float) -> None:
    backward(trainee.network, trainee.batch, trainee.slopes)
    weight_gradient(trainee.gradient, trainee.batch, trainee.slopes)
    adam(trainee.network.weights, trainee.gradient.weights, trainee.moments, count, rate, decay)
    weights, anchor, pull = trainee.network.weights, trainee.anchor.weights, np.float32(rate * tether)
    for i in range(len(weights) if pull else 0):
        weights[i] += pull * (anchor[i] - weights[i])


@kernel(inner=True)
def _climb(
    slopes: Floats, actor: Trainee, critic: Trainee, judge: Network, replay: Replay, picks: Ints,
    choices: Ints, gauges: Doubles, pace: Pace, share: float,
) -> None:  # fmt: skip
    """The slopes of the actor's loss, once this judge has tried it."""
    acting, judging = actor.batch, critic.batch
    option_slopes(
        slopes, replay.records, picks, acting, judging, critic.slopes.outputs, choices, gauges, share
    )
    if judging.inputs.shape[1] > acting.inputs.shape[1]:
        continuous_slopes(slopes, acting, judge, judging, critic.slopes, pace.restraint, gauges, share)


@kernel(inner=True)
def _imitate(
    replay: Replay, actor: Trainee, moments: Doubles, choices: Ints, picks: Ints, rng: Stream
) -> None:
    """Fill the actor's slopes from a batch of demonstrations."""
    pick_shown(replay, picks, rng)
    size, options = moments.shape[1], option_count(choices)
    for row in range(BATCH):
        scale(moments, replay.records[picks[row], HEAD:], actor.batch.inputs[row])
    forward(actor.network, actor.batch, len(picks))
    for row in range(BATCH):
        step = replay.records[picks[row]]
        mask = step[len(step) - 2 * options : len(step) - options]
        imitation_slopes(
            actor.slopes.outputs[row], actor.batch.outputs[row], step[HEAD + size :], mask, choices
        )
        for i in range(actor.slopes.outputs.shape[1]):
            actor.slopes.outputs[row, i] *= _IMITATION


@kernel
def _pick_back_from(end: int, picks: Ints, held: int) -> None:
    for row in range(BATCH):
        picks[row] = (end - 1 - row) % held


@kernel(inner=True)
def _pick_to_fit(replay: Replay, picks: Ints, rng: Stream) -> None:
    """Half lean towards recent steps, which are where the actor now goes."""
    added, capacity = replay.counts[ADDED], len(replay.records)
    for row in range(BATCH):
        age = chance.uniform(rng)
        picks[row] = (added - 1 - int(min(added, capacity) * (age**3 if row % 2 else age))) % capacity


@kernel
def update(
    count: int, replay: Replay, actor: Trainee, critic: Trainee, playing: Floats, old: Inherited,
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
        follow_scale(replay, picks, (critic.network.last, critic.anchor.last), gauges)
        critic_slopes(
            critic.slopes.outputs, replay, picks, critic.network, critic.batch, moments, choices, gauges
        )
        _descend(critic, gauges[UPDATES], pace.critic_rate, pace.critic_decay, pace.tether)
        if not actors_turn:
            continue
        slopes, share = actor.slopes.outputs, pace.adaptable * max(MEMORY, 2 / gauges[UPDATES])
        jitter, same_jitter, lead = _JITTER * pace.noise, rng[0], 0.0
        if pace.held:
            try_actor(actor.anchor, actor.batch, critic.anchor, critic.batch, jitter, rng)
            rng[0] = same_jitter
            blend_drift(old, actor.batch, 0.0, -1.0)
            _climb(old.slopes, actor, critic, critic.anchor, replay, picks, choices, gauges, pace, 0.0)
            lead = lead_over(critic.anchor, critic.network, critic.batch, critic.slopes.outputs)
        try_actor(actor.network, actor.batch, critic.network, critic.batch, jitter, rng)
        if pace.held:
            blend_drift(old, actor.batch, 1.0, 1.0)
        _climb(slopes, actor, critic, critic.network, replay, picks, choices, gauges, pace, share)
        if pace.held:
            hold_to_anchor(slopes, old, option_count(choices), lead, pace.held, pace.hold)
        _descend(actor, gauges[UPDATES] / 2, pace.actor_rate, pace.actor_decay, pace.tether)
        if pace.imitation_rate and counts[SHOWN] > counts[SHOWN_LOST]:
            _imitate(replay, actor, moments, choices, picks, rng)
            _descend(actor, gauges[UPDATES] / 2, pace.imitation_rate, 0.0, 0.0)
        for i in range(len(playing)):
            playing[i] += _STEADYING * (actor.network.weights[i] - playing[i])
