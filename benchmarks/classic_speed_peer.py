"""MushroomRL's side of classic_speed.py, which runs it with the Python that has mushroom-rl."""

import itertools
import json
import math
import random
import sys
import time

import numpy as np
from classic_tasks import GRID_GOAL, GRID_SIDE, PENDULUM_LIMIT, STEPS, pendulum_step
from mushroom_rl.algorithms.value import LSPI, QLearning, SARSALambdaContinuous
from mushroom_rl.approximators.parametric import LinearApproximator
from mushroom_rl.core import Core, Environment, MDPInfo
from mushroom_rl.environments import GridWorld
from mushroom_rl.features import Features
from mushroom_rl.features.basis import GaussianRBF, PolynomialBasis
from mushroom_rl.features.tiles import Tiles
from mushroom_rl.policy import EpsGreedy
from mushroom_rl.utils import spaces
from mushroom_rl.utils.parameters import Parameter

LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.6, 0.07])


class MountainCar(Environment):
    """Plain Python, which is quicker than going through Gym."""

    def __init__(self):
        super().__init__(MDPInfo(spaces.Box(LOW, HIGH), spaces.Discrete(3), 1.0, 200))

    def reset(self, state=None):
        self.x, self.v = random.uniform(-0.6, -0.4), 0.0
        return np.array([self.x, self.v])

    def step(self, action):
        v = min(max(self.v + 0.001 * (int(action[0]) - 1) - 0.0025 * math.cos(3 * self.x), -0.07), 0.07)
        self.x = max(self.x + v, -1.2)
        self.v = max(v, 0.0) if self.x == -1.2 else v
        return np.array([self.x, self.v]), -1.0, self.x >= 0.5, {}


class Pendulum(Environment):
    """Plain Python, which is quicker than the library's own pendulum with its ODE solver."""

    def __init__(self):
        anywhere = spaces.Box(np.full(2, -np.inf), np.full(2, np.inf))
        super().__init__(MDPInfo(anywhere, spaces.Discrete(3), 0.95, PENDULUM_LIMIT))

    def reset(self, state=None):
        self.state = random.uniform(-0.1, 0.1), random.uniform(-0.1, 0.1)
        return np.array(self.state)

    def step(self, action):
        self.state = pendulum_step(*self.state, int(action[0]), random.uniform(-10, 10))
        fallen = abs(self.state[0]) > math.pi / 2
        return np.array(self.state), -1.0 * fallen, fallen, {}


def linear(features):
    return {"input_shape": (features.size,), "output_shape": (3,), "n_actions": 3}


def mountaincar():
    game, features = MountainCar(), Features(tilings=Tiles.generate(8, [9, 9], LOW, HIGH))
    policy, step = EpsGreedy(Parameter(0.0)), Parameter(0.2 / 8)
    agent = SARSALambdaContinuous(
        game.info, policy, LinearApproximator, step, 0.9, features, linear(features)
    )
    return Core(agent, game), 1, -1


def grid():
    game = GridWorld(GRID_SIDE, GRID_SIDE, GRID_GOAL)
    return Core(QLearning(game.info, EpsGreedy(Parameter(0.1)), Parameter(0.5)), game), 1, -1


def pendulum():
    """As published: one fit to random play, with a constant and nine Gaussians."""
    centres = itertools.product((-math.pi / 4, 0, math.pi / 4), (-1, 0, 1))
    basis = [PolynomialBasis(), *(GaussianRBF(np.array(centre), np.array([2.0])) for centre in centres)]
    game, features = Pendulum(), Features(basis_list=basis)
    agent = LSPI(
        game.info, EpsGreedy(Parameter(1.0)), approximator_params=linear(features), features=features
    )
    return Core(agent, game), STEPS["pendulum"], 1


def run(task, seed):
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    core, steps_per_fit, score_per_step = task()
    started = time.perf_counter()
    core.learn(n_steps=STEPS[task.__name__], n_steps_per_fit=steps_per_fit, quiet=True)
    seconds = time.perf_counter() - started
    core.agent.policy.set_epsilon(Parameter(0.0))
    episodes = 3 if task is pendulum else 20  # a balanced pendulum takes it long to score
    steps = len(core.evaluate(n_episodes=episodes, quiet=True))
    return {"seconds": seconds, "score": score_per_step * steps / episodes}


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]))
    print(
        json.dumps({task.__name__: [run(task, s) for s in seeds] for task in (mountaincar, grid, pendulum)})
    )
