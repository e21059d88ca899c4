"""Errors that a user can act on."""

import difflib
from collections.abc import Iterable


class GamebotsError(Exception):
    """The message names the cause and what to do; the command line prints it with no traceback."""


class Refused(GamebotsError):
    """A request that was turned down, with the protocol's error code. Nothing was changed."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the likeliest one."""
    names = sorted(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return f"There is no {kind} named {name[:80]!r}.{guess} Known: {', '.join(names) or 'none'}."
