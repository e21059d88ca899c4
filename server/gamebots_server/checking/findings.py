"""What a sample of random play says about a game."""

from collections.abc import Iterable, Iterator

import numpy as np

from gamebots.horizon import decisions_in
from gamebots.spaces import Spaces
from gamebots.steps import Steps
from gamebots_server.checking.effects import idle_actions, successors
from gamebots_server.checking.inspection import Finding, Sample

FEWEST_STEPS = 200
_MOST_NAMED = 12
_LACKS = {
    "applied": "so a reply that comes late is taken to have been obeyed. Send what really drove the agent",
    "prev": "so a lost ending would join two lives. Send the seq of the state before",
}
Remark = tuple[str, str]  # a code and a message


def findings(bot: str, sample: Sample) -> list[Finding]:
    steps = sample.steps()
    errors = [Finding("error", code, text, bot) for code, text in _errors(sample, steps)]
    warnings = list(_frames(sample))
    if len(steps) >= FEWEST_STEPS:
        warnings += [*_inputs(steps), *_rewards(steps), *_parts(sample, steps), *_times(steps)]
        warnings += [*_lives(sample, steps), *_actions(steps)]
    elif len(steps):
        told = f"{len(steps)} steps are too few to judge learning by. Let it play {FEWEST_STEPS} or more."
        warnings.append(("too_few_steps", told))
    return errors + [Finding("warning", code, text, bot) for code, text in warnings]


def _errors(sample: Sample, steps: Steps) -> Iterator[Remark]:
    for fault, count in sample.faults.items():
        where = f" Look at {_inputs_named(sample.spaces, sample.non_finite)}." if fault[:3] == "obs" else ""
        yield "bad_row", f"In {count:,} of {sample.rows:,} rows, {fault}.{where} Such rows teach nothing."
    if not sample.rows:
        yield "no_steps", "The game said hello, but no row of its was accepted. Send a state each frame."
    elif not len(steps):
        advice = "An agent must keep its id from frame to frame, with an ending only on its last row."
        yield "no_steps", f"None of {sample.rows:,} rows followed a good row of the same life. {advice}"


def _frames(sample: Sample) -> Iterator[Remark]:
    for name in sorted(sample.lacks):
        yield f"no_{name}", f"A real-time state has no {name}, {_LACKS[name]}."
    if sample.gaps > 1:
        told = f"{sample.gaps:,} times, prev was not the last state that arrived. Each cuts every life short."
        yield "lost_frames", told
    if sample.stillborn > sample.lives / 10:
        told = f"{sample.stillborn:,} of {sample.lives:,} lives ended on their first row."
        yield "repeated_endings", f"{told} Send an ending once, then nothing until the agent lives again."
    if sample.lost_rewards > 1:
        told = f"{sample.lost_rewards:,} rewards came on a life's first row, where they are ignored."
        yield "lost_rewards", f"{told} A life's last reward goes in the row with its ending."
    if sample.unexplained_humans:
        told = f"{sample.unexplained_humans:,} rows were marked human, but had no applied."
        yield "human_without_applied", f"{told} The bot would take its own actions for the person's."
    if sample.spaces.rate is None:
        yield "no_rate", "hello has no rate. Give the decisions per game second: defaults follow game time."


def _inputs(steps: Steps) -> Iterator[Remark]:
    spaces, seen = steps.spaces, np.r_[steps.obs, steps.next_obs]
    lowest, highest = seen.min(axis=0), seen.max(axis=0)
    if constant := np.flatnonzero(lowest == highest).tolist():
        told = f"Never changed: {_inputs_named(spaces, constant)}."
        yield "constant_inputs", f"{told} Check that they are filled in, unless they tell of rare things."
    originals: dict[bytes, int] = {}
    varying = np.flatnonzero(lowest < highest).tolist()
    if copies := [i for i in varying if originals.setdefault(seen[:, i].tobytes(), i) != i]:
        yield "copied_inputs", f"Always equal to an earlier input: {_inputs_named(spaces, copies)}."
    drifting = (np.diff(steps.obs, axis=0) >= 0).all(axis=0) & (steps.next_obs > steps.obs).all(axis=0)
    if drifting.any():
        told = f"Only ever grew: {_inputs_named(spaces, np.flatnonzero(drifting).tolist())}."
        yield "growing_inputs", f"{told} A bot keeps meeting values that it has never seen. Leave out clocks."


def _rewards(steps: Steps) -> Iterator[Remark]:
    reward, following = steps.reward, successors(steps)
    if not reward.any():
        advice = (
            "A bot has nothing to go by until it finds one: pay for progress too, or make the start easier."
        )
        yield "no_reward", f"No reward came in {len(steps):,} steps of random play. {advice}"
    elif not np.ptp(reward):
        if not steps.terminated.any():
            told = f"Every step paid {reward[0]:g} and no life terminated, so all play looked alike."
            yield "constant_reward", f"{told} Pay for progress, or make the goal easier to come upon."
    else:
        before, after = reward[following >= 0], reward[following[following >= 0]]
        if (after >= before).all() and ((after > before) & (before > 0)).sum() >= 3:
            told = "Within a life the reward only stayed or rose, as a score does."
            yield "running_total", f"{told} Send what was gained since the agent's previous row."


def _parts(sample: Sample, steps: Steps) -> Iterator[Remark]:
    if idle := [repr(name) for name, paid in sample.paid_parts.items() if not paid]:
        yield "idle_parts", f"Reward parts that were always 0: {_listed(idle)}. No weight can change them."
    if any(sample.paid_parts.values()) and not steps.reward.any():
        told = "Reward parts came, but the reward was always 0."
        yield (
            "parts_without_reward",
            f"{told} Parts are shares of it: send the whole too, or no reward field.",
        )


def _times(steps: Steps) -> Iterator[Remark]:
    if not 0.2 <= (usual := float(steps.duration.mean())) <= 5:
        rate = decisions_in(1.0, steps.spaces)
        told = f"dt averaged {usual / rate:.3g}, but the rate makes a decision last {1 / rate:.3g} s."
        yield "odd_dt", f"{told} Send game seconds, or the bot will look too far ahead or too little."


def _lives(sample: Sample, steps: Steps) -> Iterator[Remark]:
    if sample.wants_results and not sample.results:
        yield "no_results", 'The skill is "auto", but no result came. Send one after each point or match.'
    if not steps.ending.any():
        advice = "Send terminated on a death or a win. If an agent can get stuck, restart it with truncated."
        yield "endless_lives", f"No life ended in {len(steps):,} steps. {advice}"


def _actions(steps: Steps) -> Iterator[Remark]:
    spaces = steps.spaces
    options = [
        f"{option} of {_name(spaces.action_names, 'action', column)}"
        for column, count in enumerate(spaces.choices, spaces.continuous)
        for option in range(count)
    ]
    if never := [options[i] for i in np.flatnonzero(~steps.mask.any(axis=0))]:
        yield "masked_options", f"The mask never allowed option {_listed(never)}."
    if idle := [_name(spaces.action_names, "action", column) for column in idle_actions(steps)]:
        told = f"No effect on inputs, rewards or endings showed in {len(steps):,} steps: {_listed(idle)}."
        yield "idle_actions", f"{told} Check that the game obeys them. A rare effect needs more --frames."


def _inputs_named(spaces: Spaces, columns: Iterable[int]) -> str:
    return _listed([_name(spaces.observation_names, "obs", column) for column in sorted(columns)])


def _name(names: tuple[str, ...], row: str, column: int) -> str:
    return repr(names[column][:80]) if names else f"{row}[{column}]"


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
