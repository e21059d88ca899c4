"""Turns frames into checked requests, with columns as arrays, and replies into frames."""

import functools
import math
import re
from typing import Annotated, Any, Literal, NoReturn

import msgspec
import numpy as np

from gamebots.arrays import Bytes, Floats
from gamebots.errors import Refused
from gamebots.game import TERMINATED, TRUNCATED
from gamebots.lives import NOT_APPLIED, NOT_HUMAN, NOT_TIMED
from gamebots.protocol import (
    MAX_ARRAY_BYTES,
    MAX_FRAME_BYTES,
    MAX_HELLO_BYTES,
    MAX_OBSERVATION,
    MAX_ROWS,
    MAX_SETTINGS,
    MAX_SETTINGS_BYTES,
    MAX_SETTINGS_DEPTH,
    PROTOCOL,
    check_bot_name,
    check_spaces,
)
from gamebots.spaces import Spaces, finite_or_none

FEATURES = [
    "applied", "human", "mask", "prev", "learn", "clock", "rate", "learner", "settings", "seed", "save",
    "opponent", "result", "skill", "parts", "copy", "dt", "values",
]  # fmt: skip

# JavaScript and Lua have one kind of number, and Lua one kind of table.
Whole = int | Annotated[float, msgspec.Meta(multiple_of=1, ge=-(2.0**63), le=2.0**63)]
Flag = bool | Literal[0, 1] | Annotated[float, msgspec.Meta(ge=0, le=1, multiple_of=1)]
EmptyMap = Annotated[list[None], msgspec.Meta(max_length=0)]
Skill = Annotated[float, msgspec.Meta(ge=0, le=1)] | Literal["auto"]
# These lengths are checked before anything is allocated.
type Rows[Item] = Annotated[list[Item], msgspec.Meta(max_length=MAX_ROWS)]
type Table[Item] = Rows[Annotated[list[Item], msgspec.Meta(max_length=MAX_OBSERVATION)]]
AgentId = int | float | str
Reply = dict[str, Any]


class Request(msgspec.Struct, kw_only=True, tag=str.lower, gc=False):
    seq: Whole | None = None


class Observation(msgspec.Struct):
    size: Whole
    low: Rows[float] | None = None
    high: Rows[float] | None = None
    names: Rows[str] | None = None


class Action(msgspec.Struct):
    low: Rows[float] | None = None
    high: Rows[float] | None = None
    choices: Rows[Whole] | None = None
    names: Rows[str] | None = None


class Hello(Request):
    protocol: Whole
    bot: str
    observation: Observation
    action: Action | EmptyMap
    learn: Flag | None = None
    clock: Literal["realtime", "lockstep"] | None = None
    rate: float | None = None
    learner: str | None = None
    settings: dict[str, Any] | EmptyMap | None = None
    seed: Whole | None = None
    opponent: Flag | None = None
    skill: Skill | None = None
    parts: Rows[str] | None = None
    copy: str | None = None

    @property
    def learns(self) -> bool:
        return not self.opponent and (self.learn is None or bool(self.learn))

    @property
    def spaces(self) -> Spaces:
        action = self.action if isinstance(self.action, Action) else Action()
        return Spaces(
            size=int(self.observation.size),
            low=tuple(action.low or ()),
            high=tuple(action.high or ()),
            choices=tuple(map(int, action.choices or ())),
            rate=self.rate,
            observation_low=finite_or_none(self.observation.low or ()),
            observation_high=finite_or_none(self.observation.high or ()),
            observation_names=tuple(self.observation.names or ()),
            action_names=tuple(action.names or ()),
            parts=tuple(self.parts or ()),
        )


class State(Request):
    session: str
    ids: Rows[Whole | str]
    obs: Table[float] | bytearray
    prev: Whole | None = None
    reward: Rows[float] | bytearray | None = None
    terminated: Rows[Flag] | None = None
    truncated: Rows[Flag] | None = None
    applied: Table[float] | bytearray | None = None
    human: Rows[Flag] | None = None
    mask: Table[Flag] | None = None
    parts: Table[float] | bytearray | None = None
    dt: Rows[float] | bytearray | None = None
    skill: Skill | None = None
    values: Flag | None = None


class Result(Request):
    """A point or a match is over. A skill of "auto" follows it, and the commands that launch a game."""

    session: str
    result: float

    def __post_init__(self) -> None:
        if self.result not in (0, 0.5, 1):
            raise ValueError(f"result is {self.result}, not 1 for a win, 0.5 for a draw or 0 for a loss")


class Status(Request):
    pass


class Bye(Request):
    session: str
    save: Flag | None = None


class Release(Request):
    bot: str


class Unreadable(Request):
    """What could be made out of a frame that was refused."""

    refusal: Refused
    session: str | None = None


# obs, reward, ending, mask, applied, human, dt, parts
Batch = tuple[Floats, Floats, Bytes, Bytes, Floats, Bytes, Floats, Floats | None]


class _Envelope(msgspec.Struct):
    """Raw fields are skipped over, however large."""

    type: msgspec.Raw = msgspec.Raw()
    seq: msgspec.Raw = msgspec.Raw()
    session: msgspec.Raw = msgspec.Raw()
    protocol: msgspec.Raw = msgspec.Raw()
    obs: msgspec.Raw = msgspec.Raw()
    applied: msgspec.Raw = msgspec.Raw()
    mask: msgspec.Raw = msgspec.Raw()
    parts: msgspec.Raw = msgspec.Raw()
    settings: msgspec.Raw = msgspec.Raw()


_FLOAT, _FLAG = np.dtype(np.float32), np.dtype(np.uint8)
_LONG_BIN = 0xC6
_TYPES = ("hello", "state", "result", "status", "bye", "release")
_decode = msgspec.msgpack.Decoder(Hello | State | Result | Status | Bye | Release).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
encode = msgspec.msgpack.Encoder().encode


def decode(frame: bytes) -> Request:
    try:
        if len(frame) > MAX_SETTINGS_BYTES:  # the least of the limits on bytes
            _check_size(frame)
        request = _decode(frame)
        if type(request) is Hello:
            if request.protocol != PROTOCOL:
                raise ValueError
            check_bot_name(request.bot)
            if request.copy is not None:
                check_bot_name(request.copy)
            check_spaces(request.spaces)
            _check_settings(request.settings)
        return request
    except Refused as refusal:
        return _diagnose(frame, refusal)
    except RecursionError:
        return Unreadable(Refused("too_large", "The frame's arrays and maps are nested too deeply."))
    except (*_UNREADABLE, ValueError) as error:
        if re.match(r"Expected `array` of length <= [1-9]", str(error)):
            return _diagnose(frame, Refused("too_large", f"{error}. Send fewer."))
        advice = "Send one msgpack map, with the fields that docs/protocol.md lists."
        return _diagnose(frame, Refused("bad_frame", f"{str(error)[:300]}. {advice}"))


def _check_size(frame: bytes) -> None:
    envelope = msgspec.msgpack.decode(frame, type=_Envelope)
    limit = MAX_FRAME_BYTES if _field(envelope.type, str) == "state" else MAX_HELLO_BYTES
    if len(frame) > limit:
        raise Refused("too_large", f"The frame has {len(frame)} bytes; send at most {limit}.")
    if (size := len(envelope.settings)) > MAX_SETTINGS_BYTES:
        raise Refused("too_large", f"settings has {size} bytes; send at most {MAX_SETTINGS_BYTES}.")
    for name in ("obs", "applied", "mask", "parts"):  # a byte in an array can become 32 in memory
        column = memoryview(getattr(envelope, name))
        if len(column) > MAX_ARRAY_BYTES and column[0] != _LONG_BIN:
            raise Refused("too_large", f"{name} has {len(column)} bytes; arrays may have {MAX_ARRAY_BYTES}.")


def _check_settings(settings: Any) -> None:
    level, count = [settings], 0
    for _ in range(MAX_SETTINGS_DEPTH + 1):
        nests = [
            nest.values() if type(nest) is dict else nest for nest in level if type(nest) in (dict, list)
        ]
        level = [value for nest in nests for value in nest]
        count += len(level)
    if level or count > MAX_SETTINGS:
        raise Refused(
            "too_large", f"settings may have {MAX_SETTINGS} values, nested at most {MAX_SETTINGS_DEPTH} deep."
        )


def _diagnose(frame: bytes, refusal: Refused) -> Unreadable:
    try:
        envelope = msgspec.msgpack.decode(frame, type=_Envelope)
    except _UNREADABLE:
        return Unreadable(refusal)
    kind, protocol = _field(envelope.type, str), _field(envelope.protocol, Whole)
    if kind is not None and kind not in _TYPES:
        refusal = Refused("unknown_type", f"type is {kind[:80]!r}; send one of {', '.join(_TYPES)}.")
    elif kind == "hello" and protocol not in (None, PROTOCOL):
        refusal = Refused("unsupported_protocol", f"protocol is {protocol}; this server speaks {PROTOCOL}.")
    return Unreadable(refusal, _field(envelope.session, str), seq=_field(envelope.seq, Whole))


def _field(raw: msgspec.Raw, kind: Any) -> Any:
    try:
        return msgspec.msgpack.decode(raw, type=kind)
    except _UNREADABLE:
        return None


def batch(state: State, spaces: Spaces) -> Batch:
    """`spaces` are those of the session's hello, which names the reward parts."""
    rows = len(state.ids)
    no, reward, ending, mask = _absent(rows, spaces.options)
    applied, human, dt, parts = NOT_APPLIED, NOT_HUMAN, NOT_TIMED, None
    if state.truncated is not None and state.truncated != no:
        ending = _column("truncated", state.truncated, (rows,), _FLAG) * np.uint8(TRUNCATED)
    if state.terminated is not None and state.terminated != no:
        ending = np.where(
            _column("terminated", state.terminated, (rows,), _FLAG), np.uint8(TERMINATED), ending
        )
    if state.reward is not None:
        reward = _column("reward", state.reward, (rows,), _FLOAT)
    if state.parts is not None:
        parts = _column("parts", state.parts, (rows, len(spaces.parts)), _FLOAT)
        reward = parts.sum(axis=1) if state.reward is None else reward
    if state.dt is not None:
        dt = _column("dt", state.dt, (rows,), _FLOAT)
    if state.mask is not None:
        mask = _column("mask", state.mask, mask.shape, _FLAG)
    if state.applied is not None:
        applied = _column("applied", state.applied, (rows, spaces.action_size), _FLOAT)
    if state.human is not None:
        human = _column("human", state.human, (rows,), _FLAG)
    obs = _column("obs", state.obs, (rows, spaces.size), _FLOAT)
    return obs, reward, ending, mask, applied, human, dt, parts


@functools.lru_cache(16)
def _absent(rows: int, options: int) -> tuple[list[bool], Floats, Bytes, Bytes]:
    """Stand-ins for flags, reward, ending and mask. They are shared, and never written."""
    return [False] * rows, np.zeros(rows, _FLOAT), np.zeros(rows, _FLAG), np.ones((rows, options), _FLAG)


def _column(name: str, values: Any, shape: tuple[int, ...], kind: np.dtype) -> Any:
    if type(values) is bytearray:
        if len(values) != 4 * math.prod(shape):
            _wrong_length(name, f"{len(values)} bytes", shape)
        return np.ndarray(shape, kind, values)
    if len(values) != shape[0]:
        _wrong_length(name, f"{len(values)} rows", shape)
    if len(shape) > 1:
        for row in values:
            if len(row) != shape[1]:
                _wrong_length(name, f"a row of {len(row)} values", shape)
    return np.array(values, kind) if values else np.zeros(shape, kind)


def _wrong_length(name: str, came: str, shape: tuple[int, ...]) -> NoReturn:
    each = f"a row of {shape[1]} values" if len(shape) > 1 else "one value"
    raise Refused("bad_frame", f"{name} has {came}; send {each} for each of the {shape[0]} ids.")


def actions_like_obs(actions: Floats, state: State, spaces: Spaces) -> bytes | list[list[float]]:
    if type(state.obs) is bytearray:
        return actions.tobytes()
    rows = actions.tolist()
    if spaces.choices:
        split = spaces.continuous
        return [[*row[:split], *map(int, row[split:])] for row in rows]
    return rows
