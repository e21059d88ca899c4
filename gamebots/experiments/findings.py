"""What an experiment gives: figures to hold against their expected values, and curves to draw."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from gamebots.plots import Plot


class Figure(NamedTuple):
    what: str
    expected: str  # with its tolerance
    measured: str
    met: bool
    published: bool = False  # otherwise the expected value was computed apart from this code
    required: bool = True  # False for a published result that is known not to be reproduced


Finding = Figure | Plot


def _numbers(values: Any) -> list[float]:
    return [float(value) for value in values] if isinstance(values, Iterable) else [float(values)]


def _text(values: Any) -> str:
    return " ".join(f"{round(value, 10) + 0:.5g}" for value in _numbers(values))


def near(what: str, expected: Any, measured: Any, within: float, published: bool = False) -> Figure:
    """For one number or for a row of them."""
    met = all(abs(a - b) <= within for a, b in zip(_numbers(expected), _numbers(measured), strict=True))
    return Figure(
        what, _text(expected) + (f" +- {within:g}" if within else ""), _text(measured), met, published
    )


def between(what: str, low: float, high: float, measured: float, slack: float = 0.0) -> Figure:
    expected = f"{low:g} to {high:g}" + (f" +- {slack:g}" if slack else "")
    return Figure(what, expected, _text(measured), bool(low - slack <= measured <= high + slack))


def above(what: str, least: Any, measured: Any, published: bool = False) -> Figure:
    return Figure(what, f"over {least:.5g}", _text(measured), bool(measured > least), published)


def below(what: str, most: Any, measured: Any, published: bool = False) -> Figure:
    return Figure(what, f"under {most:.5g}", _text(measured), bool(measured < most), published)


def same(what: str, expected: str, measured: str, published: bool = False) -> Figure:
    return Figure(what, expected, measured, expected == measured, published)


def by_count(curves: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Curves whose x counts from 1."""
    return {name: (range(1, len(curve) + 1), curve) for name, curve in curves.items()}
