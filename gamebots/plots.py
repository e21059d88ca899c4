"""Line plots, drawn to a file with matplotlib, which is an optional extra."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from gamebots.errors import GamebotsError

HOW_TO_PLOT = "To draw plots: pip install 'gamebots[plot]'"
_FORMATS = (".png", ".svg", ".pdf")


class Plot(NamedTuple):
    title: str
    x_label: str
    y_label: str
    curves: dict[str, tuple[Any, Any]]  # x and y, by name
    margins: dict[str, Any] | None = None  # how far a band reaches to each side of a curve
    log_y: bool = False


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def prepare(path: Path) -> None:
    """Fail now, and not after the work that is to be drawn."""
    if not can_draw():
        raise GamebotsError(f"matplotlib is not installed. {HOW_TO_PLOT}")
    if path.suffix.lower() not in _FORMATS:
        raise GamebotsError(f"{path} must end in one of {', '.join(_FORMATS)}.")
    path.parent.mkdir(parents=True, exist_ok=True)


def draw(plot: Plot, path: Path) -> None:
    prepare(path)
    from matplotlib.figure import Figure  # without pyplot, which would look for a screen

    figure = Figure(figsize=(8, 4.5), dpi=110, layout="constrained")
    axes = figure.add_subplot(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
    for name, (x, y) in plot.curves.items():
        (line,) = axes.plot(x, y, label=name, linewidth=1.3)
        if plot.margins:
            margin = plot.margins[name]
            axes.fill_between(x, y - margin, y + margin, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_yscale("log" if plot.log_y else "linear")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
