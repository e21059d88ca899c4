"""How each language spells a computation. The calls that surround it are in shells/."""

import re
from collections.abc import Callable
from dataclasses import dataclass


def _quoted(text: str) -> str:
    """Characters beyond 16 bits stay as they are: the languages do not agree on how to escape them."""
    return '"' + re.sub(r"[^\w .,:/()+\-\U00010000-\U0010ffff]", _escape, text, flags=re.ASCII) + '"'


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def _quoted_bytes(escape: str) -> Callable[[str], str]:
    def spelt(byte: int) -> str:
        return chr(byte) if re.match(r"[\w .,:/()+-]", chr(byte), re.ASCII) else "\\" + format(byte, escape)

    return lambda text: '"' + "".join(map(spelt, text.encode())) + '"'


@dataclass(frozen=True)
class Language:
    suffix: str
    table: str  # of name, kind and values
    scratch: str  # of name and size
    declare: str  # of name and value
    loop: str  # of name and count
    functions: dict[str, str]
    indent: str = "    "
    declare_index: str = ""
    owner: str = ""  # Lua allows a function only so many variables, so there they are fields
    branch: str = "if ({} > {}) {{"
    end: str = "}"
    stop: str = ";"
    float32_suffix: str = ""
    quote: Callable[[str], str] = _quoted


def _functions(prefix: str, spell: Callable[[str], str] = str, /, **special: str) -> dict[str, str]:
    unary = {name: f"{prefix}{spell(name)}({{0}})" for name in ("abs", "cos", "exp", "floor", "log", "sqrt")}
    binary = {name: f"{prefix}{spell(name)}({{0}}, {{1}})" for name in ("min", "max", "pow")}
    signs = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
    arithmetic = {name: f"({{0}} {sign} {{1}})" for name, sign in signs.items()}
    return unary | binary | arithmetic | {"if_below": "({0} < {1} ? {2} : {3})"} | special


_CASTS = {"float32": "(double)(float){0}", "index": "(int){0}"}
_WORDY = {"if_below": "({2} if {0} < {1} else {3})", "index": "int({0})"}
_COUNTING = "for (int {name} = 0; {name} < {count}; {name}++) {{"

LANGUAGES = {
    "c": Language(
        ".h",
        table="static const {kind} {name}[] = {{{values}}};",
        scratch="double {name}[{size}];",
        declare="double {name} = {value}",
        declare_index="int {name} = 0",
        loop=_COUNTING,
        functions=_functions("", abs="fabs({0})", min="gb__min({0}, {1})", max="gb__max({0}, {1})", **_CASTS),
        float32_suffix="f",
        quote=_quoted_bytes("03o"),
    ),
    "csharp": Language(
        ".cs",
        table="static readonly {kind}[] {name} = {{{values}}};",
        scratch="readonly double[] {name} = new double[{size}];",
        declare="double {name} = {value}",
        declare_index="int {name} = 0",
        loop=_COUNTING,
        functions=_functions("Math.", str.title, floor="Math.Floor((double){0})", **_CASTS),
        float32_suffix="f",
    ),
    "gdscript": Language(
        ".gd",
        table="const {name} = [{values}]",
        scratch="var {name} = _zeros({size})",
        declare="var {name} = {value}",
        loop="for {name} in range({count}):",
        functions=_functions("", float32="Vector2({0}, 0).x", **_WORDY),
        indent="\t",
        branch="if {} > {}:",
        end="",
        stop="",
    ),
    "lua": Language(
        ".lua",
        table="{name} = {{[0] = {values}}}",
        scratch="{name} = {{}}",
        declare="{name} = {value}",
        owner="own.",
        loop="for {name} = 0, {count} - 1 do",
        functions=_functions(
            "math.",
            pow="({0} ^ {1})",
            float32="float32({0})",
            index="{0}",
            if_below="({0} < {1} and {2} or {3})",
        ),
        indent="  ",
        branch="if {} > {} then",
        end="end",
        stop="",
        quote=_quoted_bytes("03d"),
    ),
    "js": Language(
        ".js",
        table="const {name} = new Float64Array([{values}]);",
        scratch="const {name} = new Float64Array({size});",
        declare="let {name} = {value}",
        loop=_COUNTING.replace("int", "let"),
        functions=_functions("Math.", float32="Math.fround({0})", index="{0}"),
        indent="  ",
    ),
    "python": Language(
        ".py",
        table="{name} = [{values}]",
        scratch="{name} = [0.0] * {size}",
        declare="{name} = {value}",
        loop="for {name} in range({count}):",
        functions=_functions(
            "math.",
            abs="abs({0})",
            min="min({0}, {1})",
            max="max({0}, {1})",
            float32="_float32({0})",
            **_WORDY,
        ),
        branch="if {} > {}:",
        end="",
        stop="",
    ),
}
