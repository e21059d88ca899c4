"""A plain Python class as a game. Each instance plays one match at a time; docs/own-games.md has the rest."""

import importlib
import inspect
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from gamebots.arrays import Array, Floats, Ints
from gamebots.client import spaces_from
from gamebots.errors import GamebotsError, unknown
from gamebots.game import GOING, OUTSIDE, TERMINATED, TRUNCATED, Frame, GameInfo, GameOptions
from gamebots.protocol import check_spaces

RANDOM = "random"  # the scripted player that every game has


def class_game(name: str) -> GameInfo:
    kind = _import(name)
    needed = ["observation", "reset", "step"] + (["script"] if getattr(kind, "levels", ()) else [])
    fields = _option_fields(name, kind)
    passed = [field[0] for field in fields]
    levels = (RANDOM, *getattr(kind, "levels", ()))
    if "opponent" not in passed:
        fields.append(("opponent", Literal[levels], levels[-1]))

    def instances(matches: int, options: Any) -> list[Any]:
        made = [kind(**{key: getattr(options, key) for key in passed}) for _ in range(matches)]
        if missing := [member for member in needed if not hasattr(made[0], member)]:
            raise GamebotsError(f"{name} has no {' and no '.join(missing)}; see docs/own-games.md.")
        return made

    def make(matches: int, options: Any) -> ClassGame:
        game = ClassGame(name, instances(matches, options), levels, alone=True)
        game.scripts.reshape(matches, -1)[:, 1:] = levels.index(
            levels[-1] if "opponent" in passed else options.opponent
        )
        return game

    def contest(matches: int, options: Any) -> ClassGame:
        game = ClassGame(name, instances(matches, options), levels, alone=False)
        if game.seats < 2:
            raise GamebotsError(f"{name} has one seat, so there is nobody to play against. Set its `seats`.")
        return game

    options: Any = msgspec.defstruct("Options", fields, bases=(GameOptions,), frozen=True)
    return GameInfo(summary=inspect.getdoc(kind) or name, make=make, options=options, contest=contest)


def _import(name: str) -> type:
    module_name, _, class_name = name.rpartition(":")
    module_name = module_name.removesuffix(".py").replace("\\", "/").removeprefix("./").replace("/", ".")
    if not all(part.isidentifier() for part in module_name.split(".")):
        raise GamebotsError(f"{name!r} is not module:Class. Name a module below the working directory.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that a user's random.py shadows nothing
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise GamebotsError(f"{name} cannot be imported from {Path.cwd()}: {error}.") from None
    classes = {key: value for key, value in vars(module).items() if inspect.isclass(value)}
    if class_name not in classes:
        raise GamebotsError(unknown(f"class in {module.__file__}", class_name, classes))
    return classes[class_name]


def _option_fields(name: str, kind: type) -> list[tuple[str, Any, Any]]:
    """The constructor's arguments are the game's options, with the types of their defaults."""
    fields: list[tuple[str, Any, Any]] = []
    for key, argument in inspect.signature(kind).parameters.items():
        if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            continue
        if argument.default is argument.empty:
            raise GamebotsError(f"{name} needs the argument {key!r}. Give every argument a default.")
        if type(argument.default) in (bool, int, float, str):
            fields.append((key, type(argument.default), argument.default))
    return fields


class ClassGame:
    """A `Contest`; or, `alone`, a `Game` whose frame shows only the first seat."""

    tally_names: Sequence[str] = ()

    def __init__(self, name: str, instances: list[Any], levels: Sequence[str], alone: bool) -> None:
        self._name, self._instances, first = name, instances, instances[0]
        self.levels = levels
        low, high, choices = (getattr(first, key, ()) for key in ("low", "high", "choices"))
        spaces = spaces_from(first.observation, low, high, choices, getattr(first, "rate", None))
        self.spaces = msgspec.structs.replace(spaces, parts=tuple(getattr(first, "parts", ())))
        check_spaces(self.spaces)
        self.seats: int = getattr(first, "seats", 1)
        self.teams: Sequence[int] = tuple(getattr(first, "teams", range(self.seats)))
        if self.seats < 1 or len(self.teams) != self.seats:
            raise GamebotsError(f"{name} has {self.seats} seats and {len(self.teams)} entries in teams.")
        self._alone, rows = alone, len(instances) * self.seats
        self._all = Frame.empty(self.spaces, rows)
        self._all = self._all._replace(score=self._all.reward)
        self.scripts: Ints = np.full(rows, OUTSIDE, np.int64)
        self.over = np.zeros(len(instances), np.uint8)
        self.points = np.zeros(rows, np.float32)
        self.tallies = np.zeros((rows, 0), np.float32)
        self.places = np.full((rows, 2), 0.5, np.float32)
        self.shots = np.zeros(rows, np.uint8)
        self.frame = self._shown()
        self._rngs: list[np.random.Generator] = []
        nothing: Any = {} if self.spaces.parts else 0.0
        self._no_reward = nothing if self.seats == 1 else [nothing] * self.seats

    def reset(self, seeds: Sequence[int]) -> None:
        self._rngs = [np.random.default_rng([seed, 1]) for seed in seeds]
        for match, seed in enumerate(seeds):
            self._start(match, int(seed))
        self.frame = self._shown()

    def step(self, actions: Floats) -> None:
        given, split, seats = actions.tolist(), self.spaces.continuous, self.seats
        if self.spaces.choices:
            given = [[*row[:split], *map(int, row[split:])] for row in given]
        scripts = self.scripts.tolist()
        for match, (instance, over) in enumerate(zip(self._instances, self.over.tolist(), strict=True)):
            if over:
                self._start(match, int(self._rngs[match].integers(2**31)))
                continue
            own = [
                given[match if self._alone else row] if scripts[row] == OUTSIDE else self._script(row)
                for row in range(match * seats, (match + 1) * seats)
            ]
            told = instance.step(own if seats > 1 else own[0])
            if not isinstance(told, tuple | list) or len(told) not in (3, 4):
                raise GamebotsError(
                    f"{self._name}.step must return (obs, reward, terminated), and perhaps truncated. "
                    f"It returned {told!r:.200}."
                )
            if type(told[2]) is not bool and np.ndim(told[2]):
                raise GamebotsError(f"{self._name}.step must give one `terminated` for the whole match.")
            ending = TERMINATED if told[2] else TRUNCATED if told[3:] and told[3] else GOING
            self._show(match, told[0], told[1], ending)
        self.frame = self._shown()

    def _start(self, match: int, seed: int) -> None:
        self.points[match * self.seats : (match + 1) * self.seats] = 0
        self._show(match, self._instances[match].reset(seed), self._no_reward, GOING)

    def _show(self, match: int, obs: Any, reward: Any, ending: int) -> None:
        instance, frame = self._instances[match], self._all
        rows = slice(match * self.seats, (match + 1) * self.seats)
        self._fill("observation", frame.obs[rows], obs)
        if self.spaces.parts:
            self._fill("reward", frame.parts[rows], self._in_parts(reward))
            reward = frame.parts[rows].sum(axis=1)
        self._fill("reward", frame.reward[rows], reward)
        frame.ending[rows], self.over[match] = ending, ending != GOING
        if hasattr(instance, "mask"):
            self._fill("mask()", frame.mask[rows], instance.mask())
        if self._alone:
            return
        self.points[rows] += frame.reward[rows]  # unless the game keeps its own
        for key in ("points", "places", "shots"):
            if hasattr(instance, key):
                self._fill(key, getattr(self, key)[rows], getattr(instance, key))

    def _in_parts(self, reward: Any) -> list[list[Any]]:
        names, rewards = self.spaces.parts, reward if isinstance(reward, list | tuple) else [reward]
        for each in rewards:
            if not isinstance(each, Mapping):
                raise GamebotsError(
                    f"{self._name} has `parts`, so a reward is a dict of them. It gave {each!r:.200}."
                )
            for name in each.keys() - names:
                raise GamebotsError(unknown(f"reward part of {self._name}", str(name), names))
        return [[each.get(name, 0.0) for name in names] for each in rewards]

    def _fill(self, what: str, target: Array, values: Any) -> None:
        try:
            target[:] = np.asarray(values, target.dtype).reshape(target.shape)
            if not np.isfinite(target).all():  # which None becomes, too
                raise ValueError
        except TypeError, ValueError:
            each = f" for each of {self.seats} seats" if self.seats > 1 else ""
            raise GamebotsError(
                f"{self._name} gave {values!r:.200} as its {what}; "
                f"give {target[0].size} finite number(s){each}."
            ) from None

    def _script(self, row: int) -> Any:
        (match, seat), level = divmod(row, self.seats), self.levels[self.scripts[row]]
        if level != RANDOM:
            return self._instances[match].script(level, seat)
        spaces, rng = self.spaces, self._rngs[match]
        # A stream apart from the game's own, so that a replay needs none of these actions.
        draws = rng.random(spaces.continuous + spaces.options).tolist()
        action = [
            low + draw * (high - low) for low, high, draw in zip(spaces.low, spaces.high, draws, strict=False)
        ]
        likings, first = (np.array(draws[spaces.continuous :]) + 1) * (self._all.mask[row] != 0), 0
        for count in spaces.choices:
            action.append(int(likings[first : first + count].argmax()))
            first += count
        return action

    def _shown(self) -> Frame:
        if not self._alone or self.seats == 1:
            return self._all
        return Frame._make([column[:: self.seats].copy() for column in self._all])
