"""gamebots learners"""

import bisect
from typing import Annotated, Any

import msgspec
import typer
from rich.padding import Padding

from gamebots.protocol import MAX_OBSERVATION
from gamebots.registry import find_learner, learner_names
from gamebots.spaces import Spaces
from gamebots_server.cli.common import HomeOption, JsonOption, console, show, show_table

_ACTIONS = {
    "continuous": Spaces(size=2, low=(-1.0,), high=(1.0,)),
    "discrete": Spaces(size=2, choices=(3,)),
    "mixed": Spaces(size=2, low=(-1.0,), high=(1.0,), choices=(3,)),
}


def learners(
    name: Annotated[str | None, typer.Argument(help="Explain this learner's settings.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the learners, and when to pick each."""
    found = [_describe(each) for each in ([name] if name else learner_names())]
    if as_json:
        show(found, True, "")
        return
    for entry in found:
        console.print(entry["name"], style="bold", end="")
        console.print(f": {entry['summary']}")
        facts = f"Actions: {', '.join(entry['actions'])}. Inputs: up to {entry['most_inputs']:,}."
        settings = "" if name else f" Settings: {', '.join(entry['settings'])}."
        console.print(Padding(facts + settings, (0, 0, 1, 4), expand=False), style="dim")
    if name:
        rows = ([key, str(s["default"]), s["description"]] for key, s in found[0]["settings"].items())
        show_table(None, False, ("setting", "default", "meaning"), rows)
    else:
        print("`gamebots learners NAME` explains the settings of one.")


def _describe(name: str) -> dict[str, Any]:
    kind = find_learner(name)
    defaults = kind.settings_type()
    fields = msgspec.json.schema(kind.settings_type)["$defs"][kind.settings_type.__name__]["properties"]
    served = {label: spaces for label, spaces in _ACTIONS.items() if not kind.refusal(spaces, defaults)}

    def refuses(size: int) -> bool:
        return all(
            kind.refusal(msgspec.structs.replace(each, size=size), defaults) for each in served.values()
        )

    return {
        "name": name,
        "summary": kind.summary,
        "actions": list(served),
        "most_inputs": bisect.bisect(range(1, MAX_OBSERVATION + 1), False, key=refuses),
        "settings": {
            key: {"default": default, "description": _description(fields[key])}
            for key, default in msgspec.to_builtins(defaults).items()
        },
    }


def _description(schema: dict[str, Any]) -> str:
    parts = [schema, *schema.get("anyOf", [])]
    words = [part["description"] for part in parts if "description" in part]
    words += [f"one of {', '.join(map(str, part['enum']))}" for part in parts if "enum" in part]
    return "; ".join(word.rstrip(".") for word in words)
