"""Matches between bots and scripted players, with no socket and no window. One seed gives one match."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gamebots.arrays import Doubles, Floats, Ints
from gamebots.errors import GamebotsError, unknown
from gamebots.game import OUTSIDE, Contest, Frame, GameInfo
from gamebots.headless import LONGEST_EPISODE, Seats
from gamebots.learner import Policy
from gamebots.lives import FAULTS

Player = Policy | str  # a bot, or the level of a scripted player
SCRIPTED = "scripted:"  # what a level starts with, where bots are named too
WIN, DRAW, LOSS = 1.0, 0.5, 0.0


def make_contest(game: str, info: GameInfo, matches: int, options: Any) -> Contest:
    if info.contest is None:
        raise GamebotsError(f"{game} has one seat, so there is nobody to play against. Use train and eval.")
    return info.contest(matches, options)


def script_for(contest: Contest, player: Player) -> int:
    if not isinstance(player, str):
        return OUTSIDE
    if player not in contest.levels:
        raise GamebotsError(unknown("scripted player", player, contest.levels))
    return list(contest.levels).index(player)


def sides(contest: Contest, seeds: Sequence[int]) -> Ints:
    """Per match and seat, 0 or 1. Two sides take the teams in turn, and swap with every seed."""
    if len(set(contest.teams)) < 2:
        raise GamebotsError("Every seat is on one team, so there is nobody to play against.")
    return (np.array(contest.teams) + np.array(seeds)[:, None]) % 2


class Squad:
    """The rows of a contest that one bot plays."""

    def __init__(
        self, policy: Policy, rows: Ints, seed: int, skill: float = 1.0, parts: Sequence[str] | None = None
    ) -> None:
        self.policy, self.rows = policy, rows
        self.seats = Seats(policy, len(rows), seed, skill, parts)

    def answer(self, frame: Frame, actions: Floats, learn: bool = False) -> None:
        own = Frame._make([column.take(self.rows, axis=0) for column in frame])
        actions[self.rows] = self.seats.answer(self.policy, own, learn)
        if self.seats.lives.fault_count:
            raise GamebotsError(f"The game gave a bad row: {FAULTS[self.seats.lives.faults.max()]}.")


class Played(NamedTuple):
    points: Doubles  # per match and seat
    tallies: Doubles  # per match, seat and tally name
    decisions: Ints  # per match

    def results(self, teams: Sequence[int], side: Ints) -> Doubles:
        """For side 0 of each match: it has won if its best team has more points than the other's best."""
        totals = self.points @ np.equal.outer(teams, teams)
        ours, theirs = (np.where(side == each, totals, -np.inf).max(axis=1) for each in (0, 1))
        return DRAW + np.sign(ours - theirs) / 2


Watcher = Callable[[Floats, np.ndarray], None]  # after each step: its actions, and the matches that took it


def play_matches(
    contest: Contest,
    players: Sequence[Player],
    lineup: Ints,
    seeds: Sequence[int],
    watch: Watcher | None = None,
    longest: int = LONGEST_EPISODE,
    skill: float = 1.0,
) -> Played:
    """One match on each seed, with no exploration. `lineup` has an index of `players` per match and seat.

    `skill` is the first player's. A match that lasts `longest` decisions is stopped, and its points stand.
    """
    matches, seats = lineup.shape
    contest.scripts[:] = np.array([script_for(contest, player) for player in players])[lineup.ravel()]
    contest.reset(seeds)
    squads = [
        Squad(player, rows, seeds[0], 1.0 if index else skill)
        for index, player in enumerate(players)
        if not isinstance(player, str) and len(rows := np.flatnonzero(lineup == index))
    ]
    actions = np.zeros((matches * seats, contest.spaces.action_size), np.float32)
    tallies = np.zeros((matches, seats, len(contest.tally_names)))
    played = Played(np.zeros((matches, seats)), tallies, np.zeros(matches, np.int64))
    going = np.ones(matches, bool)
    for decision in range(1, longest + 1):
        for squad in squads:
            squad.answer(contest.frame, actions)
        contest.step(actions)
        if watch:
            watch(actions, going)
        ended = going if decision == longest else going & (contest.over != 0)
        if ended.any():
            played.points[ended] = contest.points.reshape(matches, seats)[ended]
            played.tallies[ended] = contest.tallies.reshape(tallies.shape)[ended]
            played.decisions[ended] = decision
            going = going & ~ended
            squads = [squad for squad in squads if going[squad.rows // seats].any()]
            if not going.any():
                break
    return played
