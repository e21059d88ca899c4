import sys
import types

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from gamebots.botfile import StoredBot
from gamebots.contests import WIN, play_matches, sides
from gamebots.errors import GamebotsError
from gamebots.game import GOING, TERMINATED, TRUNCATED
from gamebots.headless import Training, episode_scores
from gamebots.registry import find_game

TICTACTOE = "zoo:classic/tictactoe-v3"


class Relay(ParallelEnv):
    """Each is paid its own action. The walker leaves after two steps, and time is up after three."""

    possible_agents = ("walker", "flier")

    def observation_space(self, agent):
        return Box(0, 3, (1,))

    def action_space(self, agent):
        return Discrete(5) if agent == "walker" else Box(0, 1, (1,))

    def reset(self, seed=None, options=None):
        self.agents, self.time = list(self.possible_agents), 0
        return {agent: [0] for agent in self.agents}, {}

    def step(self, actions):
        assert list(actions) == self.agents
        self.time += 1
        dead = {agent: agent == "walker" and self.time == 2 for agent in actions}
        cut = dict.fromkeys(actions, self.time == 3)
        self.agents = [agent for agent in actions if not (dead[agent] or cut[agent])]
        return {a: [self.time] for a in actions}, {a: np.sum(actions[a]) for a in actions}, dead, cut, {}


@pytest.fixture
def relay(monkeypatch):
    monkeypatch.setitem(sys.modules, "relay", types.SimpleNamespace(parallel_env=Relay))
    return find_game("zoo:relay")


def rows_of(game, action, count):
    game.reset([0])
    rows = []
    for _ in range(count):
        game.step(np.array([action], np.float32))
        rows.append((game.frame.obs[0].tolist(), game.frame.reward[0], game.frame.ending[0]))
    return rows


def test_a_lone_agents_life_ends_when_it_does(relay):
    rows = rows_of(relay.make(1, relay.options()), [4], 3)
    assert rows == [([1, 1], 4, GOING), ([2, 0], 4, TERMINATED), ([0, 1], 0, GOING)]


def test_one_bot_plays_unlike_agents_as_one_body(relay):
    rows = rows_of(relay.make(1, relay.options(agents="all")), [0.5, 4], 3)
    assert rows == [([1, 1, 1, 1], 2.25, GOING), ([2, 0, 2, 1], 2.25, GOING), ([2, 0, 3, 0], 0.25, TRUNCATED)]


def test_what_cannot_be_played_is_explained(relay):
    with pytest.raises(GamebotsError, match="cannot play both walker and flier"):
        relay.contest(1, relay.options())
    with pytest.raises(GamebotsError, match="Did you mean 'flier'"):
        relay.make(1, relay.options(agents="walker, flyer"))
    for name in ("zoo:classic/nothing-v0", "zoo:no_such_module", "zoo:json", "zoo:"):
        with pytest.raises(GamebotsError, match="cannot make"):
            find_game(name).make(1, relay.options())


def test_a_bot_learns_a_turn_based_game_and_takes_a_seat_in_a_match():
    info, seeds = find_game(TICTACTOE), range(60)
    game = info.make(1, info.options())
    learner = StoredBot.blank(game.spaces, "auto", {}, 0).learner()
    Training(game, learner, 0).advance(2500)
    exam = info.make(len(seeds), info.options())
    scores = episode_scores(exam, learner.policy, seeds)
    assert scores.mean() > 0.65  # a random first player scores 0.3
    assert episode_scores(exam, learner.policy, seeds).tolist() == scores.tolist()

    contest = info.contest(len(seeds), info.options())
    first = sides(contest, [0] * len(seeds))
    played = play_matches(contest, [learner.policy, "random"], first, seeds)
    assert not played.points.sum(axis=1).any()  # an illegal move would cost one side only
    assert (played.results(contest.teams, first) == WIN).mean() > 0.7


def test_the_second_player_starts_after_the_first_has_moved():
    info = find_game(TICTACTOE)
    game = info.make(1, info.options(agents="player_2"))
    game.reset([0])
    assert game.frame.mask.sum() == 8
