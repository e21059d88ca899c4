"""The groups of settings that the classic learners share, and their decay schedules."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from gamebots.learner import Settings

HalfLife = Annotated[float, Meta(ge=1, le=1e15)] | None


def combine(*groups: type[Settings], **defaults: Any) -> Any:
    """The fields of all the groups as one settings type, with other defaults for some."""
    fields = {field.name: field for group in groups for field in msgspec.structs.fields(group)}
    if strangers := defaults.keys() - fields.keys():
        raise TypeError(f"No group has the settings {sorted(strangers)}.")
    own = [field for name, field in fields.items() if name not in Settings.__struct_fields__]
    specs = [(field.name, field.type, defaults.get(field.name, field.default)) for field in own]
    return msgspec.defstruct("Combined", specs, bases=(Settings,), frozen=True)


class Discounting(Settings, frozen=True):
    discount: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="Per decision. Unset, it follows the game's decision rate."),
    ] = None


class _Scheduled(Settings, frozen=True):
    schedule: Annotated[
        Literal["harmonic", "exponential", "linear"], Meta(description="The shape of every decay")
    ] = "harmonic"
    decay_floor: Annotated[
        float, Meta(ge=0, le=1, description="A decay stops at this share of where it began.")
    ] = 0.02


class Stepping(_Scheduled, frozen=True):
    step_size: Annotated[
        float, Meta(gt=0, le=1, description="The share of an error that one update removes.")
    ] = 0.2
    step_half_life: Annotated[
        HalfLife, Meta(description="The steps after which the step size has halved. Unset: no decay.")
    ] = None


class _Averaged(Settings, frozen=True):
    step_size: Annotated[
        Annotated[float, Meta(gt=0, le=1)] | None,
        Meta(description="The share of an error that one update removes. Unset: a sample average."),
    ] = None


Averaging = combine(Stepping, _Averaged)


class Cooling(_Scheduled, frozen=True):
    exploration_half_life: Annotated[
        HalfLife, Meta(description="The steps after which exploration has halved. Unset: no decay.")
    ] = None


class Straying(Cooling, frozen=True):
    epsilon: Annotated[float, Meta(ge=0, le=1, description="How often a random action is taken.")] = 0.1


class Exploring(Straying, frozen=True):
    temperature: Annotated[
        float, Meta(ge=0, le=1e9, description="Of a softmax over values, in units of reward. 0 is greedy.")
    ] = 0.0


class Hoping(Settings, frozen=True):
    initial_value: Annotated[
        float, Meta(ge=-1e12, le=1e12, description="What an untried action is worth. High values explore.")
    ] = 0.0


class Levels(Settings, frozen=True):
    levels: Annotated[
        int, Meta(ge=2, le=1024, description="The evenly spaced values that a continuous action may take.")
    ] = 3


class Binning(Settings, frozen=True):
    bins: Annotated[
        Annotated[int, Meta(ge=1, le=2**20)] | None,
        Meta(description="The cells along each input. Unset: fewer, the more inputs there are."),
    ] = None


class Tracing(Settings, frozen=True):
    trace_decay: Annotated[float, Meta(ge=0, le=1, description="Lambda: how far back an error reaches.")] = (
        0.9
    )


class TraceKind(Tracing, frozen=True):
    traces: Annotated[
        Literal["replacing", "accumulating"], Meta(description="For cells and tiles; all others accumulate")
    ] = "replacing"


def decayed(start: float, steps: float, half_life: float | None, settings: Any) -> float:
    """What is left of `start` after that many steps, on the settings' schedule."""
    if half_life is None:
        return start
    age = max(steps, 0) / half_life
    if settings.schedule == "harmonic":
        share = 1 / (1 + age)
    else:
        share = 0.5**age if settings.schedule == "exponential" else 1 - age / 2
    return start * max(share, settings.decay_floor)
