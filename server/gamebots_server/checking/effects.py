"""Which actions can be seen to change anything.

Random actions are independent of all that came before, so a correlation with what follows is an effect.
"""

import math
from collections.abc import Iterator

import numpy as np

from gamebots.arrays import Array, Doubles, Ints
from gamebots.steps import Steps

_FALSE_ALARMS = 0.01  # at most this chance that an action with no effect seems to have one
_LAGS = 4  # steps over which an effect is looked for
_MOST_STEPS = 10_000
_MOST_INPUTS = 128  # for each of the regression, the outcomes and the circumstances
_MOST_CIRCUMSTANCES = 32


def successors(steps: Steps) -> Ints:
    """For each step, the index of its life's next, or -1."""
    order = np.argsort(steps.life, kind="stable")
    joined = (np.diff(steps.life[order]) == 0) & steps.follows[order[1:]]
    following = np.full(len(steps), -1, np.int64)
    following[order[:-1][joined]] = order[1:][joined]
    return following


def idle_actions(steps: Steps) -> list[int]:
    """The columns of the action that showed no effect on inputs, rewards or endings."""
    steps = Steps(steps.spaces, steps.records[:_MOST_STEPS])
    idle = set(range(steps.spaces.action_size))
    obs, next_obs = steps.obs.astype(np.float64), steps.next_obs.astype(np.float64)
    varying = np.flatnonzero(np.ptp(np.r_[obs, next_obs], axis=0))
    groups = np.array_split(varying, max(math.ceil(len(varying) / _MOST_INPUTS), 1))
    for group in groups:
        outcomes = _outcomes(steps, obs[:, group], next_obs[:, group])
        # A push forward moves you east or west, as you happen to face: on average, nowhere.
        circumstances = np.c_[np.ones(len(obs)), _standard(obs[:, group[:_MOST_CIRCUMSTANCES]])]
        for column in sorted(idle):
            causes = list(_causes(steps, column))
            tests = len(groups) * max(len(causes), 1) * circumstances.shape[1] * outcomes.shape[1]
            bar = math.sqrt(2 * math.log(2 * tests / _FALSE_ALARMS))
            if any(_strength(cause[:, None] * circumstances, outcomes) > bar for cause in causes):
                idle.remove(column)
    return sorted(idle)


def _outcomes(steps: Steps, obs: Doubles, next_obs: Doubles) -> Doubles:
    """What followed each step, now and a little later, less what could be foreseen."""
    following, change = successors(steps), next_obs - obs
    earlier = np.zeros_like(change)
    earlier[following[following >= 0]] = change[following >= 0]
    known = np.c_[np.ones(len(obs)), _standard(obs), _standard(earlier)]
    now = np.c_[
        _standard(change), _standard(np.abs(change)), _standard(np.c_[steps.reward, steps.terminated])
    ]
    surprise = now - known @ np.linalg.lstsq(known, now, rcond=1e-6)[0]
    surprise[:, surprise.std(axis=0) < 1e-4] = 0  # rounding errors
    # Ranks, so that a few large jumps do not drown the small steady effects.
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in change.T]).reshape(-1, len(obs))
    lagged = [np.c_[surprise, _standard(ranks.T)]]
    for _ in range(_LAGS - 1):
        lagged.append(np.where(following[:, None] >= 0, lagged[-1][following], 0))
    return np.hstack(lagged)


def _causes(steps: Steps, column: int) -> Iterator[Doubles]:
    """Functions of the action whose mean is 0, whatever the situation."""
    spaces, action = steps.spaces, steps.action[:, column].astype(np.float64)
    if column < spaces.continuous:
        low, high = spaces.low[column], spaces.high[column]
        value = (2 * action - low - high) / (high - low)
        yield from (value, np.abs(value) - 0.5) if np.ptp(value) else ()
        return
    choice = column - spaces.continuous
    first = sum(spaces.choices[:choice])
    allowed = steps.mask[:, first : first + spaces.choices[choice]]
    for option, chance in enumerate((allowed / allowed.sum(axis=1, keepdims=True)).T):
        if np.ptp(action):
            yield (action == option) - chance


def _strength(causes: Doubles, outcomes: Doubles) -> float:
    """The largest correlation, in standard errors."""
    return float(np.max(np.abs(causes.T @ outcomes) / np.sqrt((causes**2).T @ outcomes**2 + 1e-12)))


def _standard(table: Array) -> Doubles:
    centred = table - table.mean(axis=0, dtype=np.float64)
    return centred / np.maximum(centred.std(axis=0), 1e-30)
