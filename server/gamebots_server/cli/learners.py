"""gamebots learners"""

from typing import Annotated, Any

import msgspec
import typer

from gamebots.registry import find_learner, learner_names
from gamebots.spaces import Spaces
from gamebots_server.cli.common import HomeOption, JsonOption, show_table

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
    rows = ([e["name"], ", ".join(e["actions"]), e["summary"], ", ".join(e["settings"])] for e in found)
    show_table(found, as_json, ("name", "actions", "when to pick it", "settings"), rows)
    if name and not as_json:
        print()
        settings = ([key, str(s["default"]), s["description"]] for key, s in found[0]["settings"].items())
        show_table(None, False, ("setting", "default", "meaning"), settings)


def _describe(name: str) -> dict[str, Any]:
    kind = find_learner(name)
    defaults = kind.settings_type()
    fields = msgspec.json.schema(kind.settings_type)["$defs"][kind.settings_type.__name__]["properties"]
    return {
        "name": name,
        "summary": kind.summary,
        "actions": [label for label, spaces in _ACTIONS.items() if not kind.refusal(spaces, defaults)],
        "settings": {
            key: {"default": default, "description": _description(fields[key])}
            for key, default in msgspec.to_builtins(defaults).items()
        },
    }


def _description(schema: dict[str, Any]) -> str:
    parts = [schema, *schema.get("anyOf", [])]
    words = [part["description"] for part in parts if "description" in part]
    words += [f"one of {', '.join(map(str, part['enum']))}" for part in parts if "enum" in part]
    return "; ".join(words)
