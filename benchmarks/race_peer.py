"""One run of Stable-Baselines3 or SBX to a score. It runs in the peers' environment; race.py starts it.

python race_peer.py LIBRARY PRESET TASK SCORE SEED SECONDS
"""

import importlib
import json
import math
import sys
import time

import gymnasium
import numpy as np
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

QUICK_SAC = {"batch_size": 128, "train_freq": 8, "gradient_steps": 8, "policy_kwargs": {"net_arch": [64, 64]}}
QUICK_PPO = {"batch_size": 256, "learning_rate": 1e-3}


def build(library, preset, task, seed):
    peers = importlib.import_module({"sb3": "stable_baselines3", "sbx": "sbx"}[library])
    if preset == "ppo-scaled":
        envs = VecNormalize(make_vec_env(task, 8, seed))
        return peers.PPO("MlpPolicy", envs, seed=seed, n_steps=256, **QUICK_PPO)
    settings = {
        "sac-small": QUICK_SAC | {"learning_rate": 3e-3, "gamma": 0.98, "tau": 0.02},
        "sac-long": QUICK_SAC | {"learning_rate": 1.5e-3, "tau": 0.01},
    }[preset]
    return peers.SAC("MlpPolicy", make_vec_env(task, 1, seed), seed=seed, **settings)


def greedy_score(model, exams):
    """The mean return of one episode in each, on the seeds that `gamebots train --until` uses."""
    scaling, total = model.get_vec_normalize_env(), 0.0
    playing = {env: env.reset(seed=seed)[0] for seed, env in enumerate(exams, 10_000)}
    while playing:
        seen = np.stack(list(playing.values()))
        actions = model.predict(scaling.normalize_obs(seen) if scaling else seen, deterministic=True)[0]
        for env, action in zip(list(playing), actions, strict=True):
            playing[env], reward, *endings, _ = env.step(action)
            total += float(reward)
            if any(endings):
                del playing[env]
    return total / len(exams)


def main(library, preset, task, goal, seed, budget):
    model = build(library, preset, task, int(seed))
    exams = [gymnasium.make(task) for _ in range(20)]
    result = {"solved": False, "seconds": 0.0, "steps": 0, "score": None}
    due, resumed = 200, None

    def after_step(*_):
        nonlocal due, resumed
        resumed = resumed or time.perf_counter()
        if model.num_timesteps < due:
            return True
        result["seconds"] += time.perf_counter() - resumed
        result["steps"], result["score"] = model.num_timesteps, greedy_score(model, exams)
        result["solved"] = result["score"] >= float(goal)
        due, resumed = max(due + 200, math.ceil(1.1 * model.num_timesteps)), time.perf_counter()
        return not result["solved"] and result["seconds"] < float(budget)

    model.learn(10**8, callback=after_step)
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
