"""Writes a bot's best play as ONNX, or as one source file that needs neither Python nor a server."""

import re

import numpy as np

from gamebots.botfile import StoredBot
from gamebots.errors import GamebotsError, unknown
from gamebots.export.languages import LANGUAGES
from gamebots.export.policies import can_export
from gamebots.export.shell import source_file
from gamebots.registry import find_learner, learner_names

__all__ = ["SUFFIXES", "export", "identifier_for", "is_export"]

SUFFIXES = {"onnx": ".onnx"} | {name: language.suffix for name, language in LANGUAGES.items()}


def identifier_for(name: str) -> str:
    """A name that every language takes. `gb` and `gamebots` are the C shell's own."""
    identifier = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
    is_free = identifier[:1].isalpha() and identifier.lower() not in ("gb", "gamebots")
    return identifier if is_free else f"bot_{identifier}".rstrip("_")


def is_export(content: bytes) -> bool:
    """A source file says so in its first line, and an ONNX model in its producer's name."""
    return b"exported by gamebots" in content[:400] or content[2:12] == b"\x12\x08gamebots"


def export(bot: StoredBot, format: str, name: str = "bot") -> bytes:
    """The content of the file. Its code is named after `name`, so that a game can hold several."""
    if format not in SUFFIXES:
        raise GamebotsError(unknown("format", format, SUFFIXES))
    if not can_export(type(bot.policy)):
        able = [other for other in learner_names() if can_export(find_learner(other).policy_type)]
        raise GamebotsError(
            f"Learner {bot.card.learner!r} has no export: its policy is not a network, a linear function or "
            f"a table. Play it through the server with learning off, or train a new bot with one of: "
            f"{', '.join(able)}."
        )
    for part, tensor in bot.policy.tensors.items():
        if not np.isfinite(tensor).all():
            raise GamebotsError(f"The bot's {part!r} holds NaN or infinity, so it has diverged. Train anew.")
    if format != "onnx":
        return source_file(bot, LANGUAGES[format], identifier_for(name)).encode()
    try:
        from gamebots.export.onnx_model import onnx_file
    except ModuleNotFoundError as error:
        raise GamebotsError(f"ONNX needs a library: pip install onnx ({error})") from None
    return onnx_file(bot, identifier_for(name))
