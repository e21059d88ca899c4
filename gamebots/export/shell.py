"""Fills a language's shell, which has the calls of that language's client, with one bot."""

import re
import textwrap
from importlib.resources import files

from gamebots.botfile import StoredBot
from gamebots.export import dial
from gamebots.export.computation import Vector
from gamebots.export.languages import Language
from gamebots.export.policies import describe
from gamebots.export.source import SourceWriter


def source_file(bot: StoredBot, language: Language, identifier: str) -> str:
    spaces, write = bot.card.spaces, SourceWriter(language, bot, identifier)
    for i, value in enumerate(describe(bot.policy, write)):
        write.assign(Vector(write, "action", spaces.action_size)[i], value)
    policy = write.take_statements()
    dial.weaken(write, spaces)
    weaken = write.take_statements()
    dial.follow(write)
    slots = {
        "NAME": identifier,
        "TITLE": "".join(word[:1].upper() + word[1:] for word in identifier.split("_")),
        "SIZE": spaces.size,
        "HISTORY": bot.policy.settings.history,
        "CONTINUOUS": spaces.continuous,
        "WIDTH": spaces.action_size,
        "OPTIONS": spaces.options,
        "RATE": float(spaces.rate or 0),
        # Each entry has its comma, so that a shell can add a last one: C has no empty arrays.
        "CHOICES": "".join(f"{count}, " for count in spaces.choices),
        "INPUTS": "".join(f"{language.quote(name)}, " for name in spaces.observation_names),
        "ACTIONS": "".join(f"{language.quote(name)}, " for name in spaces.action_names),
        "TABLES": "\n".join(write.tables),
        "SCRATCH": "\n".join(write.scratch),
        "POLICY": policy,
        "WEAKEN": weaken,
        "FOLLOW": write.take_statements(),
        "DIAL": ", ".join(map(str, dial.FIRST_DIAL)),
        "MEMORY": dial.memory_size(spaces),
    }
    shell = (files(__package__) / "shells" / f"shell{language.suffix}.txt").read_text("utf-8")
    # One pass, so that a user's name which looks like a slot stays as it is.
    return re.sub(
        r"(^[ \t]+)?@([A-Z]+)@",
        lambda found: textwrap.indent(str(slots[found[2]]), found[1] or ""),
        shell,
        flags=re.MULTILINE,
    )
