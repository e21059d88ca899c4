"""gamebots export"""

from pathlib import Path
from typing import Annotated

import typer

from gamebots.errors import GamebotsError
from gamebots_server.cli.common import HomeOption
from gamebots_server.cli.contest_options import read_named_bot


def export(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A bot's name, or a bot file.")],
    format: Annotated[
        str | None,
        typer.Option(
            metavar="F", help="onnx, c, csharp, gdscript, lua, js or python. By default, as --out ends."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A file or a folder. By default, named after the bot.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Write a bot's best play as ONNX, or as one source file with no dependency."""
    from gamebots import export as exporting
    from gamebots.files import replace_file
    from gamebots_server.home import Home

    by_suffix = {suffix: name for name, suffix in exporting.SUFFIXES.items()}
    chosen = format.lower() if format else by_suffix.get(out.suffix.lower() if out else "")
    if chosen is None:
        raise GamebotsError(f"Give --format: one of {', '.join(exporting.SUFFIXES)}.")
    stored = read_named_bot(Home(home), bot)
    if out is None or out.is_dir():
        stem = exporting.identifier_for(Path(bot).name.removesuffix(".safetensors"))
        out = (out or Path()) / (stem + exporting.SUFFIXES.get(chosen, ""))
    content = exporting.export(stored, chosen, out.stem)
    if out.is_file() and out.stat().st_size and not exporting.is_export(out.read_bytes()):
        raise GamebotsError(f"{out} exists, and is not an earlier export. Remove it, or give another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, content)
    print(f"Wrote {out} ({len(content):,} bytes), from {stored.card.steps:,} steps of learning.")
