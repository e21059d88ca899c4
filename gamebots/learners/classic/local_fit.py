"""Locally weighted regression that refuses to extrapolate, as HEDGER needs it."""

import math
from typing import NamedTuple

import numpy as np

from gamebots.arrays import Array, Doubles, Floats, Ints
from gamebots.compiled import kernel

UNKNOWN = -math.inf
_RIDGE = 1e-4  # the points of one path lie nearly on a line


class Memory(NamedTuple):
    """Stored points, measured in radii: a neighbour is less than 1 away. The other arrays are scratch."""

    points: Floats  # one in each column
    values: Floats
    reach: Floats  # per point, the squared distance over the inputs that `locate` was given
    near: Ints  # the points within reach, then -1
    nearest: Ints  # the neighbours of the last prediction
    distances: Doubles  # theirs, squared
    matrix: Doubles
    row: Doubles
    sharpness: float  # of the kernel exp(-sharpness distance^2)

    @classmethod
    def of(cls, points: Floats, values: Floats, fitted: int, neighbours: int, bandwidth: float) -> Memory:
        """The first `fitted` coordinates enter the regression. Any others only keep points apart."""
        room = len(values)
        return cls(
            points, values, np.zeros(room, np.float32), np.zeros(room + 1, np.int64),
            np.zeros(neighbours, np.int64), np.zeros(neighbours), np.zeros((fitted + 2, fitted + 2)),
            np.zeros(fitted + 2), bandwidth**-2,
        )  # fmt: skip


def local_estimate(
    points: Array, values: Array, query: Array, radius: float, bandwidth: float = 0.5
) -> float | None:
    """The value at `query` from points in rows, or None if it lies outside the hull of its neighbours."""
    columns = np.ascontiguousarray(np.transpose(points) / radius, np.float32)
    memory = Memory.of(columns, np.array(values, np.float32), len(columns), len(values), bandwidth)
    place = np.array(query, float) / radius
    locate(memory, len(values), place, len(place))
    estimate = predict(memory, place, len(place))[0]
    return None if estimate == UNKNOWN else estimate


@kernel
def locate(memory: Memory, count: int, query: Doubles, inputs: int) -> None:
    """List the points that are near in the first `inputs` coordinates, once for all actions at a state."""
    reach, found = memory.reach, 0
    for j in range(count):
        reach[j] = 0
    for i in range(inputs):
        coordinates, place = memory.points[i], np.float32(query[i])
        for j in range(count):
            reach[j] += (coordinates[j] - place) * (coordinates[j] - place)
    for j in range(count):
        memory.near[found] = j
        found += reach[j] < 1
    memory.near[found] = -1


@kernel
def closeness(memory: Memory, neighbour: int) -> float:
    return math.exp(-memory.sharpness * memory.distances[neighbour])


@kernel
def _neighbours(memory: Memory, query: Doubles, inputs: int) -> int:
    nearest, distances, count = memory.nearest, memory.distances, 0
    for j in memory.near:
        if j < 0:
            break
        distance = 1.0 * memory.reach[j]
        for i in range(inputs, len(query)):
            distance += (memory.points[i, j] - query[i]) ** 2
        if distance < (distances[-1] if count == len(nearest) else 1.0):
            count = min(count + 1, len(nearest))
            k = count - 1
            while k and distances[k - 1] > distance:
                nearest[k], distances[k] = nearest[k - 1], distances[k - 1]
                k -= 1
            nearest[k], distances[k] = j, distance
    return count


@kernel
def _load(memory: Memory, point: int, query: Doubles) -> None:
    """The row (x - query, 1, value)."""
    row = memory.row
    for i in range(len(row) - 2):
        row[i] = memory.points[i, point] - query[i]
    row[-2], row[-1] = 1.0, memory.values[point]


@kernel
def _factorise(memory: Memory, count: int, query: Doubles, weighted: bool) -> None:
    """Leave L of X'X = L L' in the matrix, and in its last row the solution of L z = X'y."""
    matrix, row, size = memory.matrix, memory.row, len(memory.row)
    for i in range(size):
        for j in range(i + 1):
            matrix[i, j] = _RIDGE * (i == j and i < size - 2)
    for k in range(count):
        _load(memory, memory.nearest[k], query)
        weight = closeness(memory, k) if weighted else 1.0
        for i in range(size):
            for j in range(i + 1):
                matrix[i, j] += weight * row[i] * row[j]
    for j in range(size - 1):
        for i in range(j, size):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = math.sqrt(max(rest, 1e-300)) if i == j else rest / matrix[j, j]


@kernel
def predict(memory: Memory, query: Doubles, inputs: int) -> tuple[float, int]:
    """After `locate`: the value at `query`, or UNKNOWN, and how many neighbours it has."""
    matrix, row, constant = memory.matrix, memory.row, len(memory.row) - 2
    count = _neighbours(memory, query, inputs)
    if count <= constant:
        return UNKNOWN, count
    # The hull is the ellipsoid that holds every neighbour. The query's own row is (0, 1).
    _factorise(memory, count, query, count < 0)
    widest, lowest, highest = 0.0, math.inf, -math.inf
    for k in range(count):
        _load(memory, memory.nearest[k], query)
        lowest, highest, leverage = min(lowest, row[-1]), max(highest, row[-1]), 0.0
        for i in range(constant + 1):
            for j in range(i):
                row[i] -= matrix[i, j] * row[j]
            row[i] /= matrix[i, i]
            leverage += row[i] * row[i]
        widest = max(widest, leverage)
    if 1 / matrix[constant, constant] ** 2 > widest * (1 + 1e-6):
        return UNKNOWN, count
    _factorise(memory, count, query, count > 0)
    return min(max(matrix[-1, constant] / matrix[constant, constant], lowest), highest), count
