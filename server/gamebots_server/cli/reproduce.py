"""gamebots reproduce"""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from gamebots.errors import GamebotsError
from gamebots_server.cli.common import HomeOption, JsonOption, progress_bar, show_table
from gamebots_server.home import Home


def reproduce(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Experiments to run. By default, all.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Only name the experiments.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the plots. By default, plots in the home folder.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the classic experiments, and hold what they measure against what is expected."""
    from gamebots import experiments, plots

    if listing:
        show_table(list(experiments.EXPERIMENTS), as_json, ["experiment"], zip(experiments.EXPERIMENTS))
        return
    runs = {name: experiments.run(name) for name in names or experiments.EXPERIMENTS}
    folder = out or Home(home).path / "plots"
    if out:
        plots.prepare(out / "any.png")
    results: list[dict[str, Any]] = []
    with progress_bar("reproduce") as tell:
        for name, run in runs.items():
            tell(len(results) / len(runs), name)
            started, figures, drawn = time.perf_counter(), [], None
            for finding in run:
                if not isinstance(finding, plots.Plot):
                    figures.append(finding._asdict())
                elif plots.can_draw():
                    drawn = str(folder / f"{name}.png")
                    plots.draw(finding, Path(drawn))
            results.append(
                {"name": name, "figures": figures, "plot": drawn, "seconds": time.perf_counter() - started}
            )

    rows = [(result["name"], figure) for result in results for figure in result["figures"]]
    columns = "experiment", "figure", "expected", "measured", "verdict"
    cells = (
        (name, f["what"], f["expected"] + " *" * f["published"], f["measured"], _verdict(f))
        for name, f in rows
    )
    show_table(results, as_json, columns, cells)
    if not as_json:
        seconds, met = sum(result["seconds"] for result in results), sum(figure["met"] for _, figure in rows)
        print(f"\n* published. {met} of {len(rows)} figures were met, in {seconds:.0f} s.")
        if any(result["plot"] for result in results) or not plots.can_draw():
            print(f"The plots are in {folder}" if plots.can_draw() else plots.HOW_TO_PLOT)
    if missed := [f"{name}: {figure['what']}" for name, figure in rows if _verdict(figure) == "MISS"]:
        raise GamebotsError(f"Missed: {'; '.join(missed)}.")


def _verdict(figure: dict[str, Any]) -> str:
    return "ok" if figure["met"] else "MISS" if figure["required"] else "not reproduced"
