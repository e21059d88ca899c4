"""Turns frames into checked requests, with columns as arrays, and replies into frames."""

import functools
from typing import Annotated, Any, Literal, NamedTuple, NoReturn

import msgspec
import numpy as np

from gamebots.arrays import Bytes, Floats
from gamebots.errors import Refused
from gamebots.game import TERMINATED, TRUNCATED
from gamebots.lives import NOT_APPLIED, NOT_HUMAN
from gamebots.protocol import (
    MAX_FRAME_BYTES,
    MAX_HELLO_BYTES,
    MAX_ROWS,
    PROTOCOL,
    check_bot_name,
    check_spaces,
)
from gamebots.spaces import Spaces, finite_or_none

# JavaScript and Lua have one kind of number, and Lua one kind of table.
Whole = int | Annotated[float, msgspec.Meta(multiple_of=1, ge=-(2.0**63), le=2.0**63)]
Flag = bool | Literal[0, 1] | Annotated[float, msgspec.Meta(ge=0, le=1, multiple_of=1)]
EmptyMap = Annotated[list[None], msgspec.Meta(max_length=0)]
AgentId = int | float | str
Reply = dict[str, Any]


class Request(msgspec.Struct, kw_only=True, tag=str.lower, gc=False):
    seq: Whole | None = None


class Observation(msgspec.Struct):
    size: Whole
    low: list[float] | None = None
    high: list[float] | None = None
    names: list[str] | None = None


class Action(msgspec.Struct):
    low: list[float] | None = None
    high: list[float] | None = None
    choices: list[Whole] | None = None
    names: list[str] | None = None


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

    @property
    def learns(self) -> bool:
        return self.learn is None or bool(self.learn)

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
        )


class State(Request):
    session: str
    ids: list[Whole | str]
    obs: list[list[float]] | bytearray
    prev: Whole | None = None
    reward: list[float] | bytearray | None = None
    terminated: list[Flag] | None = None
    truncated: list[Flag] | None = None
    applied: list[list[float]] | bytearray | None = None
    human: list[Flag] | None = None
    mask: list[list[Flag]] | None = None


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


class Batch(NamedTuple):
    obs: Floats
    reward: Floats
    ending: Bytes
    mask: Bytes
    applied: Floats
    human: Bytes


class _Envelope(msgspec.Struct):
    """Raw fields are skipped over, however large."""

    type: msgspec.Raw = msgspec.Raw()
    seq: msgspec.Raw = msgspec.Raw()
    session: msgspec.Raw = msgspec.Raw()
    protocol: msgspec.Raw = msgspec.Raw()


_TYPES = ("hello", "state", "status", "bye", "release")
_decode = msgspec.msgpack.Decoder(Hello | State | Status | Bye | Release).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
encode = msgspec.msgpack.Encoder().encode


def decode(frame: bytes) -> Request:
    try:
        if len(frame) > MAX_HELLO_BYTES:
            _check_size(frame)
        request = _decode(frame)
        if type(request) is Hello:
            if request.protocol != PROTOCOL:
                raise ValueError
            check_bot_name(request.bot)
            check_spaces(request.spaces)
        return request
    except Refused as refusal:
        return _diagnose(frame, refusal)
    except (*_UNREADABLE, ValueError) as error:
        advice = "Send one msgpack map, with the fields that docs/protocol.md lists."
        return _diagnose(frame, Refused("bad_frame", f"{str(error)[:300]}. {advice}"))


def _check_size(frame: bytes) -> None:
    is_state = _field(msgspec.msgpack.decode(frame, type=_Envelope).type, str) == "state"
    limit = MAX_FRAME_BYTES if is_state else MAX_HELLO_BYTES
    if len(frame) > limit:
        raise Refused("too_large", f"The frame has {len(frame)} bytes; send at most {limit}.")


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


# Shared stand-ins for absent columns, which are never written.
_ZEROS, _GOING = np.zeros(MAX_ROWS, np.float32), np.zeros(MAX_ROWS, np.uint8)


def batch(state: State, spaces: Spaces) -> Batch:
    rows = len(state.ids)
    if rows > MAX_ROWS:
        raise Refused("too_large", f"ids has {rows} entries; send at most {MAX_ROWS} in one state.")
    ending = _GOING[:rows]
    for name, flags, code in (
        ("truncated", state.truncated, TRUNCATED),
        ("terminated", state.terminated, TERMINATED),
    ):
        if flags is not None and (len(flags) != rows or any(flags)):
            ending = np.where(_column(name, flags, (rows,), np.uint8), np.uint8(code), ending)
    applied, mask = state.applied, state.mask
    return Batch(
        _column("obs", state.obs, (rows, spaces.size), np.float32),
        _ZEROS[:rows] if state.reward is None else _column("reward", state.reward, (rows,), np.float32),
        ending,
        _open_mask(rows, spaces.options)
        if mask is None
        else _column("mask", mask, (rows, spaces.options), np.uint8),
        NOT_APPLIED
        if applied is None
        else _column("applied", applied, (rows, spaces.action_size), np.float32),
        NOT_HUMAN if state.human is None else _column("human", state.human, (rows,), np.uint8),
    )


@functools.lru_cache(8)
def _open_mask(rows: int, options: int) -> Bytes:
    return np.ones((rows, options), np.uint8)


def _column(name: str, values: Any, shape: tuple[int, ...], kind: type) -> Any:
    if type(values) is bytearray:
        if len(values) != 4 * shape[0] * (shape[1] if len(shape) > 1 else 1):
            _wrong_length(name, f"{len(values)} bytes", shape)
        return np.ndarray(shape, "<f4", values)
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
