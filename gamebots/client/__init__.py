"""The Python client."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from gamebots.client.bot import Bot, check_skill
from gamebots.client.link import Link
from gamebots.client.local_server import home_folder
from gamebots.errors import GamebotsError
from gamebots.protocol import PROTOCOL, check_bot_name, check_spaces
from gamebots.spaces import Spaces

__all__ = ["Bot", "connect"]


def connect(
    name: str,
    observation: int | Sequence[str] | Spaces,
    low: Sequence[float] = (),
    high: Sequence[float] = (),
    choices: Sequence[int] = (),
    *,
    address: str | None = None,
    home: str | Path | None = None,
    learn: bool = True,
    opponent: bool = False,
    learner: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    copy: str | None = None,
    skill: float | str | None = None,
    parts: Sequence[str] = (),
    rate: float | None = None,
    every: int = 1,
    lockstep: bool = False,
    deadline: float = 0.004,
) -> Bot:
    """Join the bot called `name`, creating it if it is new. Returns once the server has welcomed it.

    Args:
        observation: how many numbers the bot sees, or their names, or a whole `Spaces`.
        low, high: the bounds of each continuous action.
        choices: the number of options of each discrete action.
        address: a running server. Without one, a server is started for `home`, or shared if one runs.
        home: the folder that keeps the bots.
        learn: False plays the bot's best, and teaches it nothing.
        opponent: this side of a match is frozen, and `selfplay` and `match` choose who plays it.
        copy: if the bot is new, it starts as a copy of this one.
        skill: from 0 to 1, or "auto" to follow `Bot.result` towards an even game.
        parts: the names of the reward's parts, which the bot's setting `weights` can weigh.
        rate: the bot's decisions per game second: frames a second, divided by `every`.
        every: decide on each Nth call, holding the action and summing rewards between.
        lockstep: wait for every reply, and for learning to keep pace. For games with no clock.
        deadline: otherwise, the most seconds that a call waits.
    """
    spaces = spaces_from(observation, low, high, choices, rate)
    spaces = msgspec.structs.replace(spaces, parts=tuple(parts) or spaces.parts)
    check_spaces(spaces)
    if every < 1:
        raise GamebotsError(f"every is {every}; give 1 or more.")
    # A command that launches the game says how it should attach.
    launched = {key: os.environ.get(f"GAMEBOTS_{key.upper()}") for key in _LAUNCH_KEYS}
    name = launched["bot"] or name
    check_bot_name(name)
    lockstep = launched["clock"] == "lockstep" if launched["clock"] else lockstep
    hello = {
        "type": "hello",
        "protocol": PROTOCOL,
        "bot": name,
        "observation": {
            "size": spaces.size,
            "low": [-float("inf") if bound is None else bound for bound in spaces.observation_low],
            "high": [float("inf") if bound is None else bound for bound in spaces.observation_high],
            "names": spaces.observation_names,
        },
        "action": {
            "low": spaces.low,
            "high": spaces.high,
            "choices": spaces.choices,
            "names": spaces.action_names,
        },
        "learn": launched["learn"] != "0" if launched["learn"] else learn,
        "opponent": opponent,
        "clock": "lockstep" if lockstep else "realtime",
        "rate": spaces.rate,
        "learner": learner,
        "settings": settings and dict(settings),
        "seed": int(launched["seed"]) if launched["seed"] else seed,
        "copy": copy,
        "skill": None if skill is None else check_skill(skill),
        "parts": spaces.parts,
    }
    link = Link(hello, launched["address"] or address, home_folder(home))
    return Bot(link, spaces, every, None if lockstep else deadline)


_LAUNCH_KEYS = ("address", "bot", "seed", "clock", "learn")


def spaces_from(
    observation: int | Sequence[str] | Spaces,
    low: Sequence[float],
    high: Sequence[float],
    choices: Sequence[int],
    rate: float | None,
) -> Spaces:
    if isinstance(observation, Spaces):
        return msgspec.structs.replace(observation, rate=rate or observation.rate)
    names = tuple(observation) if isinstance(observation, Sequence) else ()
    try:
        return Spaces(
            size=len(names) if isinstance(observation, Sequence) else int(observation),
            low=tuple(map(float, low)),
            high=tuple(map(float, high)),
            choices=tuple(map(int, choices)),
            rate=rate,
            observation_names=names,
        )
    except (TypeError, ValueError) as error:
        raise GamebotsError(
            "observation is a size or a list of names, and low, high and choices are lists of numbers with "
            f"one entry per action, such as low=[-1], high=[1] ({error})."
        ) from None
