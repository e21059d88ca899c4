"""gamebots replay"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from gamebots.arrays import Bytes
from gamebots.errors import GamebotsError
from gamebots.horizon import ASSUMED_RATE
from gamebots_server.cli.common import HomeOption, JsonOption, console, show

_MOST_PICTURES = 25  # a second


def replay(
    file: Annotated[Path, typer.Argument(help="From `match --replays DIR`.")],
    gif: Annotated[Path | None, typer.Option(metavar="PATH", help="Write a GIF.")] = None,
    start: Annotated[float, typer.Option(min=0, max=1e9, help="Begin this many game seconds in.")] = 0.0,
    seconds: Annotated[float | None, typer.Option(min=0, max=1e9, help="Show only this many.")] = None,
    speed: Annotated[float, typer.Option(min=0.1, max=100)] = 1.0,
    game: Annotated[
        str | None, typer.Option(metavar="module:Class", help="Agree to import the replay's class.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch a saved match from above, in the terminal, or turn it into a GIF."""
    from gamebots.contests import make_contest
    from gamebots.registry import find_game, read_options
    from gamebots.replay import Replay
    from gamebots.sketch import draw, find_sketcher
    from gamebots_server.cli.films import Caption, animate, caption_of, write_gif

    saved = Replay.load(file)
    if game is None and ":" in saved.game:  # a file from a stranger must not choose what code is run
        raise GamebotsError(
            f"This is a match of the class {saved.game!r}. To import it, name it with --game."
        )
    game = game or saved.game
    info = find_game(game)
    contest = make_contest(game, info, 1, read_options(saved.options, info.options, f"option of {game}"))
    rate, sketcher, playing = contest.spaces.rate or ASSUMED_RATE, find_sketcher(game), saved.play(contest)
    skip = -int(-rate * speed // _MOST_PICTURES)
    first = int(start * rate)
    if first >= saved.decisions:
        raise GamebotsError(f"--start is {start:g}, and the match lasts {saved.decisions / rate:.1f} s.")

    def film(width: int, height: int) -> Iterator[tuple[Bytes, Caption]]:
        last = None if seconds is None else first + max(int(seconds * rate), 1)
        for _ in itertools.islice(playing, first, last, skip):
            yield draw(contest, sketcher(contest), width, height), caption_of(saved, contest)

    if gif:
        write_gif(gif, film, skip / rate / speed)
    elif console.is_terminal and not as_json:
        animate(film, skip / rate / speed)
    for _ in playing:  # to the end, which checks that it is still the same match
        pass
    result = {
        "game": game,
        "seed": saved.seed,
        "seconds": saved.decisions / rate,
        "players": saved.players,
        "points": contest.points.tolist(),
    }
    score = ", ".join(text for text, _ in caption_of(saved, contest))
    show(result, as_json, f"{game}, seed {saved.seed}, {saved.decisions / rate:.0f} s: {score}")
