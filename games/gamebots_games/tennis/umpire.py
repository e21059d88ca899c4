"""The score and the calls, in words."""

from collections.abc import Sequence

from gamebots_games.tennis.state import Call, Record

_CALLS = {Call.DOUBLE_FAULT: "Double fault"}


def in_tiebreak(match: Record, players: Sequence[Record]) -> bool:
    return all(player.games == match.games_to_win for player in players)


def point_scores(match: Record, players: Sequence[Record]) -> list[str]:
    points = [int(player.points) for player in players]
    if in_tiebreak(match, players):
        return [str(count) for count in points]
    if min(points) >= 3:
        return ["AD" if count > min(points) else "40" for count in points]
    return [("0", "15", "30", "40")[count] for count in points]


def call_text(match: Record, call: Call) -> str:
    if match.drill and call == Call.WINNER:
        return "Missed"
    return _CALLS.get(call, call.name.capitalize())


def situation(match: Record, players: Sequence[Record], names: Sequence[str]) -> str:
    """What the umpire would add to the score, if anything."""
    points = [int(player.points) for player in players]
    tiebreak = in_tiebreak(match, players)
    if match.over:
        return f"Game, set and match: {names[match.winner]}"
    if points == [0, 0]:
        if tiebreak:
            return "Tiebreak"
        return f"Game: {names[match.winner]}" if any(player.games for player in players) else ""
    leader = int(points[1] > points[0])
    if points[0] == points[1]:
        return "Deuce" if points[0] >= 3 and not tiebreak else ""
    if points[leader] < (6 if tiebreak else 3):
        return ""
    games = players[leader].games + 1
    if tiebreak or games >= max(match.games_to_win, players[1 - leader].games + 2):
        return "Match point"
    return "Game point" if leader == match.server else "Break point"
