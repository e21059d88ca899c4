"""Joins each agent's consecutive rows into steps, and has a policy answer them.

Live games and headless training both come through here.
"""

import math

import numpy as np

from gamebots import chance
from gamebots.arrays import Array, Bytes, Doubles, Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.curiosity import Curiosity
from gamebots.game import GOING
from gamebots.horizon import decisions_in
from gamebots.learner import Policy, Turn
from gamebots.skill import handicap, weaken
from gamebots.steps import (
    DENSITY,
    DURATION,
    ENDING,
    FOLLOWS,
    HEAD,
    HUMAN,
    LIFE,
    REWARD,
    VERSION,
    Steps,
    record_width,
)

FAULTS = (
    "",
    "obs holds NaN, infinity or a number beyond float32",
    "reward is NaN, infinity or a number beyond float32",
    "applied holds NaN, infinity, a number beyond float32, or an index that is not an option",
    "mask forbids every option of a choice; allow at least one",
    "dt is negative, NaN or infinite",
)
_BAD_OBS, _BAD_REWARD, _BAD_APPLIED, _BAD_MASK, _BAD_DT = range(1, 6)

# A slot's phase: no life; a last row that starts a run of steps; one that continues a run.
_VACANT, _STARTED, _RUNNING = range(3)

_FEWEST_SLOTS = 16
_GLITCH = 1e8  # times the largest reward so far

NOT_APPLIED = np.zeros((0, 0), np.float32)
NOT_HUMAN = np.zeros(0, np.uint8)
NOT_TIMED = np.zeros(0, np.float32)


class Lives:
    """The living agents of one bot, each in a numbered slot."""

    def __init__(self, policy: Policy, seed: int) -> None:
        self.spaces = policy.spaces
        self.pending = 0  # steps that `take_steps` has yet to hand over
        self.faults = np.zeros(0, np.uint8)  # per row of the last turn, an index into FAULTS
        self.fault_count = 0
        self._rng = chance.stream(seed)
        self._turn = Turn.empty(policy, 0, self._rng)
        self._free: list[int] = []
        width = record_width(self.spaces)
        self._phase = np.zeros(0, np.uint8)
        self._begun = np.zeros((0, width), np.float32)  # each slot's next step, as far as it is known
        self._memory = np.zeros((0, policy.memory_size), np.float32)
        self._tremor = np.zeros((0, self.spaces.continuous), np.float32)
        self._outbox = np.zeros((0, width), np.float32)
        self._largest_reward = np.zeros(1)
        self._rate = decisions_in(1.0, self.spaces)
        self._curiosity = Curiosity(self.spaces, policy.settings) if policy.settings.curiosity else None

    def __len__(self) -> int:
        return len(self._phase) - len(self._free)

    def claim(self) -> int:
        if not self._free:
            old = len(self._phase)
            new = max(2 * old, _FEWEST_SLOTS)
            self._resize(new)
            self._free = list(range(new - 1, old - 1, -1))
        return self._free.pop()

    def release(self, slot: int) -> None:
        self._phase[slot] = _VACANT
        self._free.append(slot)

    def shrink(self) -> bool:
        """Give back the room that a crowd has left, if there is much. Returns whether there was."""
        slots = len(self._phase)
        if slots <= 4 * max(len(self), _FEWEST_SLOTS):
            return False
        is_free = np.zeros(slots, bool)
        is_free[self._free] = True
        needed = max(int(np.flatnonzero(~is_free).max(initial=0)) + 1, _FEWEST_SLOTS)
        self._free = np.flatnonzero(is_free[:needed])[::-1].tolist()  # newcomers take the lowest
        if needed < slots:
            self._resize(needed)
            self._outbox = _resized(self._outbox, self.pending)
        return needed < slots

    def vacant(self, slots: Ints) -> Array:
        """Whether each slot's life has ended."""
        return self._phase[slots] == _VACANT

    def drop(self, steps: Steps) -> None:
        """The learner will never see these steps, so their lives' next steps follow nothing."""
        slots = steps.life[steps.life < len(self._phase)]
        self._phase[slots] = np.minimum(self._phase[slots], _STARTED)

    def answer(
        self,
        policy: Policy,
        slots: Ints,
        obs: Floats,
        reward: Floats,
        ending: Bytes,
        mask: Bytes,
        learn: bool,
        applied: Floats = NOT_APPLIED,
        human: Bytes = NOT_HUMAN,
        dt: Floats = NOT_TIMED,
        skill: float = 1.0,
    ) -> Floats:
        """A valid action for every row, in an array that the next call reuses.

        With `learn` the policy explores, and the steps that these rows complete are kept for `take_steps`.
        """
        rows = len(slots)
        if rows != len(self.faults):
            self._turn = Turn.empty(policy, rows, self._rng)
            self.faults = np.zeros(rows, np.uint8)
        if learn and self.pending + rows > len(self._outbox):
            self._outbox = _resized(self._outbox, 2 * (self.pending + rows))
        turn, bounds, choices = self._turn, self.spaces.bounds, self.spaces.choice_sizes
        self.pending, self.fault_count = _receive(
            slots, obs, reward, ending, mask, applied, human, dt, self._rate, learn, bounds, choices,
            self._phase, self._begun, self._memory, self._outbox, self.pending, turn.obs, turn.mask,
            turn.memory, self.faults, self._largest_reward,
        )  # fmt: skip
        policy.act(turn, learn)
        if skill < 1:
            _weaken_rows(
                slots, self._phase, self._begun, HEAD + self.spaces.size, self._tremor, turn.actions,
                turn.density, turn.mask, bounds, choices, handicap(skill, self.spaces), turn.rng,
            )  # fmt: skip
        _begin_steps(
            slots, turn.obs, turn.mask, turn.memory, turn.actions, turn.density, policy.version % 2**24,
            bounds, choices, self._begun, self._memory,
        )  # fmt: skip
        return turn.actions

    def values(self, policy: Policy) -> Floats | None:
        """Of the rows last answered."""
        return policy.values(self._turn)

    def take_steps(self) -> Steps:
        """The steps since the last call, in an array that the next `answer` reuses."""
        count, self.pending = self.pending, 0
        steps = Steps(self.spaces, self._outbox[:count])
        if self._curiosity:
            self._curiosity.reward(steps)
        return steps

    def _resize(self, slots: int) -> None:
        self._phase, self._begun, self._memory, self._tremor = (
            _resized(table, slots) for table in (self._phase, self._begun, self._memory, self._tremor)
        )


def _resized(table: np.ndarray, rows: int) -> np.ndarray:
    resized = np.zeros((rows, *table.shape[1:]), table.dtype)
    resized[: len(table)] = table[:rows]
    return resized


@kernel
def _believable(reward: float, largest: Doubles) -> float:
    """One glitch would flatten every other reward. It counts as a new record, so a real one gets through."""
    if abs(reward) > _GLITCH * (largest[0] or _GLITCH):
        reward = math.copysign(10 * largest[0] or 1.0, reward)
    largest[0] = max(largest[0], abs(reward))
    return reward


@kernel
def _receive(
    slots: Ints, obs: Floats, reward: Floats, ending: Bytes, mask: Bytes, applied: Floats, human: Bytes,
    dt: Floats, rate: float, learn: bool, bounds: Floats, choices: Ints, phase: Bytes, begun: Floats,
    memory: Floats, outbox: Floats, pending: int, turn_obs: Floats, turn_mask: Bytes, turn_memory: Floats,
    faults: Bytes, largest_reward: Doubles,
) -> tuple[int, int]:  # fmt: skip
    """Check the rows, make them safe to act on, and complete the steps that they end."""
    shown, size, options, continuous = obs.shape[1], turn_obs.shape[1], mask.shape[1], bounds.shape[1]
    action_at = HEAD + size
    next_obs_at = action_at + continuous + len(choices)
    fault_count = 0
    for row in range(len(slots)):
        slot = slots[row]
        living = phase[slot] != _VACANT
        fault = 0
        for i in range(shown):
            finite = math.isfinite(obs[row, i])
            turn_obs[row, i] = obs[row, i] if finite else np.float32(0)
            if not finite:
                fault = _BAD_OBS
        for i in range(size - shown):  # the history, which a new life fills with its first row
            turn_obs[row, shown + i] = begun[slot, HEAD + i] if living else turn_obs[row, i]
        first = 0
        for count in choices:
            allowed = False
            for i in range(first, first + count):
                allowed |= mask[row, i] != 0
            for i in range(first, first + count):
                turn_mask[row, i] = mask[row, i] != 0 or not allowed
            if not allowed and ending[row] == GOING:
                fault = _BAD_MASK
            first += count
        for i in range(memory.shape[1]):
            turn_memory[row, i] = memory[slot, i] if living else np.float32(0)
        if living and not math.isfinite(reward[row]):
            fault = _BAD_REWARD
        duration = np.float32(dt[row] * rate if len(dt) else 1.0)
        if living and not 0 <= duration < math.inf:
            fault = _BAD_DT
        for i in range(applied.shape[1] if living else 0):
            value = applied[row, i]
            is_option = i < continuous or (0 <= value < choices[i - continuous] and value == int(value))
            if not (math.isfinite(value) and is_option):
                fault = _BAD_APPLIED
        faults[row] = fault
        fault_count += fault != 0

        if learn and living and not fault:
            step = outbox[pending]
            pending += 1
            for i in range(len(step)):
                step[i] = begun[slot, i]
            step[LIFE], step[FOLLOWS] = slot, phase[slot] == _RUNNING
            step[REWARD] = _believable(reward[row], largest_reward)
            step[ENDING], step[DURATION] = ending[row], duration
            step[HUMAN] = len(human) > 0 and human[row] != 0
            for i in range(applied.shape[1]):
                value, slack = applied[row, i], 0.0
                if i < continuous:
                    value = min(max(value, bounds[0, i]), bounds[1, i])
                    slack = 1e-6 * bounds[1, i] - 1e-6 * bounds[0, i]
                if abs(value - step[action_at + i]) > slack:
                    step[DENSITY] = 0
                step[action_at + i] = value
            for i in range(size):
                step[next_obs_at + i] = turn_obs[row, i]
            for i in range(options):
                step[len(step) - options + i] = turn_mask[row, i]
        phase[slot] = _VACANT if fault or ending[row] != GOING else _RUNNING if living else _STARTED
    return pending, fault_count


@kernel
def _weaken_rows(
    slots: Ints, phase: Bytes, begun: Floats, action_at: int, tremor: Floats, actions: Floats,
    density: Floats, mask: Bytes, bounds: Floats, choices: Ints, handicap: tuple[float, float, float],
    rng: Stream,
) -> None:  # fmt: skip
    for row in range(len(slots)):
        slot = slots[row]
        inertia = handicap[0] if phase[slot] == _RUNNING else 0.0  # a life's first action has none before it
        weaken(
            actions[row], begun[slot, action_at:], tremor[slot], mask[row], bounds, choices, inertia,
            handicap[1], handicap[2], rng,
        )  # fmt: skip
        density[row] = 0


@kernel
def _begin_steps(
    slots: Ints, obs: Floats, mask: Bytes, turn_memory: Floats, actions: Floats, density: Floats,
    version: int, bounds: Floats, choices: Ints, begun: Floats, memory: Floats,
) -> None:  # fmt: skip
    """Hold the actions to the bounds and masks, whatever the policy did, and note what was answered."""
    size, continuous, action_size = obs.shape[1], bounds.shape[1], actions.shape[1]
    for row in range(len(slots)):
        action, step = actions[row], begun[slots[row]]
        for i in range(continuous):
            value = action[i] if math.isfinite(action[i]) else np.float32(0)
            action[i] = min(max(value, bounds[0, i]), bounds[1, i])
        first = 0
        for i in range(len(choices)):
            option = int(action[continuous + i]) if 0 <= action[continuous + i] < choices[i] else 0
            while not mask[row, first + option]:
                option = (option + 1) % choices[i]
            action[continuous + i] = option
            first += choices[i]
        step[DENSITY] = density[row] if math.isfinite(density[row]) else np.float32(0)
        step[VERSION] = version
        for i in range(size):
            step[HEAD + i] = obs[row, i]
        for i in range(action_size):
            step[HEAD + size + i] = action[i]
        for i in range(mask.shape[1]):
            step[HEAD + 2 * size + action_size + i] = mask[row, i]
        for i in range(memory.shape[1]):
            memory[slots[row], i] = turn_memory[row, i]
