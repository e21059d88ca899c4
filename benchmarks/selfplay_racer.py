"""One side of `selfplay.py peer`: PPO against a scripted player, until it wins often enough.

Both sides step the same compiled rules, and are scored alike with their clocks stopped.
"""

import json
import os
import sys
import time

TASK = json.loads(sys.argv[1])
sys.path += TASK["paths"]  # last, so that the peer keeps its own libraries
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS=str(TASK["peer_threads"]))
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

import numpy as np  # noqa: E402

from gamebots.botfile import StoredBot  # noqa: E402
from gamebots.contests import play_matches, sides  # noqa: E402
from gamebots.game import TRUNCATED  # noqa: E402
from gamebots.headless import Training  # noqa: E402
from gamebots.learner import Policy, Settings  # noqa: E402
from gamebots.registry import find_game  # noqa: E402

INFO = find_game(TASK["game"])
OPTIONS = INFO.options(opponent=TASK["opponent"])
MATCHES = 128


def ours():
    def start():
        game = INFO.make(MATCHES, OPTIONS)
        learner = StoredBot.blank(game.spaces, "ppo", {}, TASK["seed"]).learner()
        return Training(game, learner, TASK["seed"])

    start().advance(20_000)  # loads the compiled code
    training = start()

    def advance(steps):
        training.advance(steps)
        return training.outcome.steps

    return advance, training.learner.policy


def sb3():
    import gymnasium
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecEnv, VecNormalize

    game = INFO.make(MATCHES, OPTIONS)
    spaces = game.spaces

    def to_game(actions):
        """SB3 has no mixed actions, so a two-way choice is the sign of one more continuous value."""
        actions = np.array(actions, np.float32)
        actions[:, spaces.continuous :] = actions[:, spaces.continuous :] > 0
        return actions

    class Matches(VecEnv):
        def reset(self):
            game.reset(np.random.default_rng(TASK["seed"]).integers(2**20, 2**31, MATCHES).tolist())
            return game.frame.obs.copy()

        def step_async(self, actions):
            game.step(to_game(actions))

        def step_wait(self):
            frame, infos = game.frame, [{} for _ in range(MATCHES)]
            for row in np.flatnonzero(frame.ending == TRUNCATED):
                infos[row] = {"terminal_observation": frame.obs[row].copy(), "TimeLimit.truncated": True}
            return frame.obs.copy(), frame.reward.copy(), frame.ending != 0, infos

        def get_attr(self, name, indices=None):
            return [None] * MATCHES

        close = set_attr = env_method = env_is_wrapped = None

    class Greedy(Policy):
        def act(self, turn, explore):
            turn.actions[:] = to_game(model.predict(env.normalize_obs(turn.obs), deterministic=True)[0])

    game.reset(range(MATCHES))  # loads the compiled code
    game.step(np.zeros((MATCHES, spaces.action_size), np.float32))
    torch.set_num_threads(TASK["peer_threads"])
    seen, done = (
        gymnasium.spaces.Box(-b, b, (n,)) for b, n in ((np.inf, spaces.size), (1, spaces.action_size))
    )
    env = VecNormalize(Matches(MATCHES, seen, done), gamma=0.987)
    # Its defaults suit one environment, and are many times slower here.
    model = PPO(
        "MlpPolicy", env, learning_rate=1e-3, n_steps=32, batch_size=512, n_epochs=4, gamma=0.987,
        gae_lambda=0.9, policy_kwargs={"log_std_init": -0.7}, seed=TASK["seed"], device="cpu",
    )  # fmt: skip

    def advance(steps):
        return model.learn(steps - model.num_timesteps, reset_num_timesteps=False).num_timesteps

    return advance, Greedy(spaces, Settings(), {})


def win_rate(policy):
    seeds = range(60)
    contest = INFO.contest(len(seeds), OPTIONS)
    side = sides(contest, seeds)
    played = play_matches(contest, [policy, TASK["opponent"]], side, seeds, longest=10_000)
    return played.results(contest.teams, side).mean()


def main():
    advance, policy = ours() if TASK["side"] == "gamebots" else sb3()
    steps, rate, spent = 0, 0.0, np.zeros(2)
    while rate < TASK["win_rate"] and spent[0] < (TASK["seconds"] or 300):
        before = np.array([time.perf_counter(), time.process_time()])
        steps = advance(max(int(1.2 * steps), 100_000))
        spent += np.array([time.perf_counter(), time.process_time()]) - before
        rate = win_rate(policy)
    print(json.dumps({"steps": steps, "seconds": spent[0], "cpu_seconds": spent[1], "win_rate": rate}))


if __name__ == "__main__":
    main()
