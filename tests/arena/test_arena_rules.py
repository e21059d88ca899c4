import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebots.errors import GamebotsError
from gamebots.game import GOING, TERMINATED, TRUNCATED
from gamebots.registry import read_options
from gamebots_games.arena import ARENA, ArenaOptions, state
from gamebots_games.arena.matches import Deathmatch

ROOM = """
################
#S............S#
#..............#
#......X.......#
#..............#
#S.H........A.S#
################
"""
WEST, EAST = math.pi, 0.0


@pytest.fixture
def stage(tmp_path):
    """Makes a match in ROOM, with each player at an x, y and angle, and past its shield."""

    def make(*places, **options):
        (tmp_path / "room.txt").write_text(ROOM)
        game = Deathmatch(1, ArenaOptions(players=len(places), map=str(tmp_path / "room.txt"), **options))
        for player, (x, y, angle) in zip(game.players[0], places, strict=True):
            player.x, player.y, player.angle, player.shield, player.seen = x, y, angle, 0, 0
        act(game)
        return game

    return make


def act(game, steps=1, seats=(0,), **parts):
    """Returns each seat's reward parts, added up."""
    actions, paid = np.zeros((game.seats, 5), np.float32), 0
    for name, value in parts.items():
        actions[list(seats), state.ACTION_NAMES.index(name)] = value
    for _ in range(steps):
        game.step(actions)
        paid = paid + game.frame.parts
    return [dict(zip(game.spaces.parts, row, strict=True)) for row in paid]


def senses(game, seat=0):
    return dict(zip(game.spaces.observation_names, game.frame.obs[seat].tolist(), strict=True))


def tallies(game, seat):
    return dict(zip(game.tally_names, game.tallies[seat].tolist(), strict=True))


def random_actions(rng, rows):
    actions = rng.uniform(-1, 1, (rows, 5)).astype(np.float32)
    actions[:, 3:] = actions[:, 3:] > 0
    return actions


def test_seven_bullets_kill_and_a_new_life_starts_in_the_next_row(stage):
    game = stage((2.5, 1.5, EAST), (7.5, 1.5, EAST))
    act(game, 18, fire=1)
    assert game.frame.ending[1] == GOING
    killer, victim = act(game, fire=1)
    assert (killer["kill"], victim["death"]) == (1, -0.5)
    assert game.frame.ending.tolist() == [GOING, TERMINATED]
    assert game.points.tolist() == game.frame.score.tolist() == [1, 0]
    assert list(tallies(game, 0).values()) == [1, 0, 7, 7, 100, 0, 0]
    assert list(tallies(game, 1).values()) == [0, 1, 0, 0, 0, 100, 0]
    act(game, seats=[1], fire=1, move=1)
    assert (game.frame.ending[1], game.frame.reward[1], tallies(game, 1)["shots"]) == (GOING, 0, 0)
    assert senses(game, 1)["own_health"] == senses(game, 1)["own_shield"] == 1


def test_two_who_fire_together_die_together(stage):
    game = stage((2.5, 1.5, EAST), (7.5, 1.5, WEST))
    act(game, 19, seats=[0, 1], fire=1)
    assert game.points.tolist() == [1, 1]


@pytest.mark.parametrize("weapon", [state.RIFLE, state.LAUNCHER])
def test_cover_stops_sight_bullets_and_blasts_but_not_sound(stage, weapon):
    game = stage((2.5, 3.5, EAST), (8.4, 3.5, WEST))
    act(game, 12, fire=1, weapon=weapon)
    assert senses(game, 1)["own_health"] == 1
    assert senses(game, 1)["enemy_visible"] == 0
    assert senses(game, 1)["sound_ahead"] > 0.2


def test_a_rocket_is_seen_coming_and_its_blast_catches_a_bystander(stage):
    game = stage((2.5, 1.5, EAST), (9.5, 1.5, WEST), (9.5, 2.3, EAST))
    act(game, 4, fire=1, weapon=1)
    assert (senses(game, 1)["rocket_visible"], senses(game, 1)["own_health"]) == (1, 1)
    act(game, 7)
    assert game.players["health"][0].tolist() == [100, 30, 77]
    assert tallies(game, 0)["hits"] == 1


def test_dying_by_your_own_rocket_costs_a_point(stage):
    game = stage((1.4, 1.5, WEST), (13.5, 4.5, EAST))
    game.players["health"][0, 0] = 10
    paid = act(game, fire=1, weapon=1)[0]
    assert (game.points[0], game.frame.ending[0], paid["damage_dealt"]) == (-1, TERMINATED, 0)
    assert tallies(game, 0)["kills"] == 0


def test_bullets_pass_through_team_mates(stage):
    game = stage((2.5, 1.5, EAST), (8.5, 1.5, EAST), (5.5, 1.5, EAST), teams=2)
    act(game, fire=1)
    assert game.teams == (0, 1, 0)
    assert game.players["health"][0].tolist() == [100, 84, 100]


def test_a_shield_holds_until_its_owner_fires(stage):
    game = stage((2.5, 1.5, EAST), (7.5, 1.5, EAST))
    game.players["shield"][0, 1] = 60
    act(game, 3, fire=1)
    assert game.players["health"][0, 1] == 100
    act(game, 4, seats=[0, 1], fire=1)
    assert game.players["health"][0, 1] < 100


@pytest.mark.parametrize(
    ("bullets", "rockets", "mask"),
    [(5, 1, [1, 1, 1, 1]), (5, 0, [1, 1, 1, 0]), (0, 1, [1, 1, 0, 1]), (0, 0, [1, 0, 1, 0])],
)
def test_empty_weapons_are_masked_and_never_fire(stage, bullets, rockets, mask):
    game = stage((2.5, 1.5, EAST), (13.5, 4.5, EAST))
    me = game.players[0, 0]
    me.bullets, me.rockets = bullets, rockets
    act(game)
    assert game.frame.mask[0].tolist() == mask
    act(game, 60, fire=1, weapon=1)
    assert tallies(game, 0)["shots"] == bullets + rockets


def test_an_item_is_taken_only_when_useful_and_comes_back(stage):
    game = stage((3.5, 5.5, EAST), (13.5, 1.5, EAST))
    assert tallies(game, 0)["items"] == 0
    game.players["health"][0, 0] = 10
    act(game, 170)
    assert game.players["health"][0, 0] == 50
    act(game, 20)
    assert game.players["health"][0, 0] == 90


def test_senses_are_from_the_players_own_point_of_view(stage):
    game = stage((2.5, 1.5, EAST), (6.5, 2.5, EAST))
    front, behind = senses(game, 0), senses(game, 1)
    assert front["enemy_bearing"] == pytest.approx(math.atan2(1, 4) / state.HALF_VIEW)
    assert front["enemy_facing"] < -0.9
    assert (front["wall_-90"], front["wall_180"]) == pytest.approx((math.sqrt(0.05), math.sqrt(0.15)))
    assert not any(
        value for name, value in behind.items() if name.startswith(("enemy", "sound", "last_seen"))
    )
    act(game, turn=front["enemy_offset"] * math.sqrt(state.HALF_VIEW / state.TOP_TURN / 4))
    act(game, fire=1)
    assert senses(game, 0)["enemy_on_target"] == 1
    assert senses(game, 1)["hurt_ahead"] < -0.8


def test_a_hidden_and_silent_enemy_changes_nothing_that_a_player_senses(stage):
    one, other = (stage((6.5, 3.5, EAST), place) for place in [(9.5, 3.5, WEST), (2.5, 2.5, EAST)])
    assert senses(one) == senses(other)


def test_no_reward_can_be_farmed_without_hurting_an_enemy(stage):
    game = stage((2.5, 1.5, EAST), (7.5, 1.5, EAST))
    assert sum(act(game, 400, turn=0.6)[0].values()) <= 1e-5
    game = stage((12.5, 5.5, EAST), (1.5, 1.5, WEST), seconds=200)
    bottomless = [sum(act(game, 900, fire=1)[0].values()) for _ in range(3)]
    assert tallies(game, 0)["items"] > 10
    assert sum(bottomless) <= 0
    game = stage((3.5, 5.5, math.pi / 2), (13.5, 1.5, EAST))
    paid = act(game, 10, fire=1, weapon=1)[0]
    assert 0 < paid["healing"] < -paid["damage_taken"]


@settings(max_examples=15)
@given(seed=st.integers(0, 2**31), players=st.integers(2, 8), teams=st.sampled_from([0, 2]))
def test_any_play_keeps_the_rules(seed, players, teams):
    game, rng = (
        Deathmatch(4, ArenaOptions(players=players, teams=teams, seconds=10)),
        np.random.default_rng(seed),
    )
    game.reset(range(seed, seed + 4))
    game.scripts[:] = rng.integers(-1, 4, len(game.scripts))
    frame, bodies = game.frame, game.players
    for step in range(1, 200):
        ended, actions = frame.ending != GOING, 3 * random_actions(rng, len(frame.obs))
        actions[rng.random(actions.shape) < 0.01] = np.nan
        game.step(actions)
        assert np.abs(frame.obs).max() <= 1 + 1e-6
        assert not frame.reward[ended].any()
        np.testing.assert_allclose(game.frame.parts.sum(1), frame.reward, atol=1e-6)
        assert (
            game.maps[np.arange(4)[:, None], bodies["y"].astype(int), bodies["x"].astype(int)] < state.COVER
        ).all()
        assert game.over.tolist() == [step == 150] * 4
        assert step != 150 or np.isin(frame.ending, (TERMINATED, TRUNCATED)).all()
        assert step != 151 or not game.tallies.any()


def test_a_match_depends_on_its_own_seed_and_is_the_same_frame_by_frame():
    many, one = (Deathmatch(matches, ArenaOptions(seconds=8)) for matches in (3, 1))
    many.scripts[1::2] = one.scripts[1::2] = state.LEVELS.index("pro")
    many.scripts[3::4] = one.scripts[3::4] = state.CLASSIC
    rng = np.random.default_rng(0)
    one.tick(random_actions(rng, 4))
    many.reset([4, 5, 6])
    one.reset([5])
    for _ in range(300):
        actions = random_actions(rng, 12)
        many.step(actions)
        for _ in range(4):
            one.tick(actions[4:8])
        assert all((whole[4:8] == part).all() for whole, part in zip(many.frame, one.frame, strict=True))
    assert (many.maps[0] != many.maps[1]).any()


@pytest.mark.parametrize(("weaker", "stronger"), [(-1, 1), (1, 2), (2, 3), (1, 0), (0, 3)])
def test_each_script_beats_the_one_below(weaker, stronger):
    """From random actions (-1) up. The classic bot (0) lies between `rookie` and `pro`."""
    game, rng = Deathmatch(40, ArenaOptions(players=2)), np.random.default_rng(0)
    game.scripts[:] = [weaker, stronger] * 40
    while not game.over[0]:
        game.step(random_actions(rng, 80))
    assert (game.points[1::2] > game.points[::2]).mean() >= 0.85


@pytest.mark.parametrize(("level", "seconds"), [("rookie", 0.5), ("pro", 0.2)])
def test_a_script_takes_time_to_react(stage, level, seconds):
    game = stage((2.5, 1.5, EAST), (13.5, 1.5, EAST))
    game.scripts[0] = state.LEVELS.index(level)
    act(game, int(seconds * 15))
    assert tallies(game, 0)["shots"] == 0
    act(game, 15)
    assert tallies(game, 0)["shots"] > 0


def test_a_lone_agent_meets_scripts():
    game = ARENA.make(5, ArenaOptions(opponent="pro"))
    deaths = 0
    for _ in range(600):
        game.step(np.zeros((5, 5)))
        deaths += (game.frame.ending == TERMINATED).sum()
    assert game.frame.obs.shape == (5, game.spaces.size)
    assert deaths >= 5


@pytest.mark.parametrize(
    ("given", "message"),
    [({"players": 9}, "players"), ({"players": "2", "teams": "3"}, "cannot make 3 teams")],
)
def test_bad_options_are_refused(given, message):
    with pytest.raises(GamebotsError, match=message):
        read_options(given, ArenaOptions, "option")
