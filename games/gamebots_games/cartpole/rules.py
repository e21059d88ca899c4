"""The cart pole of Barto, Sutton and Anderson (1983), with the constants of Gymnasium's CartPole-v1."""

import math

from gamebots.arrays import Bytes, Doubles, Floats
from gamebots.chance import Stream, between
from gamebots.compiled import kernel
from gamebots.game import GOING
from gamebots.spaces import Spaces
from gamebots_games.driving import Driving, read_push

RATE = 50
TRACK_END = 2.4  # metres from the middle
FALLEN = math.radians(12)
GRAVITY, FORCE = 9.8, 10.0
POLE_MASS, TOTAL_MASS, HALF_POLE = 0.1, 1.1, 0.5

# The two speeds have no hard bound: these hold all but the last steps of a fall.
_BOUNDS = (TRACK_END, 3.0, FALLEN, 3.5)
_SENSES = Spaces(
    size=4,
    rate=RATE,
    observation_low=tuple(-bound for bound in _BOUNDS),
    observation_high=_BOUNDS,
    observation_names=("position", "velocity", "angle", "angular_velocity"),
    action_names=("push",),
)


@kernel(exact=True)
def _move(state: Doubles, push: float) -> None:
    velocity, spin = state[1], state[3]
    sin, cos = math.sin(state[2]), math.cos(state[2])
    drive = (FORCE * push + POLE_MASS * HALF_POLE * spin * spin * sin) / TOTAL_MASS
    tipping = (GRAVITY * sin - drive * cos) / (HALF_POLE * (4 / 3 - POLE_MASS * cos * cos / TOTAL_MASS))
    state[0] += velocity / RATE
    state[1] += (drive - POLE_MASS * HALF_POLE * tipping * cos / TOTAL_MASS) / RATE
    state[2] += spin / RATE
    state[3] += tipping / RATE


class CartPole(Driving):
    senses = _SENSES
    discrete_options = 2
    step_reward = 1.0
    limits = 500, 500

    @staticmethod
    @kernel(exact=True)
    def _advance(
        states: Doubles, rngs: Stream, actions: Floats, options: int, ending: Bytes, done: Bytes
    ) -> None:
        for row in range(len(states)):
            state = states[row]
            if ending[row] == GOING:
                _move(state, read_push(actions[row, 0], options))
            else:
                for index in range(len(state)):
                    state[index] = between(rngs[row], -0.05, 0.05)
            done[row] = abs(state[0]) > TRACK_END or abs(state[2]) > FALLEN
