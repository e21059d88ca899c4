"""Shows a replay's pictures in the terminal, or writes them as a GIF."""

import io
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.color import Color
from rich.live import Live
from rich.style import Style
from rich.text import Text

from gamebots.arrays import Bytes
from gamebots.botfile import replace_file
from gamebots.errors import GamebotsError
from gamebots.game import Contest
from gamebots.replay import Replay
from gamebots.sketch import GROUND, PALETTE, team_colour
from gamebots_server.cli.common import console

_GIF_SIZE = 560, 400
_CAPTION_HEIGHT = 20

Caption = list[tuple[str, int]]  # each seat's name and points, with its colour
Film = Callable[[int, int], Iterator[tuple[Bytes, Caption]]]  # from the most width and height


def caption_of(saved: Replay, contest: Contest) -> Caption:
    names = ["".join(filter(str.isprintable, Path(name).name))[:24] for name in saved.players]
    seats = zip(names, contest.points.tolist(), contest.teams, strict=True)
    return [(f"{name} {points:g}", team_colour(team)) for name, points, team in seats]


def animate(film: Film, pause: float) -> None:
    """A character holds two pixels: its upper half, and its background."""
    colours = [Color.from_rgb(*colour) for colour in PALETTE]
    styles = [[Style(color=upper, bgcolor=lower) for lower in colours] for upper in colours]
    due = time.monotonic()
    with Live(console=console, auto_refresh=False) as live:
        for pixels, caption in film(console.width, 2 * (console.height - 3)):
            text = Text()
            for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=False):
                for (top, bottom), run in itertools.groupby(zip(upper, lower, strict=True)):
                    text.append("▀" * len(list(run)), styles[top][bottom])
                text.append("\n")
            for words, colour in caption:
                text.append(f"{words}  ", styles[colour][GROUND])
            live.update(text, refresh=True)
            due += pause
            time.sleep(max(due - time.monotonic(), 0))


def write_gif(path: Path, film: Film, pause: float) -> None:
    try:
        from PIL import Image, ImageDraw, ImageFont
    except ModuleNotFoundError:
        raise GamebotsError("--gif needs Pillow: pip install pillow") from None
    font = ImageFont.load_default(13)

    def pictures() -> Iterator[Image.Image]:
        for pixels, caption in film(*_GIF_SIZE):
            height, width = pixels.shape
            rows = -(-len(caption) // 2)
            picture = Image.new("P", (width, height + _CAPTION_HEIGHT * rows), GROUND)
            picture.paste(Image.frombytes("P", (width, height), pixels.tobytes()))
            picture.putpalette([part for colour in PALETTE for part in colour])
            for seat, (words, colour) in enumerate(caption):
                corner = 8 + seat % 2 * width // 2, height + 2 + seat // 2 * _CAPTION_HEIGHT
                ImageDraw.Draw(picture).text(corner, words, fill=colour, font=font)
            yield picture

    rest, content = pictures(), io.BytesIO()
    duration = max(10 * round(100 * pause), 20)  # a GIF counts hundredths, and viewers slow down a single one
    next(rest).save(
        content, "GIF", save_all=True, append_images=rest, duration=duration, loop=0, optimize=False
    )
    replace_file(path, content.getvalue())
