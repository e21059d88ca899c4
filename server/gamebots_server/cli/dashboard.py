"""What `status --watch` draws: a table of the bots, and a curve of each one's returns."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

from gamebots_server.cli.common import printable
from gamebots_server.summaries import Summary

_MOST_POINTS = 1024
_PACE_LOOKS = 7  # spans two saves, which is all that can be seen of a `train`
_CHART_ROWS = range(2, 11)
_BLOCKS, _ASCII_BLOCKS = " ▁▂▃▄▅▆▇█", " ..::==##"
_COLOURS = ("green", "cyan", "magenta", "yellow", "blue")
_COLUMNS = ("bot", "games", "steps", "steps/s", "updates", "dropped", "reply ms", "99%", "return")
_SPARE_COLUMNS = ("updates", "99%", "games", "reply ms", "steps/s", "dropped", "steps")  # the first to go


class Track:
    """One bot since the dashboard opened."""

    def __init__(self, colour: str) -> None:
        self.colour = colour
        self.curve: list[tuple[int, float]] = []  # steps, and the recent return then
        self.looks: deque[tuple[float, int]] = deque(maxlen=_PACE_LOOKS)  # a time, and the steps then

    def note(self, bot: Summary, now: float) -> None:
        steps, recent = bot["steps"], bot["recent_return"]
        if self.looks and steps < self.looks[-1][1]:  # it was reset
            self.curve.clear()
            self.looks.clear()
        self.looks.append((now, steps))
        if recent is not None and np.isfinite(recent) and (not self.curve or steps > self.curve[-1][0]):
            self.curve.append((steps, recent))
        if len(self.curve) > _MOST_POINTS:
            self.curve = list(zip(*_resampled(self.curve, _MOST_POINTS // 2), strict=True))

    @property
    def pace(self) -> float:
        (start, first), (end, last) = self.looks[0], self.looks[-1]
        return (last - first) / (end - start) if end > start else 0.0


class Dashboard:
    def __init__(self) -> None:
        self._heading = ""
        self._bots: list[Summary] = []
        self._tracks: dict[str, Track] = {}

    def note(self, heading: str, bots: list[Summary], now: float) -> None:
        for bot in bots:
            if "steps" in bot:  # a damaged one has only a name and an error
                colour = _COLOURS[len(self._tracks) % len(_COLOURS)]
                self._tracks.setdefault(bot["name"], Track(colour)).note(bot, now)
        self._heading, self._bots = printable(heading), sorted(bots, key=lambda bot: not self._is_busy(bot))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        """What does not fit the window is left out: idle bots first, then curves."""
        width, blocks = options.max_width, _ASCII_BLOCKS if options.ascii_only else _BLOCKS
        troubles = [line for bot in self._bots for line in _trouble(bot).wrap(console, width)[:3] if line]
        troubles = troubles[: (options.size.height - 4) // 2]
        curved = [bot for bot in self._bots if "steps" in bot and len(self._tracks[bot["name"]].curve) > 1]
        room = options.size.height - 4 - len(troubles)
        listed = max(sum(map(self._is_busy, self._bots)), room // 3) if curved else room
        shown = self._bots[: max(min(listed, room), 1)]
        yield Text(self._heading, "bold", no_wrap=True, overflow="crop")
        yield self._table(shown, width)
        if len(shown) < len(self._bots):
            yield Text(f"and {len(self._bots) - len(shown):,} more", "dim")
        yield from troubles
        room -= len(shown)
        curved = curved[: max(room, 0) // (_CHART_ROWS[0] + 3)]
        for bot in curved:
            yield from self._chart(bot, width, min(room // len(curved) - 3, _CHART_ROWS[-1]), blocks)

    def _is_busy(self, bot: Summary) -> bool:
        return "steps" in bot and bool(bot["sessions"] or self._tracks[bot["name"]].pace)

    def _table(self, bots: list[Summary], width: int) -> Table:
        """A narrow window loses whole columns, since a cropped number reads as another."""
        rows = [self._cells(bot) for bot in bots]
        widths = {name: max([len(name), 7, *(len(row[name]) for row in rows)]) for name in _COLUMNS}
        for name in _SPARE_COLUMNS:
            if sum(widths.values()) + len(widths) - 1 > width:
                del widths[name]
        table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0), header_style="dim")
        for name, cells in widths.items():
            side: JustifyMethod = "left" if name == "bot" else "right"
            table.add_column(name, justify=side, no_wrap=True, overflow="crop", width=cells)
        for bot, row in zip(bots, rows, strict=True):
            table.add_row(*(row[name] for name in widths), style="" if self._is_busy(bot) else "dim")
        return table

    def _cells(self, bot: Summary) -> dict[str, Text]:
        track, reply = self._tracks.get(bot["name"]), bot.get("reply_ms") or {}
        numbers = (
            bot.get("sessions"), bot.get("steps"), round(track.pace) if track else None, bot.get("updates"),
            bot.get("dropped"), reply.get("median"), reply.get("p99"), bot.get("recent_return"),
        )  # fmt: skip
        cells = {name: Text(_brief(number)) for name, number in zip(_COLUMNS[1:], numbers, strict=True)}
        cells["dropped"].stylize("red" if bot.get("dropped") else "")
        return cells | {"bot": Text(printable(bot["name"])[:24], track.colour if track else "")}

    def _chart(self, bot: Summary, width: int, rows: int, blocks: str) -> Iterator[Text]:
        track, columns = self._tracks[bot["name"]], max(width - 9, 2)
        steps, returns = _resampled(track.curve, columns)
        title = Text.assemble(
            (printable(bot["name"]), track.colour), printable(f" ({bot['learner']}): mean return")
        )
        if lives := bot.get("returns"):
            title.append(f"   last {len(lives)} lives ", "dim").append(_bars(lives, 1, blocks)[0])
        labels = [_brief(max(returns)), *[""] * (rows - 2), _brief(min(returns))]
        first, last = _brief(round(steps[0])), f"{_brief(round(steps[-1]))} steps"
        bars = zip(labels, _bars(returns, rows, blocks), strict=True)
        for line in (
            Text(),
            title,
            *(Text.assemble((f"{label:>8} ", "dim"), (bar, track.colour)) for label, bar in bars),
            Text(" " * 9 + first + last.rjust(columns - len(first)), "dim"),
        ):
            line.no_wrap, line.overflow = True, "crop"
            yield line


def _trouble(bot: Summary) -> Text:
    restarts = f"Its learner has failed {bot['restarts']} time(s)." if bot.get("restarts") else None
    told = " ".join(filter(None, (restarts, bot.get("error"))))
    return Text(told and printable(f"{bot['name']}: {told}"), "red")


def _resampled(curve: list[tuple[int, float]], count: int) -> tuple[list[Any], list[float]]:
    steps, returns = np.array(curve, float).T
    even = np.linspace(steps[0], steps[-1], count)
    return even.tolist(), np.interp(even, steps, returns).tolist()


def _bars(values: Sequence[float], rows: int, blocks: str) -> list[str]:
    """Top row first. The lowest value is a sliver, and the highest fills its column."""
    heights = np.nan_to_num(values, posinf=1e300, neginf=-1e300)
    eighths = 1 + np.round((8 * rows - 1) * (heights - heights.min()) / (np.ptp(heights) or 1)).astype(int)
    return ["".join(blocks[fill] for fill in np.clip(eighths - 8 * row, 0, 8)) for row in range(rows)][::-1]


def _brief(value: float | None) -> str:
    if value is None:
        return "-"
    if 1e6 <= abs(value) < 1e10:
        return f"{value / 1e6:.4g}M"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
