"""What the pytest fixtures give. It runs the same commands as a user does."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gamebots.errors import GamebotsError

GameName = str | type | None  # a name, a game's class, or None along with `run`
_COMMAND = [sys.executable, "-P", "-c", "from gamebots_server.cli import main; main()"]
_MAPPING_OPTIONS = {"options": "--with", "settings": "--set"}


class RunningServer(NamedTuple):
    address: str
    home: Path


@contextlib.contextmanager
def running_server(home: Path) -> Iterator[RunningServer]:
    command = [*_COMMAND, "serve", "--bind", "tcp://127.0.0.1:*", "--home", str(home)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            words = process.stdout.readline().split()
            if not words:
                raise GamebotsError("The server did not start. Its reason is on standard error.")
            yield RunningServer(words[-1], home)
        finally:
            process.terminate()


class Lab:
    """Keyword arguments are the command's options: `seed=1` is `--seed 1`, `options={...}` is `--with`."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._names = (f"learnable-{number}" for number in itertools.count(1))

    def command(self, *words: GameName | Path, **options: Any) -> Any:
        """Run a command, and return what it prints with `--json`."""
        arguments = [f"{w.__module__}:{w.__name__}" if isinstance(w, type) else str(w) for w in words if w]
        for name, value in options.items():
            flag = _MAPPING_OPTIONS.get(name, "--" + name.replace("_", "-"))
            if isinstance(value, Mapping):
                arguments += [f"{flag}={key}={each}" for key, each in value.items()]
            elif isinstance(value, list | tuple):
                arguments += [f"{flag}={each}" for each in value]
            elif value is not None and value is not False:
                arguments.append(flag if value is True else f"{flag}={value}")
        # A class that the test can import must be importable by the command too.
        paths = sys.path + [_import_root(word) for word in words if isinstance(word, type)]
        finished = subprocess.run(
            [*_COMMAND, *arguments, "--json", "--home", str(self.home)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            capture_output=True,
            text=True,
        )
        try:
            return json.loads(finished.stdout.splitlines()[-1])  # the game may have printed before it
        except IndexError, json.JSONDecodeError:
            raise GamebotsError(f"gamebots {' '.join(arguments)} failed:\n{finished.stderr}") from None

    def assert_beats(
        self, game: GameName, bot: str | Path, opponent: str | Path, at_least: float = 0.5, **options: Any
    ) -> Any:
        """The whole 95% interval of the bot's win rate reaches `at_least`."""
        __tracebackhide__ = True
        result = self.command("match", game, bot, opponent, at_least=at_least, **options)
        return _judge(
            result, f"{bot} has a win rate of {result['win_rate']:.3g} against {opponent}", "matches"
        )

    def assert_scores(self, game: GameName, bot: str | Path, at_least: float, **options: Any) -> Any:
        """The whole 95% interval of the bot's score reaches `at_least`."""
        __tracebackhide__ = True
        result = self.command("eval", game, bot=bot, at_least=at_least, **options)
        return _judge(result, f"{bot} scores {result['score']:.4g}", "episodes")

    def assert_learnable(self, game: GameName, score: float, steps: int = 20_000, **options: Any) -> Any:
        """A blank bot reaches `score` within that many steps."""
        __tracebackhide__ = True
        result = self.command("train", game, **{"bot": next(self._names)} | options, until=score, steps=steps)
        if not result["solved"]:
            raise AssertionError(
                f"After {result['steps']:,} steps a new bot scores {result['score']}, short of {score:g}."
            )
        return result


def _import_root(kind: type) -> str:
    file = Path(sys.modules[kind.__module__].__file__ or "").resolve()
    return str(file.parents[kind.__module__.count(".") + (file.stem == "__init__")])


def _judge(result: dict[str, Any], told: str, noun: str) -> dict[str, Any]:
    __tracebackhide__ = True
    if result["verdict"] != "passed":
        low, high = ("?" if end is None else f"{end:.3g}" for end in result["interval"])
        why = "is below" if result["verdict"] == "failed" else f"needs more {noun} to be told from"
        raise AssertionError(f"{told} (95% interval {low} to {high}), which {why} {result['at_least']:g}.")
    return result
