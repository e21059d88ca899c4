"""Training matches: the learner against itself in a quarter of them, and against the league in the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamebots import chance
from gamebots.arrays import Bytes, Floats, Ints
from gamebots.botfile import Card
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.contests import Player, Squad, make_contest, script_for, sides
from gamebots.game import GOING
from gamebots.learner import Policy
from gamebots.registry import find_game, find_learner, read_options

BENCHES = 4  # opponents at a time; each costs a call a frame, however many matches it has
_FRAMES = 4  # into which the time between two decisions is cut, for lateness

Portable = tuple[Card, dict[str, np.ndarray]] | str  # a player, as data that can go to another process


def portable(card: Card, policy: Policy) -> Portable:
    return card, {name: tensor.copy() for name, tensor in policy.tensors.items()}


def revive(player: Portable) -> Player:
    if isinstance(player, str):
        return player
    card, tensors = player
    kind = find_learner(card.learner)
    own = {name: np.array(tensor) for name, tensor in tensors.items()}  # Ray's arrays are read-only
    settings = read_options(card.settings, kind.settings_type)
    return kind.policy_type(card.spaces.stacked(settings.history), settings, own)


def rivalry(teams: Sequence[int]) -> Floats:
    """Takes a match's rewards to each seat's own, less the mean of its rivals'.

    Otherwise two copies of a bot can agree to feed each other rewards, and neither tries to win.
    """
    rivals = np.not_equal.outer(teams, teams)
    return (np.eye(len(teams)) - rivals / rivals.sum(axis=0)).astype(np.float32)


class Pitch:
    def __init__(
        self, game: str, options: dict[str, Any], matches: int, seed: Sequence[int], late: bool
    ) -> None:
        info = find_game(game)
        self._contest = contest = make_contest(game, info, matches, read_options(options, info.options))
        self._rng = np.random.default_rng(seed)
        contest.reset(self._rng.integers(2**20, 2**31, matches).tolist())
        opposing = sides(contest, range(matches)) == 1
        opposing[: matches // 4] = False
        self._rows = np.flatnonzero(~opposing)
        self._benches = [rows for rows in np.array_split(np.flatnonzero(opposing), BENCHES) if len(rows)]
        self._learner: Squad | None = None
        self._opponents: list[Squad] = []
        self._actions, self._held, self._applied = np.zeros(
            (3, opposing.size, contest.spaces.action_size), np.float32
        )
        self._lateness = np.zeros(opposing.size, np.float32)
        self._late_rows = self._rows if late and contest.spaces.rate else self._rows[:0]
        self._stream = chance.stream(seed)
        self._rivalry = rivalry(contest.teams)

    def rows(self) -> int:
        """How many agents the learner plays."""
        return len(self._rows)

    def play(self, learner: Portable, opponents: Sequence[Portable] | None, frames: int) -> Floats:
        """The records of the learner's steps. `opponents` has one for each bench, or is None to keep them."""
        contest, policy = self._contest, revive(learner)
        assert isinstance(policy, Policy)
        squad = self._learner or Squad(policy, self._rows, self._seed(), parts=contest.spaces.parts)
        self._learner, squad.policy = squad, policy
        if opponents is not None:
            self._seat(list(map(revive, opponents)))
        for _ in range(frames):
            # Its parts stay the seat's own, or rivalry would undo a character that weights had made.
            frame = contest.frame
            frame = frame._replace(reward=(frame.reward.reshape(-1, contest.seats) @ self._rivalry).ravel())
            squad.answer(frame, self._actions, learn=True)
            for opponent in self._opponents:
                opponent.answer(frame, self._actions)
            _delay(
                self._late_rows, self._actions, self._held, self._applied, self._lateness, frame.ending,
                frame.mask, contest.spaces.choice_sizes, self._stream,
            )  # fmt: skip
            contest.step(self._applied)
        return squad.seats.lives.take_steps().records.copy()

    def _seat(self, players: list[Player]) -> None:
        self._opponents = []
        for rows, player in zip(self._benches, players, strict=False):
            self._contest.scripts[rows] = script_for(self._contest, player)
            if not isinstance(player, str):
                self._opponents.append(Squad(player, rows, self._seed()))

    def _seed(self) -> int:
        return int(self._rng.integers(2**31))


@kernel
def _delay(
    rows: Ints, actions: Floats, held: Floats, applied: Floats, lateness: Floats, ending: Bytes, mask: Bytes,
    choices: Ints, rng: Stream,
) -> None:  # fmt: skip
    """Over a socket an action comes late, and the last one stays in force meanwhile.

    Each life has its own lateness, from 0 to 3 quarters of a decision. For that share of the time the old
    action counts: continuous values are blended, and a choice is the old one with that probability.
    """
    for row in range(len(actions)):
        for i in range(actions.shape[1]):
            applied[row, i] = actions[row, i]
    continuous = actions.shape[1] - len(choices)
    for row in rows:
        for i in range(continuous):
            applied[row, i] += lateness[row] * (held[row, i] - actions[row, i])
        if len(choices) and chance.uniform(rng) < lateness[row]:
            first = 0
            for i in range(len(choices)):
                if mask[row, first + int(held[row, continuous + i])]:
                    applied[row, continuous + i] = held[row, continuous + i]
                first += choices[i]
        for i in range(actions.shape[1]):
            held[row, i] = actions[row, i]
        if ending[row] != GOING:
            lateness[row] = chance.below(rng, _FRAMES) / _FRAMES
