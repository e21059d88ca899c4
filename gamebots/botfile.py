"""A bot as one file: safetensors, with its card as JSON metadata. Reading one never runs code."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from gamebots.arrays import Tensors
from gamebots.errors import GamebotsError
from gamebots.files import replace_file
from gamebots.protocol import check_spaces
from gamebots.registry import find_learner, settings_for
from gamebots.spaces import Spaces

if TYPE_CHECKING:  # so that reading a card does not load the compiler
    from gamebots.learner import Learner, Policy

FORMAT = 1
_TYPES = {"BOOL", "F32", "F64", *(f"{sign}{bits}" for sign in "IU" for bits in (8, 16, 32, 64))}
Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Card(msgspec.Struct):
    """All that is known of a bot but its numbers."""

    spaces: Spaces
    learner: str
    settings: dict[str, Any]  # every one, so that a change of defaults leaves the bot as it is
    seed: Count
    steps: Count = 0
    updates: Count = 0
    dropped: Count = 0
    returns: list[float] = []  # of the latest lives

    @property
    def recent_return(self) -> float | None:
        return sum(self.returns) / len(self.returns) if self.returns else None


@dataclass
class StoredBot:
    card: Card
    policy: Policy
    state: Tensors

    @classmethod
    def blank(cls, spaces: Spaces, learner: str, given: dict[str, Any], seed: int) -> StoredBot:
        kind, settings = find_learner(learner), settings_for(learner, given, spaces)
        seen = spaces.stacked(settings.history)
        tensors, state = kind.blank(seen, settings, np.random.default_rng(seed))
        card = Card(spaces, learner, msgspec.to_builtins(settings), seed)
        return cls(card, kind.policy_type(seen, settings, tensors), state)

    def learner(self) -> Learner:
        # A resumed bot must not draw the same random numbers again.
        return find_learner(self.card.learner)(self.policy, self.state, self.card.seed + self.card.steps)


def write_bot(path: Path, bot: StoredBot) -> None:
    replace_file(path, bot_content(bot))


def bot_content(bot: StoredBot) -> bytes:
    parts = {"policy": bot.policy.tensors, "state": bot.state}
    tensors = {
        f"{part}.{name}": np.asarray(tensor, order="C")
        for part, named in parts.items()
        for name, tensor in named.items()
    }
    card = msgspec.json.encode(bot.card).decode()
    metadata = {"gamebots": str(FORMAT), "card": card, "checksum": _checksum(card, tensors)}
    return safetensors.numpy.save(tensors, metadata)


def read_card(path: Path) -> Card:
    return _read(path, whole=False)[0]


def read_bot(path: Path) -> StoredBot:
    card, tensors = _read(path, whole=True)
    try:
        check_spaces(card.spaces)
        blank = StoredBot.blank(card.spaces, card.learner, card.settings, card.seed)
    except GamebotsError as error:
        raise GamebotsError(f"The bot file {path} cannot be opened here. {error}") from None
    policy = _part(path, tensors, "policy.", blank.policy.tensors)
    state = _part(path, tensors, "state.", blank.state)
    card.settings = blank.card.settings
    return StoredBot(card, type(blank.policy)(blank.policy.spaces, blank.policy.settings, policy), state)


def _read(path: Path, whole: bool) -> tuple[Card, Tensors]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            version = int(metadata["gamebots"])
            if version > FORMAT:
                raise GamebotsError(
                    f"The bot file {path} has format {version}, and this gamebots reads up to {FORMAT}. "
                    "Upgrade gamebots."
                )
            names = file.keys() if whole else []
            if foreign := {file.get_slice(name).get_dtype() for name in names} - _TYPES:
                raise ValueError(f"it has numbers of type {min(foreign)}")
            tensors = {name: file.get_tensor(name) for name in names}
        if whole and _checksum(metadata["card"], tensors) != metadata["checksum"]:
            raise ValueError("its checksum does not match")
        return msgspec.json.decode(metadata["card"], type=Card), tensors
    except OSError as error:
        raise GamebotsError(f"The bot file {path} cannot be read: {error}") from None
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError, RecursionError, ValueError) as error:
        raise GamebotsError(f"{path} is damaged, or is not a bot file ({str(error)[:200]}).") from None


def _part(path: Path, tensors: Tensors, prefix: str, blank: Tensors) -> Tensors:
    """Kernels check no bounds, so a tensor of the wrong shape must never reach one."""
    part = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
    for name in part.keys() | blank.keys():
        found, wanted = ((t[name].dtype.name, t[name].shape) if name in t else None for t in (part, blank))
        if found != wanted:
            raise GamebotsError(f"The bot file {path} is damaged: {prefix}{name} is {found}, not {wanted}.")
    return {name: np.array(tensor) for name, tensor in part.items()}


def _checksum(card: str, tensors: Tensors) -> str:
    checksum = zlib.crc32(card.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return f"{checksum:08x}"
