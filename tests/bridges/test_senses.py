import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamebots
from gamebots.senses import Afterlife, Nearest, team_rewards

NUMBERS = st.integers(-1000, 1000)


def test_the_nearest_come_first_and_empty_slots_are_zero():
    enemies = Nearest("enemy", 3, ["dx", "health"])
    assert enemies.names[:4] == ["enemy1_present", "enemy1_dx", "enemy1_health", "enemy2_present"]
    assert enemies([[9, 0.5], [0, 0]], [9, 0]).tolist() == [1, 0, 0, 1, 9, 0.5, 0, 0, 0]
    assert enemies([], []).tolist() == [0] * 9
    for things, distances in (([[1, 2]], []), ([[1]], [1]), ([], [1]), ([[1, 2], [1]], [1, 2])):
        with pytest.raises(gamebots.GamebotsError, match="row of 2 numbers"):
            enemies(things, distances)


@given(st.lists(NUMBERS, unique=True), st.integers(1, 5))
def test_the_order_of_things_does_not_matter(distances, k):
    slots = Nearest("thing", k, ["gap"])([[gap] for gap in distances], distances).reshape(k, 2)
    assert slots[slots[:, 0] == 1, 1].tolist() == sorted(distances)[:k]


def test_rewards_move_towards_the_teams_mean():
    assert team_rewards([4, 0, 1], ["red", "red", "blue"]).tolist() == [3, 1, 1]
    assert team_rewards([4, 0], spirit=1).tolist() == [2, 2]
    with pytest.raises(gamebots.GamebotsError, match="for each agent"):
        team_rewards([1, 2], ["red"])


@given(st.lists(st.tuples(NUMBERS, st.integers(0, 2))), st.floats(0, 1))
def test_sharing_keeps_each_teams_total(agents, spirit):
    rewards, teams = np.array(agents, int).reshape(-1, 2).T
    shared = team_rewards(rewards, teams.tolist(), spirit)
    assert np.bincount(teams, shared) == pytest.approx(np.bincount(teams, rewards), abs=0.01)


def test_a_reward_after_death_counts_for_the_life_that_earned_it(server, wire):
    with gamebots.connect("grenadier", 1, choices=[2], address=server.address, lockstep=True) as bot:
        afterlife = Afterlife(bot, frames=2)
        bot.act_batch(["a", "b"], [[0], [0]])
        afterlife.bury("a", [1], reward=-1)
        with pytest.raises(gamebots.GamebotsError, match="buried already"):
            afterlife.bury("a", [1])
        afterlife.tick()
        assert afterlife.credit("a", 5) and not afterlife.credit("b", 5)
        afterlife.tick()
        assert not afterlife.credit("a", 100)
        afterlife.bury("b", [1], reward=2)
        afterlife.flush()
    status = wire.status_of("grenadier")
    assert (status["steps"], status["recent_return"]) == (2, 3)
