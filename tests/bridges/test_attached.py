import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import gamebots.envs  # noqa: F401
from gamebots.client.local_server import find_server
from gamebots.errors import GamebotsError
from gamebots_server.attached import AttachedEnv
from server_support import Wire, eventually

WALKER = [sys.executable, str(Path(__file__).with_name("walker_game.py"))]
join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join


def test_a_launched_game_passes_the_checker_and_obeys():
    with gym.make("gamebots/attached-v0", run=join([*WALKER, "short"])) as env:
        check_env(env.unwrapped)
        first, _ = env.reset(seed=5)
        assert (env.reset(seed=6)[0] != first).all() and (env.reset(seed=5)[0] == first).all()
        for _ in range(5):  # the game ends after three lives, and is started again
            (obs, info), terminated = env.reset(), False
            while not terminated:
                assert info["action_mask"][1].tolist() == [1, 1, obs[0] > 0]
                after, reward, terminated, truncated, info = env.step(([0.5], 1))
                assert (reward, after[0] - obs[0]) == pytest.approx((0.35, 0.35), abs=1e-5) and not truncated
                obs = after
            assert obs[0] > 2


def test_one_agent_is_driven_at_a_time_and_a_lost_frame_truncates(tmp_path):
    def game():
        with Wire(eventually(lambda: find_server(tmp_path))) as wire:
            session = wire.hello("crowd", clock="lockstep")["session"]
            states = [
                {"ids": ["a", "b"], "obs": [[1, 0], [2, 0]]},
                {"ids": ["b"], "obs": [[2, 1]], "reward": [9]},
                {"ids": ["b", "a"], "obs": [[2, 2], [1, 1]], "reward": [9, 3], "terminated": [0, 1]},
                {"ids": ["b"], "obs": [[2, 3]]},
                {"ids": ["b"], "obs": [[2, 5]], "prev": 99},
                {"ids": ["b"], "obs": [[2]]},
            ]
            return [wire.ask("state", session=session, **state).get("actions") for state in states]

    with ThreadPoolExecutor() as pool:
        playing = pool.submit(game)
        with AttachedEnv(address="tcp://127.0.0.1:*", home=tmp_path) as env:

            def step(action):
                obs, *rest, _ = env.step(np.array([action]))
                return obs.tolist(), *rest

            assert env.reset()[0].tolist() == [1, 0]
            assert step(0.25) == ([1, 1], 3, True, False)
            assert env.reset()[0].tolist() == [2, 3]
            assert step(7) == ([2, 3], 0, False, True)
            assert env.reset()[0].tolist() == env.reset()[0].tolist() == [2, 5]
            with pytest.raises(GamebotsError, match="obs has a row of 1"):
                step(-0.5)
        actions = playing.result()
    assert (actions[0][0], actions[3], actions[4]) == ([0.25], [[1]], [[-0.5]])
    assert find_server(tmp_path) is None


def test_a_game_that_never_comes_is_reported(tmp_path):
    with pytest.raises(GamebotsError, match="sent nothing"):
        AttachedEnv(address="tcp://127.0.0.1:*", home=tmp_path, patience=0)
    with pytest.raises(GamebotsError, match="ended before it had played"):
        AttachedEnv(run=join([sys.executable, "-c", "pass"]))
