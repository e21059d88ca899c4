import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Sequence, Tuple
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots.botfile import StoredBot
from gamebots.errors import GamebotsError
from gamebots.gym_game import GymGame, GymOptions
from gamebots.gym_spaces import Translation
from gamebots.headless import Training, episode_scores
from gamebots.protocol import check_spaces
from gamebots.registry import find_game

LEAVES = [
    Box(-1, 2, (2,)),
    Box(0.0, 0.1, (2, 2), np.float64),
    Box(-3, 3, ()),
    Box(-2, 1, (2,), np.int8),
    Discrete(3, start=-1),
    MultiDiscrete([[2, 3]], start=[[5, 0]]),
    MultiBinary(2),
]
SPACES = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(Tuple)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(Dict)
    ),
    max_leaves=5,
)


@settings(max_examples=60)
@given(seen=SPACES, done=SPACES, seed=st.integers(0, 1000))
def test_any_nesting_of_spaces_translates(seen, done, seed):
    translation, rng = Translation(seen, done), np.random.default_rng(seed)
    spaces = translation.spaces
    check_spaces(spaces)
    seen.seed(seed)
    assert np.shape((translation.flatten or np.asarray)(seen.sample())) == (spaces.size,)
    for row in (
        [*spaces.bounds[0], *[0] * len(spaces.choices)],
        [*spaces.bounds[1], *spaces.choice_sizes - 1],
        [*rng.uniform(*spaces.bounds), *map(rng.integers, spaces.choices)],
    ):
        assert translation.to_env(np.array(row, np.float32)) in done


def test_continuous_values_come_before_choices():
    done = Tuple([Discrete(3, start=1), Dict(aim=Box(-1, 1, (2,)), fire=MultiBinary(1)), Box(0, 5, (1,))])
    translation = Translation(Box(0, 1, (1,)), done)
    assert (translation.spaces.high, translation.spaces.choices) == ((1, 1, 5), (3, 2))
    gear, gun, speed = translation.to_env(np.array([0.5, -0.5, 4, 2, 1], np.float32))
    assert (gear, gun["aim"].tolist(), gun["fire"].tolist(), speed.tolist()) == (3, [0.5, -0.5], [1], [4])
    nested = (np.array([0, 1, 1]), {"aim": None, "fire": np.array([0])}, None)
    assert (
        translation.flags(nested).tolist() == translation.flags([0, 1, 1, 1, 0]).tolist() == [0, 1, 1, 1, 0]
    )
    with pytest.raises(GamebotsError, match="5 options: it has 2"):
        translation.flags([1, 1])


@pytest.mark.parametrize(
    ("seen", "done", "told"),
    [
        (Sequence(Discrete(2)), Discrete(2), "no fixed length"),
        (Discrete(2), Dict(push=Box(-np.inf, 1, (1,))), "finite bounds"),
        (Discrete(2), Box(0, 10**6, (1,), np.int64), "options"),
    ],
)
def test_spaces_that_cannot_be_played_are_named(seen, done, told):
    with pytest.raises(GamebotsError, match=told):
        Translation(seen, done)


class Doors(gym.Env):
    """One door is locked. Open the one that the sign names, and push as hard as it says."""

    action_space = Dict(door=Discrete(3), push=Box(-1, 1, (1,)))

    def __init__(self, where):
        self.where = where
        parts = {"sign": Tuple([Discrete(3), Box(-1, 1, (1,))])}
        self.observation_space = Dict(parts | ({"action_mask": MultiBinary(3)} if where == "obs" else {}))
        if where == "method":
            self.action_masks = lambda: self.open

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = int(self.np_random.integers(3)), self.np_random.uniform(-1, 1, 1).astype(np.float32)
        self.open = (np.arange(3) != (self.sign[0] + 1) % 3).astype(np.int8)
        mask = {"action_mask": self.open}
        return {"sign": self.sign} | (
            mask if self.where == "obs" else {}
        ), mask if self.where == "info" else {}

    def step(self, action):
        assert self.open[action["door"]]
        reward = (action["door"] == self.sign[0]) - abs(action["push"] - self.sign[1])[0]
        obs, info = self.reset()
        return obs, reward, True, False, info


@pytest.mark.parametrize("where", ["obs", "info", "method"])
def test_a_bot_learns_nested_spaces_within_the_mask(where):
    game = GymGame([Doors(where)])
    assert game.spaces.size == 4
    learner = StoredBot.blank(game.spaces, "auto", {}, 0).learner()
    Training(game, learner, 0).advance(1000)
    assert episode_scores(GymGame([Doors(where) for _ in range(20)]), learner.policy).mean() > 0.7


def test_kwargs_reach_the_environment():
    info = find_game("gym:Pendulum-v1")
    assert info.make(1, GymOptions(kwargs='{"g": 3.7}')).envs[0].unwrapped.g == 3.7
    for kwargs, told in (("g=3", "JSON object"), ('{"gee": 1}', "gee")):
        with pytest.raises(GamebotsError, match=told):
            info.make(1, GymOptions(kwargs=kwargs))
