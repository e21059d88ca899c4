"""Points, games and the set."""

from gamebots.compiled import kernel
from gamebots_games.tennis.state import POINTS, Record

SUDDEN_DEATH = 16  # points that take a game without a lead of two, so that every match ends


@kernel(exact=True)
def award_point(match: Record, winner: Record, loser: Record) -> None:
    """Score a point, and settle who serves the next."""
    winner.tallies[POINTS] += 1
    winner.points += 1
    tiebreak = winner.games == match.games_to_win and loser.games == match.games_to_win
    clear = winner.points >= (7 if tiebreak else 4) and winner.points >= loser.points + 2
    turns = 0
    if clear or winner.points == SUDDEN_DEATH:
        winner.games += 1
        winner.points = loser.points = 0
        match.over = tiebreak or (winner.games >= match.games_to_win and winner.games >= loser.games + 2)
    elif tiebreak:
        turns = (winner.points + loser.points + 1) // 2
    match.server = (match.first_server + int(winner.games + loser.games) + turns) % 2
