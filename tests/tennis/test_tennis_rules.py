import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gamebots.errors import GamebotsError
from gamebots.game import OUTSIDE, TERMINATED
from gamebots_games.tennis import TENNIS, TennisOptions, yardsticks
from gamebots_games.tennis.ball import fly, mark, rise_for
from gamebots_games.tennis.court import HALF_LENGTH, HALF_WIDTH, SERVICE_LINE
from gamebots_games.tennis.senses import SPACES
from gamebots_games.tennis.state import ACTION_NAMES, LEVELS, MATCH, REWARD_NAMES, TALLY_NAMES
from gamebots_games.tennis.yardsticks import drill_rates, run_to_ball, stand_still

seeds = st.integers(0, 2**31)


def launched(x=0.0, y=-12.0, z=1.0, vx=0.0, vy=20.0, vz=5.5, spin=0.0, serve=False):
    match = np.zeros(1, MATCH)[0]
    ball = match.ball
    ball.x, ball.y, ball.z, ball.vx, ball.vy, ball.vz, ball.spin = x, y, z, vx, vy, vz, spin
    mark(match, 1.0, serve)
    return match


def column(obs, name):
    return obs[:, SPACES.observation_names.index(name)]


def test_importing_the_game_loads_nothing_heavy():
    check = "import sys, gamebots_games.tennis; sys.exit(bool({'numba', 'pygame'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_drag_and_topspin_shorten_a_flight():
    in_a_vacuum = -12 + 20 * (5.5 + np.sqrt(5.5**2 + 2 * 9.81)) / 9.81
    assert launched(spin=1.0).land_y < launched().land_y < launched(spin=-1.0).land_y < in_a_vacuum


@settings(deadline=None)
@given(vx=st.floats(-6, 6), vy=st.floats(5, 32), vz=st.floats(-3, 12), spin=st.floats(-1, 1))
def test_the_ball_lands_on_its_marker_and_is_good_only_in_court(vx, vy, vz, spin):
    match = launched(vx=vx, vy=vy, vz=vz, spin=spin)
    ball = match.ball
    while not ball.bounces + ball.netted:
        fly(ball)
    assert (ball.x, ball.y) == (match.land_x, match.land_y)
    in_court = abs(ball.x) <= HALF_WIDTH + 0.033 and 0 < ball.y <= HALF_LENGTH + 0.033
    assert (match.margin >= 0) == in_court


def test_a_low_ball_hits_the_net():
    match = launched(vy=28.0, vz=2.0)
    assert match.probe.netted and match.margin < 0


@pytest.mark.parametrize(
    ("x", "depth", "good"), [(-2, 5, True), (2, 5, False), (-2, SERVICE_LINE + 1, False), (-4.6, 5, False)]
)
def test_a_serve_must_land_in_the_box_across_from_it(x, depth, good):
    vz = rise_for(depth + 12.0, 2.7, 22.0, 0.0)
    match = launched(x=1.0, z=2.7, vx=22 * (x - 1) / (depth + 12), vy=22.0, vz=vz, serve=True)
    assert (match.land_x, match.land_y) == pytest.approx((x, depth), abs=0.3)
    assert (match.margin >= 0) == good


def test_the_drill_needs_running_and_a_sensible_stroke():
    assert drill_rates(stand_still, 4000)[0] < 0.25
    assert drill_rates(run_to_ball, 1000)[1] > 0.95
    assert drill_rates(yardsticks.randomised(run_to_ball), 1000)[1] < 0.6


@pytest.mark.parametrize(
    ("part", "value"), [("aim", -1), ("aim", 1), ("lift", -1), ("lift", 1), ("power", -1)]
)
def test_an_extreme_stroke_mostly_misses(part, value):
    extreme = value * np.eye(6, dtype=np.float32)[ACTION_NAMES.index(part)]
    assert drill_rates(lambda obs: run_to_ball(obs) + extreme, 500)[1] < 0.5


def test_feeds_cover_the_court_and_vary_in_pace_and_spin():
    marks = TENNIS.make(2000, TennisOptions()).matches
    cells, _, _ = np.histogram2d(marks["land_x"], -marks["land_y"], 4, [(-4.1, 4.1), (4, 11.8)])
    assert cells.min() > 50
    assert np.ptp(marks["ball"]["vy"]) > 9 and np.ptp(marks["ball"]["spin"]) > 1.5


@pytest.mark.parametrize(("weaker", "stronger"), list(pairwise(LEVELS)))
def test_each_level_beats_the_one_below(weaker, stronger):
    assert yardsticks.scripted_matches(stronger, weaker, 100)[0] >= 0.8


@settings(deadline=None, max_examples=10)
@given(seed=seeds, opponent=st.sampled_from(["machine", "club"]))
def test_a_match_depends_on_its_own_seed_and_actions_alone(seed, opponent):
    alone, among = (TENNIS.make(count, TennisOptions(opponent=opponent)) for count in (1, 3))
    among.step(np.ones((3, 6)))
    alone.reset([seed])
    among.reset([seed + 1, seed, seed + 2])
    for _ in range(200):
        alone.step(run_to_ball(alone.frame.obs))
        among.step(run_to_ball(among.frame.obs))
        for mine, theirs in zip(alone.frame, among.frame, strict=True):
            assert np.array_equal(mine[0], theirs[1])
    assert not np.array_equal(among.frame.obs[0], among.frame.obs[1])


def test_frame_by_frame_is_the_same_match():
    headless, windowed = (TENNIS.make(1, TennisOptions(opponent="pro")) for _ in range(2))
    for _ in range(1500):
        actions, beginning = run_to_ball(headless.frame.obs), headless.frame.ending[0]
        headless.step(actions)
        reward = 0.0
        for _ in range(1 if beginning else 4):
            windowed.step(actions, frames=1)
            reward += windowed.frame.reward[0]
            if windowed.frame.ending[0]:
                break
        assert np.array_equal(headless.frame.obs, windowed.frame.obs)
        assert reward == pytest.approx(headless.frame.reward[0], abs=1e-4)
    assert headless.players["tallies"].any()


@settings(deadline=None, max_examples=25)
@given(
    seed=seeds,
    moves=arrays(np.float32, (5, 2, 6), elements=st.floats(-1, 1, width=32) | st.floats(width=32)),
    hold=st.integers(1, 40),
)
def test_any_actions_keep_a_match_finite_and_let_it_end(seed, moves, hold):
    game = TENNIS.contest(1, TennisOptions(games=0))
    game.reset([seed])
    for step in range(20_000):
        game.step(moves[step // hold % len(moves)])
        assert np.isfinite(game.frame.obs).all() and np.isfinite(game.frame.reward).all()
        assert ((game.places >= 0) & (game.places <= 1)).all()
        if game.over[0]:
            break
    assert game.over[0] and sorted(game.points) == [0, 1]
    assert (game.frame.ending == TERMINATED).all()
    game.step(moves[0])
    assert not any(part.any() for part in (game.over, game.points, game.tallies, *game.frame[1:3]))


def test_both_ends_look_and_play_alike():
    game = TENNIS.contest(400, TennisOptions())
    assert game.spaces == TENNIS.make(1, TennisOptions()).spaces
    serving = column(game.frame.obs, "serving") > 0
    assert set(np.flatnonzero(serving) % 2) == {0, 1}
    assert len(np.unique(game.frame.obs[serving], axis=0)) == 1
    won = np.zeros(2)
    for _ in range(600):
        game.step(run_to_ball(game.frame.obs) + np.float32([0, 0, 0.4, 0, 0.5, 0.5]))
        won += game.frame.score.reshape(-1, 2).sum(axis=0)
    assert won[0] / won.sum() == pytest.approx(0.5, abs=0.04)


def test_a_script_ignores_its_rows_action():
    games = [TENNIS.contest(1, TennisOptions()) for _ in range(2)]
    for game, ignored in zip(games, (-1, 1), strict=True):
        game.scripts[:] = OUTSIDE, LEVELS.index("pro")
        for _ in range(300):
            game.step(np.float32([[0] * 6, [ignored] * 6]))
    assert np.array_equal(games[0].frame.obs, games[1].frame.obs)


def test_a_second_bad_serve_loses_the_point():
    game = TENNIS.contest(1, TennisOptions())
    server, second_serves = game.matches["server"][0], 0
    while not game.frame.ending.any():
        game.step(np.float32([[0, 0, 0, -1, 0, 0]] * 2))
        second_serves += column(game.frame.obs, "second_serve")[0]
    assert second_serves and game.frame.score[1 - server] == 1
    tallies = dict(zip(TALLY_NAMES, game.tallies[server], strict=True))
    assert (tallies["shots"], tallies["double_faults"], tallies["points"]) == (2, 1, 0)


def test_a_long_rally_pays_nothing_and_the_point_decides():
    game = TENNIS.make(100, TennisOptions(opponent="club"))
    totals, points = np.zeros(100), []
    for _ in range(1000):
        game.step(run_to_ball(game.frame.obs))
        assert game.frame.parts.shape == (100, len(REWARD_NAMES))
        np.testing.assert_allclose(game.frame.parts.sum(axis=1), game.frame.reward, atol=1e-5)
        totals += game.frame.reward
        ended = game.frame.ending > 0
        points += zip(game.frame.score[ended], game.matches["strokes"][ended], totals[ended], strict=True)
        totals[ended] = 0
    won, strokes, total = np.array(points).T
    assert strokes[won == 0].max() > 10
    assert total[won == 0].max() < 0 < total[won == 1].min()
    assert total.max() <= 4.5 + 1e-4  # the point, and the one stroke that won it


def test_coming_forward_pays_in_one_part_what_it_costs_in_another_but_not_before_a_return():
    game = TENNIS.contest(1, TennisOptions())
    game.reset([0], server=0)
    paid = np.zeros((2, len(REWARD_NAMES)))
    while game.matches["strokes"][0] < 2 and not game.frame.ending.any():
        assert not paid[1, REWARD_NAMES.index("net")], "the receiver has yet to return"
        game.step(np.float32([[0, 1, 0, 0, 0, 0]] * 2))
        paid += game.frame.parts
    net, baseline = paid.T[[REWARD_NAMES.index("net"), REWARD_NAMES.index("baseline")]]
    assert net[0] == pytest.approx(0.1 * (12.085 + game.players["y"][0, 0]), abs=0.01) and net[0] > 0.3
    assert (baseline == -net).all()


@given(seed=st.integers(0, 1000), moment=st.integers(0, 60))
@settings(max_examples=20)
def test_turning_the_court_round_changes_nothing_that_a_player_sees(seed, moment):
    plain, turned = (TENNIS.contest(1, TennisOptions()) for _ in range(2))
    for game in (plain, turned):
        game.reset([seed])
        for _ in range(moment):
            game.step(run_to_ball(game.frame.obs))
    turned.turn_round()
    while not plain.frame.ending.any():
        for game in (plain, turned):
            game.step(run_to_ball(game.frame.obs))
        np.testing.assert_allclose(turned.frame.obs[::-1], plain.frame.obs, atol=1e-4)
        np.testing.assert_allclose(turned.frame.parts[::-1], plain.frame.parts, atol=1e-4)
    assert (turned.tallies[::-1] == plain.tallies).all()


def test_wrong_shapes_are_refused():
    game = TENNIS.make(2, TennisOptions())
    with pytest.raises(GamebotsError, match=r"shape \(2, 6\)"):
        game.step(np.zeros((1, 6), np.float32))
    with pytest.raises(GamebotsError, match="each of 2 matches"):
        game.reset([1])
