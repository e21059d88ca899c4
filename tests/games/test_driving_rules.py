import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots.game import GOING, TERMINATED, TRUNCATED
from gamebots_games.cartpole.rules import CartPole
from gamebots_games.mountaincar.rules import MountainCar


def balance(obs):
    return float(obs @ [0.1, 0.3, 5.0, 1.0] > 0) * 2 - 1


def rock(obs):
    return 1.0 if obs[1] > 0 else -1.0


GAMES = pytest.mark.parametrize("kind", [CartPole, MountainCar])


@pytest.mark.parametrize(
    ("kind", "env_id", "skill"), [(CartPole, "CartPole-v1", balance), (MountainCar, "MountainCar-v0", rock)]
)
def test_the_discrete_game_is_gymnasiums_step_for_step(kind, env_id, skill):
    game, env, rng, endings = kind(1, discrete=True), gymnasium.make(env_id), np.random.default_rng(0), set()
    for episode in range(12):
        game.reset([episode])
        env.reset(seed=episode)
        ending = GOING
        while ending == GOING:
            # An upright pole doubles any rounding error every few steps, so each step starts level.
            env.unwrapped.state = game.states[0].copy()
            action = game.action_for(skill(game.states[0]) if episode % 2 else rng.uniform(-1, 1))
            obs, reward, terminated, truncated, _ = env.step(int(action[0]))
            game.step(action[None])
            ending = TERMINATED if terminated else TRUNCATED if truncated else GOING
            np.testing.assert_allclose(game.states[0], env.unwrapped.state, rtol=0, atol=1e-12)
            np.testing.assert_allclose(game.frame.obs[0], obs, rtol=1e-6)
            assert (game.frame.reward[0], game.frame.ending[0]) == (reward, ending)
        endings.add(ending)
    assert endings == {TERMINATED, TRUNCATED}


@GAMES
@settings(deadline=None, max_examples=20)
@given(seed=st.integers(0, 2**31), pushes=st.lists(st.sampled_from([-1.0, 1.0, -7.0, 7.0]), max_size=60))
def test_a_full_push_equals_the_discrete_one_and_more_is_clipped(kind, seed, pushes):
    smooth, discrete = kind(1), kind(1, discrete=True)
    smooth.reset([seed])
    discrete.reset([seed])
    for push in pushes:
        smooth.step(np.array([[push]]))
        discrete.step(discrete.action_for(np.sign(push))[None])
        assert (smooth.frame.obs == discrete.frame.obs).all()


@GAMES
def test_a_match_depends_on_its_own_seed_and_actions_alone(kind):
    many, one = kind(3), kind(1)
    many.reset([4, 5, 6])
    one.reset([5])
    for actions in np.random.default_rng(0).uniform(-1, 1, (1100, 3, 1)).astype(np.float32):
        many.step(actions)
        one.step(actions[1:2])
        assert (many.frame.obs[1] == one.frame.obs[0]).all()
    assert (many.frame.obs[0] != many.frame.obs[1]).any()


def test_the_engine_alone_cannot_climb_and_a_new_life_follows_the_limit():
    game = MountainCar(1)
    for _ in range(999):
        assert game.frame.ending[0] == GOING
        game.step(np.ones((1, 1)))
        assert game.frame.reward[0] == game.frame.score[0] == -1
    assert game.frame.ending[0] == TRUNCATED
    game.step(np.ones((1, 1)))
    assert (game.frame.ending[0], game.frame.reward[0], game.frame.obs[0, 1]) == (GOING, 0, 0)
    assert -0.6 <= game.frame.obs[0, 0] <= -0.4
