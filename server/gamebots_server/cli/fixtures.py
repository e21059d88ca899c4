"""The matches that `match` and `tournament` play, between players named on the command line."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from gamebots.confidence import share_interval
from gamebots.contests import DRAW, LOSS, SCRIPTED, WIN, Player, make_contest, play_matches, script_for, sides
from gamebots.errors import GamebotsError
from gamebots.replay import Recorder
from gamebots_server.cli.common import check_can_play, game_and_options
from gamebots_server.cli.contest_options import judged, read_named_bot
from gamebots_server.home import Home
from gamebots_server.launch.scoring import Tell, match_results
from gamebots_server.launch.troupe import Launch, Role
from gamebots_server.league.table import Member, Table

_AT_ONCE = 256


class Fixtures:
    """Matches of one game between named players, all of whom are checked first."""

    def __init__(self, game: str, options: list[str] | None, home: Home, names: list[str]) -> None:
        self._game = game
        self._info, self._options = game_and_options(game, options)
        sample = make_contest(game, self._info, 1, self._options)
        self._players: dict[str, Player] = {}
        for name in names:
            if name.startswith(SCRIPTED):
                self._players[name] = name.removeprefix(SCRIPTED)
                script_for(sample, self._players[name])
            else:
                stored = read_named_bot(home, name)
                check_can_play(name, stored, game, sample.spaces)
                self._players[name] = stored.policy

    def play(
        self,
        ours: str,
        theirs: str,
        seeds: range,
        skill: float = 1.0,
        tell: Tell = lambda done: None,
        replays: Path | None = None,
    ) -> tuple[list[float], dict[str, list[float]]]:
        """Our results, and each side's tallies."""
        results: list[float] = []
        totals: Any = 0.0
        for first in range(0, len(seeds), _AT_ONCE):
            some = seeds[first : first + _AT_ONCE]
            contest = make_contest(self._game, self._info, len(some), self._options)
            side, recorder = sides(contest, some), Recorder(contest) if replays else None
            players = [self._players[ours], self._players[theirs]]
            played = play_matches(
                contest, players, side, some, recorder.add if recorder else None, skill=skill
            )
            if replays and recorder:
                replays.mkdir(parents=True, exist_ok=True)
                for index, seed in enumerate(some):
                    names = [(ours, theirs)[each] for each in side[index]]
                    replay = recorder.replay(index, self._game, self._options, seed, names, played)
                    replay.save(replays / f"{seed}.replay")
            results += played.results(contest.teams, side).tolist()
            totals += np.array([played.tallies[side == each].sum(axis=0) for each in (0, 1)])
            tell(len(results))
        return results, dict(zip(contest.tally_names, totals.T.tolist(), strict=True))

    def standings(self, seeds: range, tell: Tell) -> list[dict[str, Any]]:
        """Every pair plays on every seed. The strongest comes first."""
        played: list[tuple[str, str, float]] = []
        for ours, theirs in itertools.combinations(self._players, 2):
            played += [(ours, theirs, result) for result in self.play(ours, theirs, seeds)[0]]
            tell(len(played))
        table = Table(self._game, {name: Member(name) for name in self._players})
        table.record_all(played, np.random.default_rng(seeds[0]))
        return [
            {"name": member.name, "rating": member.rating, "deviation": member.doubt}
            | summary(
                np.repeat([WIN, DRAW, LOSS], np.sum(list(member.results.values()), axis=0)).tolist(), None
            )
            | {"against": {name: member.share(name) for name in self._players if name != member.name}}
            for member in sorted(table.members.values(), key=lambda member: -member.rating)
        ]


def launched_results(
    launch: Launch, home: Home, ours: str, theirs: str, matches: int, seed: int, skill: float, tell: Tell
) -> list[float]:
    roles = []
    for name in (ours, theirs):
        if name.startswith(SCRIPTED):
            raise GamebotsError(
                f"A launched game has no {name}. To score a bot against your own AI, use eval."
            )
        stored = read_named_bot(home, name)
        roles.append(Role(name, stored.card, stored.policy))
    return match_results(launch, roles[0]._replace(skill=skill), [roles[1]] * matches, seed, tell)[0]


def summary(results: list[float], at_least: float | None) -> dict[str, Any]:
    share = sum(results) / len(results)
    counts = {"wins": results.count(WIN), "losses": results.count(LOSS), "draws": results.count(DRAW)}
    return (
        counts
        | {"matches": len(results), "win_rate": share}
        | judged(share_interval(share, len(results)), at_least)
    )
