"""Moore's mountain car (1990), with the constants of Gymnasium's MountainCar-v0 and no shaped reward."""

import math

from gamebots.arrays import Bytes, Doubles, Floats
from gamebots.chance import Stream, between
from gamebots.compiled import kernel
from gamebots.game import GOING
from gamebots.spaces import Spaces
from gamebots_games.driving import Driving, read_push

RATE = 30
LEFT_END, FLAG, RIGHT_END = -1.2, 0.5, 0.6
TOP_SPEED = 0.07
ENGINE, GRAVITY = 0.001, 0.0025

_SENSES = Spaces(
    size=2,
    rate=RATE,
    observation_low=(LEFT_END, -TOP_SPEED),
    observation_high=(RIGHT_END, TOP_SPEED),
    observation_names=("position", "velocity"),
    action_names=("throttle",),
)


@kernel(exact=True)
def _move(state: Doubles, throttle: float) -> None:
    velocity = state[1] + (ENGINE * throttle - GRAVITY * math.cos(3 * state[0]))
    velocity = min(max(velocity, -TOP_SPEED), TOP_SPEED)
    state[0] = min(max(state[0] + velocity, LEFT_END), RIGHT_END)
    state[1] = max(velocity, 0.0) if state[0] == LEFT_END else velocity


class MountainCar(Driving):
    senses = _SENSES
    discrete_options = 3
    step_reward = -1.0
    limits = 999, 200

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
                state[0], state[1] = between(rngs[row], -0.6, -0.4), 0.0
            done[row] = state[0] >= FLAG and state[1] >= 0
