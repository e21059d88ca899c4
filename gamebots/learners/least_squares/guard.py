"""Decides from real play whether a new policy may replace the best one.

Play goes in rounds. A new policy explores for one. If that went well it is tried without noise, as it would
be shipped, and must stay ahead of the best policy's record for some rounds. The best policy plays again now
and then, as its record may be luck and the game may have changed.
"""

from enum import Enum, IntEnum, auto

import numpy as np

from gamebots.arrays import Doubles, Floats, Ints, Tensors
from gamebots.compiled import kernel
from gamebots.game import GOING, TERMINATED
from gamebots.steps import DURATION, ENDING, HUMAN, REWARD, VERSION, Steps

LONGEST_LIFE = 1000
ROUNDS_TO_WIN = 3

# A record: sums over a policy's own steps; its rounds; then steps that a person took, and steps of any kind.
_REWARDS, _TERMINATIONS, _ENDINGS, _TIME, _OWN_STEPS, _ROUNDS, _SHOWN_STEPS, _ALL_STEPS = range(8)
_PHASE, _SEEN, _NOISELESS_LEAD, _TRIALS_LOST, _SINCE_SHOWN = range(5)

_SHORTEST_ROUND, _LONGEST_ROUND, _ROUND_SHARE = 200, 2000, 0.05  # the share is of all steps so far
_STEPS_PER_LIFE, _PATIENCE = 100, 400  # the least that a round gives each life, and the most if it seeks
_LIVES_EACH = 10  # so many whole lives for each agent are enough too, however short
_SHORTEST_LESSON = 20  # steps
_FADING = 0.7  # of the best policy's record, each time that it plays again
_RECENT = 5
_RECHECK_EVERY = 2  # lost trials


class Phase(IntEnum):
    SEEKING = 0  # the policy looks for unknown states, so its score says nothing
    EXPLORING = 1
    TRIAL = 2
    RECHECK = 3


class Verdict(Enum):
    SOLVE = auto()  # make a new policy
    TRUST = auto()  # make a new policy, and take it as the best untried
    TRY = auto()  # let this one play, or go on playing, without noise
    PROMOTE = auto()  # it is the new best; then make a new policy
    RECHECK = auto()  # let the best policy play


def score(record: Doubles) -> float:
    """Reward per life, as if lives also ended by chance once in LONGEST_LIFE decisions.

    Sums are all that this needs, so it serves lives that are interleaved, cut short or endless.
    """
    return record[_REWARDS] / (record[_TERMINATIONS] + max(record[_TIME], 1) / LONGEST_LIFE)


class Guard:
    """Works in place on the tensors of `blank`, so that it is saved with the learner's state."""

    def __init__(self, state: Tensors) -> None:
        self._round, self._trial, self._best = state["guard.records"]
        self._recent, self._counts = state["guard.recent"], state["guard.counts"]
        self._lives: set[int] = set()
        self.round_is_over = False

    @staticmethod
    def blank() -> Tensors:
        return {
            "guard.records": np.zeros((3, 8)),
            "guard.recent": np.full(_RECENT, np.finfo(float).min),
            "guard.counts": np.zeros(5, np.int64),
        }

    @property
    def seen(self) -> int:
        return int(self._counts[_SEEN])

    @property
    def since_shown(self) -> int:
        """The steps since the last that a person took."""
        return max(int(self._counts[_SINCE_SHOWN]), 0)

    @property
    def _lesson_is_over(self) -> bool:
        return self._round[_SHOWN_STEPS] >= _SHORTEST_LESSON and self.since_shown > 3 * len(self._lives)

    @property
    def has_tested_at_length(self) -> bool:
        """With many lives at once, a round without noise can be long enough to crowd out all else."""
        return bool(self._counts[_PHASE] >= Phase.TRIAL and self._round[_OWN_STEPS] > _LONGEST_ROUND)

    def begin(self, phase: Phase) -> None:
        self._counts[_PHASE] = phase
        self._round[:] = 0
        self._lives.clear()
        self.round_is_over = False

    def watch(self, steps: Steps, version: int) -> None:
        """Only steps that this version of the policy chose count for or against it."""
        just_ended = _tally(steps.records, version % 2**24, self._round, self._counts)
        self._counts[_SEEN] += len(steps)
        self._lives.update(steps.life.tolist())
        record, lives = self._round.tolist(), len(self._lives)
        played = record[_OWN_STEPS] + record[_SHOWN_STEPS]
        for_each = _STEPS_PER_LIFE * lives if record[_ENDINGS] < _LIVES_EACH * lives else 0
        enough = max(min(_ROUND_SHARE * self.seen, _LONGEST_ROUND), _SHORTEST_ROUND, for_each)
        # Whole lives compare fairly, so a round waits for them if they come soon enough.
        patience = (_PATIENCE, LONGEST_LIFE, lives * LONGEST_LIFE, lives * LONGEST_LIFE)[self._counts[_PHASE]]
        whole = just_ended and record[_ENDINGS] >= lives
        self.round_is_over |= played >= enough and (whole or played >= patience)
        # Steps may never come from this version, as when they are replayed from a file.
        self.round_is_over |= record[_ALL_STEPS] >= 5 * max(enough, patience) or self._lesson_is_over

    def judge(self) -> Verdict:
        """What should follow the round that is over."""
        latest, counts = self._round, self._counts
        phase, latest[_ROUNDS] = counts[_PHASE], 1
        counts[_NOISELESS_LEAD] += latest[_OWN_STEPS] * (1 if phase >= Phase.TRIAL else -1)
        if latest[_OWN_STEPS] < latest[_ALL_STEPS] / 10 or self._lesson_is_over:
            # A bot that has only ever watched has no record to defend.
            return Verdict.SOLVE if self._best[_OWN_STEPS] else Verdict.TRUST
        if phase == Phase.SEEKING:
            return Verdict.SOLVE
        if phase == Phase.RECHECK:
            self._best[:] = _FADING * self._best + latest
            return Verdict.SOLVE
        if phase == Phase.TRIAL:
            return self._judge_trial()
        if not self._best[_OWN_STEPS]:
            return (
                Verdict.RECHECK
            )  # even the blank policy, which does nothing, is not given up for a worse one
        promising = score(latest) >= np.sort(self._recent)[_RECENT // 2]
        self._recent[:] = *self._recent[1:], score(latest)
        self._trial[:] = 0
        # Play without noise teaches little about other actions, so it gets about half the steps at most.
        return Verdict.TRY if promising and counts[_NOISELESS_LEAD] <= 0 else Verdict.SOLVE

    def _judge_trial(self) -> Verdict:
        trial, best = self._trial, self._best
        trial += self._round
        if score(trial) <= score(best) + 1e-9 * abs(score(best)):
            self._counts[_TRIALS_LOST] += 1
            return Verdict.SOLVE if self._counts[_TRIALS_LOST] % _RECHECK_EVERY else Verdict.RECHECK
        if trial[_ROUNDS] < min(best[_ROUNDS] + 1, ROUNDS_TO_WIN):
            return Verdict.TRY
        best[:] = trial
        return Verdict.PROMOTE


@kernel
def _tally(records: Floats, version: int, record: Doubles, counts: Ints) -> bool:
    ended = False
    for step in records:
        record[_ALL_STEPS] += 1
        counts[_SINCE_SHOWN] = 0 if step[HUMAN] else counts[_SINCE_SHOWN] + 1
        if step[HUMAN]:
            record[_SHOWN_STEPS] += 1
        elif step[VERSION] == version:
            record[_REWARDS] += step[REWARD]
            record[_TERMINATIONS] += step[ENDING] == TERMINATED
            record[_TIME] += step[DURATION]
            record[_OWN_STEPS] += 1
        else:
            continue
        record[_ENDINGS] += step[ENDING] != GOING
        ended |= step[ENDING] != GOING
    return ended
