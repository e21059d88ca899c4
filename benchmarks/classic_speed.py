"""Three classic learners against MushroomRL's, on the same tasks for the same number of steps.

python benchmarks/classic_speed.py PYTHON [--seeds 3]

PYTHON has mushroom-rl installed. gamebots runs its hosted learners through `Training`, as `gamebots train`
does: once with 16 matches at a time, and once with one. Both sides time play and learning, on one thread,
without start-up, compiling or scoring.
"""

import argparse
import json
import math
import os
import subprocess
from pathlib import Path
from statistics import median

import numpy as np
from classic_tasks import GRID_GOAL, GRID_LIMIT, GRID_SIDE, PENDULUM_LIMIT, STEPS, pendulum_step
from threadpoolctl import threadpool_limits

from gamebots import chance
from gamebots.botfile import StoredBot
from gamebots.compiled import kernel
from gamebots.experiments.tasks import numbered
from gamebots.game import GOING, TERMINATED, TRUNCATED, Frame
from gamebots.headless import Training, episode_scores
from gamebots.registry import find_game
from gamebots.spaces import Spaces

swing = kernel(pendulum_step)


@kernel
def walk(states, ages, rngs, actions, obs, reward, ending, mask, score):
    for row in range(len(states)):
        if ending[row] != GOING:
            states[row, 0] = states[row, 1] = ages[row] = reward[row] = score[row] = ending[row] = 0
        else:
            axis, way = divmod(int(actions[row, 0]), 2)
            states[row, axis] = min(max(states[row, axis] + 2 * way - 1, 0), GRID_SIDE - 1)
            ages[row] += 1
            arrived = states[row, 0] == GRID_GOAL[0] and states[row, 1] == GRID_GOAL[1]
            reward[row], score[row] = 10 * arrived, -1
            ending[row] = TERMINATED if arrived else TRUNCATED if ages[row] >= GRID_LIMIT else GOING
        obs[row, 0] = states[row, 0] * GRID_SIDE + states[row, 1]


@kernel
def balance(states, ages, rngs, actions, obs, reward, ending, mask, score):
    for row in range(len(states)):
        rng = rngs[row]
        if ending[row] != GOING:
            states[row, 0], states[row, 1] = chance.between(rng, -0.1, 0.1), chance.between(rng, -0.1, 0.1)
            ages[row] = reward[row] = score[row] = ending[row] = 0
        else:
            noise = chance.between(rng, -10.0, 10.0)
            states[row, 0], states[row, 1] = swing(states[row, 0], states[row, 1], actions[row, 0], noise)
            ages[row] += 1
            fallen = abs(states[row, 0]) > math.pi / 2
            reward[row], score[row] = -1.0 * fallen, 1
            ending[row] = TERMINATED if fallen else TRUNCATED if ages[row] >= PENDULUM_LIMIT else GOING
        obs[row, 0], obs[row, 1] = states[row, 0], states[row, 1]


class Compiled:
    def __init__(self, spaces, rules, matches):
        self.spaces, self.rules, self.frame = spaces, rules, Frame.empty(spaces, matches)
        self.states, self.ages = np.zeros((matches, 2)), np.zeros(matches)

    def reset(self, seeds):
        self.rngs, self.frame.ending[:] = chance.streams(seeds), TRUNCATED
        self.step(np.zeros((len(seeds), 1), np.float32))

    def step(self, actions):
        self.rules(self.states, self.ages, self.rngs, actions, *self.frame[:5])


def mountain_car(matches):
    info = find_game("mountaincar-discrete")
    return info.make(matches, info.options())


# These bounds put nine Gaussians at the published centres.
UPRIGHT = Spaces(2, choices=(3,), observation_low=(-math.pi / 4, -1), observation_high=(math.pi / 4, 1))
STEADY = {"decay_floor": 1}
RACES = {
    "mountaincar": (mountain_car, "linear-sarsa", STEADY | {"discount": 1, "epsilon": 0, "step_size": 0.2}),
    "grid": (
        lambda matches: Compiled(numbered(GRID_SIDE**2, choices=(4,)), walk, matches),
        "q-learning",
        STEADY | {"bins": GRID_SIDE**2, "discount": 0.9, "epsilon": 0.1, "step_size": 0.5},
    ),
    "pendulum": (
        lambda matches: Compiled(UPRIGHT, balance, matches),
        "discrete-lspi",
        {"features": "rbf", "feature_count": 10, "discount": 0.95, "epsilon": 1}
        | {"solve_every": STEPS["pendulum"], "iterations": 20, "ridge": 0.001},
    ),
}


def ours(task, matches, seed):
    make, name, settings = RACES[task]
    game = make(matches)
    learner = StoredBot.blank(game.spaces, name, settings, seed).learner()
    training = Training(game, learner, seed)
    training.advance(STEPS[task])
    return {"seconds": training.outcome.seconds, "score": episode_scores(make(20), learner.policy).mean()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    peer = [arguments.python, Path(__file__).with_name("classic_speed_peer.py"), str(arguments.seeds)]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    printed = subprocess.run(peer, stdout=subprocess.PIPE, check=True, env=one_thread).stdout
    theirs = json.loads(printed.splitlines()[-1])
    threadpool_limits(1)
    print("| task | steps | side | seconds | score on each seed | lead |\n|---|---|---|---|---|---|")
    for task in RACES:
        ours(task, 16, 0)  # compiles
        sides = {"MushroomRL": theirs[task]}
        for matches in (16, 1):
            sides[f"gamebots, {matches} at once"] = [ours(task, matches, s) for s in range(arguments.seeds)]
        seconds = {side: median(run["seconds"] for run in runs) for side, runs in sides.items()}
        for side, runs in sides.items():
            scores, lead = (
                ", ".join(f"{run['score']:.0f}" for run in runs),
                seconds["MushroomRL"] / seconds[side],
            )
            print(f"| {task} | {STEPS[task]:,} | {side} | {seconds[side]:.3f} | {scores} | {lead:.1f} |")


if __name__ == "__main__":
    main()
