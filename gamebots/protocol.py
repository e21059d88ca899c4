"""What both ends of the wire agree on: the version, the limits, and which spaces and names are valid."""

import math
import re

import numpy as np

from gamebots.errors import Refused
from gamebots.spaces import Spaces

PROTOCOL = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5757"
FORGET_SECONDS = 600.0  # a session or life that is silent for this long is forgotten

MAX_FRAME_BYTES = 16 * 2**20
MAX_HELLO_BYTES = 2**20
MAX_ARRAY_BYTES = 4 * 2**20  # of a table that is not sent as one `bin`
MAX_SETTINGS = 1024
MAX_SETTINGS_BYTES = 2**16
MAX_SETTINGS_DEPTH = 4
MAX_NAME_LENGTH = 128
MAX_ROWS = 8192
MAX_ID_LENGTH = 128
MAX_OBSERVATION = 4096
MAX_CONTINUOUS = 256
MAX_OPTIONS = 1024
MAX_PARTS = 64

_LARGEST = float(np.finfo(np.float32).max)
_NAME = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9_-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def is_bot_name(name: str) -> bool:
    """A name is a folder's name too, on every system."""
    return bool(_NAME.fullmatch(name)) and not _WINDOWS_DEVICE.fullmatch(name)


def check_bot_name(name: str) -> None:
    if not is_bot_name(name):
        raise Refused(
            "bad_frame",
            f"bot: {name[:80]!r} cannot be a name. Use 1 to 64 of A-Z, a-z, 0-9, '_', '-' and inner dots, "
            "not starting with '-', and not one of Windows's device names such as 'con'.",
        )


def check_spaces(spaces: Spaces) -> None:
    def require(valid: bool, problem: str) -> None:
        if not valid:
            raise Refused("bad_frame", problem)

    for field, count, limit in (
        ("observation.size", spaces.size, MAX_OBSERVATION),
        ("the length of action.low", spaces.continuous, MAX_CONTINUOUS),
        ("the sum of action.choices", spaces.options, MAX_OPTIONS),
        ("the length of parts", len(spaces.parts), MAX_PARTS),
        (
            "the length of a name",
            max(map(len, ("", *spaces.observation_names, *spaces.action_names))),
            MAX_NAME_LENGTH,
        ),
    ):
        if count > limit:
            raise Refused("too_large", f"{field} is {count}; make it at most {limit}.")
    require(spaces.size >= 1, f"observation.size is {spaces.size}; give at least 1.")
    require(
        len(spaces.low) == len(spaces.high),
        f"action.low has {len(spaces.low)} values and action.high {len(spaces.high)}; give as many of each.",
    )
    require(spaces.action_size > 0, "action is empty; give low and high, or choices, or both.")
    for i, (low, high) in enumerate(zip(spaces.low, spaces.high, strict=True)):
        require(
            -_LARGEST <= low < high <= _LARGEST and bool(np.float32(low) < np.float32(high)),
            f"action.low[{i}] is {low} and action.high[{i}] is {high}; give finite float32 with low < high.",
        )
    for i, count in enumerate(spaces.choices):
        require(count >= 1, f"action.choices[{i}] is {count}; a choice needs at least 1 option.")
    for field, given, wanted in (
        ("observation.low", spaces.observation_low, spaces.size),
        ("observation.high", spaces.observation_high, spaces.size),
        ("observation.names", spaces.observation_names, spaces.size),
        ("action.names", spaces.action_names, spaces.action_size),
    ):
        require(len(given) in (0, wanted), f"{field} has {len(given)} entries; give {wanted}, or none.")
    require(
        len(set(spaces.parts)) == len(spaces.parts) and all(0 < len(name) <= 64 for name in spaces.parts),
        f"parts is {str(list(spaces.parts))[:200]}; give each its own name, of 1 to 64 characters.",
    )
    require(
        spaces.rate is None or (math.isfinite(spaces.rate) and 0 < spaces.rate <= 10_000),
        f"rate is {spaces.rate}; give the decisions per game second, above 0 and at most 10,000.",
    )
