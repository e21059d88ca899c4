import numpy as np
import pytest

from gamebots_games.tennis import umpire
from gamebots_games.tennis.scoring import SUDDEN_DEATH, award_point
from gamebots_games.tennis.state import MATCH, PLAYER

A_GAME_EACH = "aaaabbbb"


def after(points, games=2):
    """A match in which a serves first, after the points that a and b have won."""
    match, players = np.zeros(1, MATCH)[0], list(np.zeros(2, PLAYER))
    match.games_to_win = games
    for letter in points:
        assert not match.over
        match.winner = "ab".index(letter)
        award_point(match, players[match.winner], players[1 - match.winner])
    return match, players


@pytest.mark.parametrize(
    ("points", "score", "games", "remark"),
    [
        ("aab", "30 15", [0, 0], ""),
        ("aaa", "40 0", [0, 0], "Game point"),
        ("aaabbb", "40 40", [0, 0], "Deuce"),
        ("aaabbbb", "40 AD", [0, 0], "Break point"),
        ("aaabbbba", "40 40", [0, 0], "Deuce"),
        ("aaabbbbb", "0 0", [0, 1], "Game: b"),
        ("a" * 7, "40 0", [1, 0], "Match point"),
        ("a" * 8, "0 0", [2, 0], "Game, set and match: a"),
        (A_GAME_EACH + "aaaa", "0 0", [2, 1], "Game: a"),
        (A_GAME_EACH + "a" * 8, "0 0", [3, 1], "Game, set and match: a"),
        (A_GAME_EACH * 2, "0 0", [2, 2], "Tiebreak"),
        (A_GAME_EACH * 2 + "ab" * 6 + "b", "6 7", [2, 2], "Match point"),
        (A_GAME_EACH * 2 + "ab" * 6 + "bb", "0 0", [2, 3], "Game, set and match: b"),
        ("ab" * (SUDDEN_DEATH - 1) + "b", "0 0", [0, 1], "Game: b"),
    ],
)
def test_the_score(points, score, games, remark):
    match, players = after(points)
    assert umpire.point_scores(match, players) == score.split()
    assert [player.games for player in players] == games
    assert umpire.situation(match, players, "ab") == remark


def test_a_full_set_is_won_six_four_or_seven_five():
    assert after(A_GAME_EACH * 4 + "a" * 8, games=6)[0].over
    assert not after(A_GAME_EACH * 5 + "a" * 4, games=6)[0].over
    assert after(A_GAME_EACH * 5 + "a" * 8, games=6)[0].over


def test_the_serve_changes_with_each_game_and_after_odd_points_of_a_tiebreak():
    points = A_GAME_EACH * 2 + "abababa"
    servers = "".join("ab"[after(points[:played])[0].server] for played in range(len(points) + 1))
    assert servers == "aaaabbbbaaaabbbb" + "abbaabba"
