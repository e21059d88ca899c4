"""Finds learners and games by name, through entry points, and checks their settings."""

import functools
from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

import msgspec

from gamebots.errors import GamebotsError, Refused, unknown
from gamebots.game import GameInfo
from gamebots.protocol import MAX_OBSERVATION
from gamebots.spaces import Spaces

if TYPE_CHECKING:  # it loads the compiler
    from gamebots.learner import Learner, Settings

DEFAULT_LEARNER = "auto"


@functools.cache
def _installed(kind: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"gamebots.{kind}s")}


def learner_names() -> list[str]:
    return sorted(_installed("learner"))


def game_names() -> list[str]:
    return sorted(_installed("game"))


def find_learner(name: str) -> type[Learner]:
    if name not in _installed("learner"):
        raise Refused("bad_settings", unknown("learner", name, learner_names()))
    return _installed("learner")[name].load()


def find_game(name: str) -> GameInfo:
    if name.startswith("gym:"):
        try:
            from gamebots.gym_game import gym_game
        except ModuleNotFoundError as error:
            raise GamebotsError(f"{name} needs Gymnasium: pip install gymnasium ({error})") from None
        return gym_game(name.removeprefix("gym:"))
    if name.startswith("zoo:"):
        try:
            from gamebots.zoo_game import zoo_game
        except ModuleNotFoundError as error:
            raise GamebotsError(f"{name} needs PettingZoo: pip install -U pettingzoo ({error})") from None
        return zoo_game(name.removeprefix("zoo:"))
    if ":" in name:
        from gamebots.class_game import class_game

        return class_game(name)
    if name not in _installed("game"):
        raise GamebotsError(unknown("game", name, [*_installed("game"), "gym:ID", "zoo:ID", "module:Class"]))
    return _installed("game")[name].load()


def read_options[Options: msgspec.Struct](
    given: Mapping[str, Any], kind: type[Options], noun: str = "setting"
) -> Options:
    """Check what a user gave. Text from a command line, 7.0 for 7, and `map.key` are converted."""
    fields: dict[str, Any] = {}
    for path, value in given.items():
        name, _, key = path.partition(".")
        if name not in kind.__struct_fields__:
            raise Refused("bad_settings", unknown(noun, name, kind.__struct_fields__))
        if key:
            fields[name] = (fields[name] if isinstance(fields.get(name), dict) else {}) | {key: value}
        elif value is not None:
            fields[name] = {} if name == "weights" and value == [] else value  # Lua's empty map
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Refused("bad_settings", f"Bad {noun} in {str(dict(given))[:200]}: {error}") from None


def settings_for(learner: str, given: Mapping[str, Any], spaces: Spaces) -> Settings:
    """A new bot's settings, if that learner can serve the game."""
    kind = find_learner(learner)
    settings = read_options(given, kind.settings_type)
    if settings.history * spaces.size > MAX_OBSERVATION:
        most = MAX_OBSERVATION // spaces.size
        raise Refused("bad_settings", f"history is {settings.history}; for this game, give at most {most}.")
    if reason := kind.refusal(spaces.stacked(settings.history), settings):
        others = {name: find_learner(name) for name in learner_names()}
        able = [name for name, other in others.items() if not other.refusal(spaces, other.settings_type())]
        raise Refused(
            "bad_settings",
            f"Learner {learner!r} cannot serve this game: {reason}. These can: {', '.join(able) or 'none'}.",
        )
    return settings
