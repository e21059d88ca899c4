"""Prints a computation as statements and loops."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from gamebots.arrays import Array
from gamebots.botfile import StoredBot
from gamebots.export.computation import Number, Operand, Vector, Writer
from gamebots.export.languages import Language


class SourceWriter(Writer):
    def __init__(self, language: Language, bot: StoredBot, identifier: str) -> None:
        self.obs = Vector(self, "obs", bot.policy.spaces.size)
        self.mask = Vector(self, "mask", bot.policy.spaces.options)
        self.tables: list[str] = []
        self.scratch: list[str] = []
        self._lines: list[str] = []
        self._language, self._depth, self._numbers = language, 0, itertools.count()
        self._table_prefix = f"{identifier}_table" if language.suffix == ".h" else "TABLE"  # C has one scope

    def apply(self, function: str, *operands: Operand) -> Number:
        is_index = function in ("add", "multiply") and all(map(_is_index, operands))
        return Number(self, self._language.functions[function].format(*map(_text, operands)), is_index)

    def entry(self, vector: Vector, index: Operand) -> Number:
        return Number(
            self, f"{vector.handle}[{_text(index if _is_index(index) else self.apply('index', index))}]"
        )

    def table(self, values: Array) -> Vector:
        single = values.dtype == np.float32
        suffix = self._language.float32_suffix * single
        texts = [str(value) + suffix if value else "0" for value in values.ravel()]
        rows = (", ".join(texts[start : start + 8]) for start in range(0, len(texts), 8))
        listed = ",".join(f"\n{self._language.indent}{row}" for row in rows)
        name, kind = self._name(f"{self._table_prefix}_"), "float" if single else "double"
        self.tables.append(self._language.table.format(name=name, kind=kind, values=listed))
        return Vector(self, name, values.size)

    def vector(self, shape: tuple[int, ...], entry: Callable[..., Number]) -> Vector:
        made = Vector(self, self._name("v"), math.prod(shape))
        self.scratch.append(self._language.scratch.format(name=made.handle, size=made.size))
        with contextlib.ExitStack() as loops:
            indices = [loops.enter_context(self._loop(count)) for count in shape]
            place = indices[0] if len(shape) == 1 else indices[0] * shape[1] + indices[1]
            self.assign(made[place], entry(*indices))
        return made

    def total(self, count: int, term: Callable[[Number], Number]) -> Number:
        return self._fold("add", 0.0, count, term)

    def product(self, count: int, factor: Callable[[Number], Number]) -> Number:
        return self._fold("multiply", 1.0, count, factor)

    def best(self, count: int, score: Callable[[Number], Number]) -> Number:
        best, highest = self.declare(0), self.declare(-1e300)
        with self._loop(count) as k:
            value = self.declare(score(k))
            with self.if_above(value, highest):
                self.assign(best, k)
                self.assign(highest, value)
        return best

    def dense(self, inputs: Vector, weights: Array, biases: Array) -> Vector:
        """Row by row, since a compiler may vectorise that but may not reorder a sum."""
        table, starts, width = self.table(weights), self.table(biases), len(biases)
        sums = self.vector((width,), lambda j: starts[j])
        with self._loop(inputs.size) as i:
            value = self.declare(inputs[i])
            with self._loop(width) as j:
                self.assign(sums[j], sums[j] + value * table[i * width + j])
        return sums

    def assign(self, target: Number, value: Operand) -> None:
        self._say(f"{target.handle} = {_text(value)}{self._language.stop}")

    def declare(self, value: Operand) -> Number:
        language, name = self._language, self._name("x")
        pattern = (_is_index(value) and language.declare_index) or language.declare
        self._say(pattern.format(name=name, value=_text(value)) + language.stop)
        return Number(self, name, _is_index(value))

    def if_above(self, value: Operand, limit: Operand) -> contextlib.AbstractContextManager[None]:
        return self._block(self._language.branch.format(_text(value), _text(limit)))

    def take_statements(self) -> str:
        """Those since the last call."""
        lines, self._lines = self._lines, []
        return "\n".join(lines)

    def _fold(self, function: str, start: float, count: int, term: Callable[[Number], Number]) -> Number:
        so_far = self.declare(start)
        with self._loop(count) as i:
            self.assign(so_far, self.apply(function, so_far, term(i)))
        return so_far

    @contextlib.contextmanager
    def _loop(self, count: int) -> Iterator[Number]:
        name = f"i{next(self._numbers)}"
        with self._block(self._language.loop.format(name=name, count=count)):
            yield Number(self, name, is_index=True)

    @contextlib.contextmanager
    def _block(self, head: str) -> Iterator[None]:
        self._say(head)
        self._depth += 1
        yield
        self._depth -= 1
        if self._language.end:
            self._say(self._language.end)

    def _say(self, line: str) -> None:
        self._lines.append(self._language.indent * self._depth + line)

    def _name(self, prefix: str) -> str:
        return f"{self._language.owner}{prefix}{next(self._numbers)}"


def _is_index(operand: Operand) -> bool:
    return operand.is_index if isinstance(operand, Number) else isinstance(operand, int)


def _text(operand: Operand) -> str:
    return operand.handle if isinstance(operand, Number) else str(operand)
