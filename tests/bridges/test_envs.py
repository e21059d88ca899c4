import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

import gamebots.envs.parallel  # noqa: F401
from gamebots.errors import GamebotsError
from gamebots.gym_game import GymGame
from gamebots.registry import find_game

GAMES = ["tennis", "arena", "cartpole", "cartpole-discrete", "mountaincar", "mountaincar-discrete"]
SHORT = {"tennis": {"games": 0}, "arena": {"seconds": 20, "players": 4, "teams": 2}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", GAMES)
def test_every_game_passes_gymnasiums_checker(game):
    check_env(gym.make(f"gamebots/{game}-v0").unwrapped)


@pytest.mark.parametrize("game", ["arena", "tennis", "cartpole-discrete"])
def test_a_game_is_the_same_after_going_out_through_gymnasium_and_back(game):
    info, rng = find_game(game), np.random.default_rng(0)
    direct, round_trip = info.make(1, info.options()), GymGame([gym.make(f"gamebots/{game}-v0")])
    spaces, endings = direct.spaces, 0
    assert not spaces.differences(round_trip.spaces)
    for each in (direct, round_trip):
        each.reset([7])
    while endings < 2:
        action = np.array([[*rng.uniform(*spaces.bounds), *map(rng.integers, spaces.choices)]], np.float32)
        for each in (direct, round_trip):
            each.step(action)
        for ours, theirs in zip(direct.frame[:4], round_trip.frame[:4], strict=True):
            assert (ours == theirs).all()
        endings += bool(direct.frame.ending[0])


@pytest.mark.parametrize("game", SHORT)
def test_contests_pass_pettingzoos_checkers(game):
    def make():
        return pettingzoo.make("parallel", f"gamebots/{game}-v0", **SHORT[game])

    parallel_api_test(make(), num_cycles=350)
    parallel_seed_test(make, num_cycles=20)
    api_test(parallel_to_aec(make()), num_cycles=20)


def test_a_parallel_episode_is_a_match_of_many_lives():
    env, lives = pettingzoo.make("parallel", "gamebots/tennis-v0", games=0), 0
    env.reset(seed=0)
    env.action_space("player_0").seed(0)
    while env.agents:
        *_, dead, cut, infos = env.step(
            {agent: env.action_space("player_0").sample() for agent in env.agents}
        )
        lives += infos["player_0"]["life_ended"]
    assert lives >= 7 and all(dead[agent] or cut[agent] for agent in env.possible_agents)
    assert sorted(info["points"] for info in infos.values()) == [0, 1]
    with pytest.raises(GamebotsError, match="reset"):
        env.step({})


def test_a_game_vectorises_and_survives_a_render_mode_that_a_library_asks_for():
    with pytest.warns(UserWarning, match="render_mode"):
        envs = gym.make_vec("gamebots/tennis-v0", 2, "sync", render_mode="rgb_array")
    envs.reset(seed=0)
    envs.action_space.seed(0)
    steps = [envs.step(envs.action_space.sample()) for _ in range(200)]
    assert envs.render_mode is None and all(step[0] in envs.observation_space for step in steps)
    assert sum(step[2].sum() for step in steps) > 2


def test_a_borrowed_environment_is_closed_with_its_game():
    env, closings = gym.make("CartPole-v1"), []
    env.close = lambda: closings.append(1)
    game = GymGame([env])
    assert not closings
    del game
    assert closings == [1]


def test_wrong_options_and_actions_are_named():
    with pytest.raises(GamebotsError, match="Did you mean 'opponent'"):
        gym.make("gamebots/tennis-v0", oponent="pro")
    env = gym.make("gamebots/cartpole-discrete-v0").unwrapped
    env.reset(seed=0)
    for action in (2, -1, 0.5, [0, 1], "left", np.nan):
        with pytest.raises(GamebotsError, match=r"is not in Discrete\(2\)"):
            env.step(action)
