"""The few operations that policies are described in. Each format has a `Writer` that records them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gamebots.arrays import Array


@dataclass(frozen=True)
class Number:
    """A value that is known only when the export runs. Python's ints stand for indices."""

    writer: Writer
    handle: Any
    is_index: bool = False

    def __add__(self, other: Operand) -> Number:
        return self.writer.apply("add", self, other)

    def __sub__(self, other: Operand) -> Number:
        return self.writer.apply("subtract", self, other)

    def __mul__(self, other: Operand) -> Number:
        return self.writer.apply("multiply", self, other)

    def __truediv__(self, other: Operand) -> Number:
        return self.writer.apply("divide", self, other)

    def to(self, function: str, *others: Operand) -> Number:
        """`function` is abs, cos, exp, floor, log, sqrt, min, max, pow, or float32, which rounds."""
        return self.writer.apply(function, self, *others)

    def clip(self, low: Operand, high: Operand) -> Number:
        return self.to("max", low).to("min", high)

    def if_below(self, limit: Operand, then: Operand, otherwise: Operand) -> Number:
        return self.writer.apply("if_below", self, limit, then, otherwise)


Operand = Number | float


@dataclass(frozen=True)
class Vector:
    writer: Writer
    handle: Any
    size: int

    def __getitem__(self, index: Operand) -> Number:
        return self.writer.entry(self, index)


class Writer(ABC):
    """Loops take a function from their index, or indices, to a number. They nest at most three deep."""

    obs: Vector  # with its history, newest first
    mask: Vector  # of 0 and 1

    @abstractmethod
    def apply(self, function: str, *operands: Operand) -> Number: ...

    @abstractmethod
    def entry(self, vector: Vector, index: Operand) -> Number: ...

    @abstractmethod
    def table(self, values: Array) -> Vector:
        """Constants, row after row. A float32 array may be stored to float32's precision only."""

    @abstractmethod
    def vector(self, shape: tuple[int, ...], entry: Callable[..., Number]) -> Vector:
        """Computed once, row after row. Never inside a loop."""

    @abstractmethod
    def total(self, count: int, term: Callable[[Number], Number]) -> Number: ...

    @abstractmethod
    def product(self, count: int, factor: Callable[[Number], Number]) -> Number: ...

    @abstractmethod
    def best(self, count: int, score: Callable[[Number], Number]) -> Number:
        """The first index with the highest score."""

    @abstractmethod
    def dense(self, inputs: Vector, weights: Array, biases: Array) -> Vector:
        """`inputs @ weights + biases`. Never inside a loop."""
