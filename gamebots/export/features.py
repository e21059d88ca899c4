"""`gamebots.features.encoding`, and the grid of the tabular learners, as computations."""

import numpy as np

from gamebots.arrays import Array
from gamebots.export.computation import Number, Vector, Writer
from gamebots.features import Features
from gamebots.features.encoding import BUMPS, DEGREE, MONOMIALS, POWERS, REACH, SHAPE, TILES
from gamebots.learners.classic.discretiser import CELLS


def scaled_inputs(write: Writer, features: Features, obs: Vector) -> Vector:
    """Rounded as the server rounds them, since whole-numbered inputs often lie just on a cell's border."""
    centre, gain = (write.table(row.astype(float)) for row in features.scale)
    return write.vector(
        (obs.size,),
        lambda i: ((obs[i] - centre[i]).to("float32") * gain[i]).clip(-REACH, REACH).to("float32"),
    )


def cell(write: Writer, features: Features, inputs: Vector) -> Vector:
    """The index of the one cell that holds the inputs."""
    bins, rows, strides = float(features.form[DEGREE]), float(features.size), write.table(features.table)
    place = write.total(
        inputs.size, lambda i: ((inputs[i] * 0.5 + 0.5) * bins).to("floor").clip(0.0, bins - 1) * strides[i]
    )
    return write.vector((1,), lambda _: place - (place / rows).to("floor") * rows)


def weighted(write: Writer, features: Features, inputs: Vector, weights: Array) -> Vector:
    """The features times `weights`, which has a row for each of them."""
    if features.form[SHAPE] not in (CELLS, TILES):
        varying = weights[: features.size].copy()
        varying[0] = 0  # the first feature is 1, whatever its column of the table says
        return write.dense(_dense_features(write, features, inputs), varying, weights[0])
    active = (cell if features.form[SHAPE] == CELLS else _tiles)(write, features, inputs)
    rows = write.vector((active.size,), lambda j: active[j].clip(0.0, len(weights) - 1.0))
    table, width = write.table(weights), weights.shape[1]
    return write.vector((width,), lambda k: write.total(rows.size, lambda j: table[rows[j] * width + k]))


def _tiles(write: Writer, features: Features, inputs: Vector) -> Vector:
    tilings, tiles = features.active, float(features.form[DEGREE])
    offsets, strides = (write.table(half.astype(float)) for half in np.split(features.table, 2))
    places = write.vector((inputs.size,), lambda i: (inputs[i] * 0.5 + 0.5).clip(0.0, 1.0) * tiles)

    def tile(j: Number) -> Number:
        return j * (features.size // tilings) + write.total(
            inputs.size,
            lambda i: (places[i] + offsets[i * tilings + j]).to("floor") * strides[i * tilings + j],
        )

    return write.vector((tilings,), tile)


def _dense_features(write: Writer, features: Features, inputs: Vector) -> Vector:
    shape, size, count = features.form[SHAPE], inputs.size, features.size
    columns, last = features.table[:size, :count], features.table[-1, :count]
    if shape == MONOMIALS:
        powers = write.table(columns.T)
        return write.vector(
            (count,), lambda j: write.product(size, lambda i: inputs[i].to("pow", powers[j * size + i]))
        )
    if shape == BUMPS:
        centres, sharpness = write.table(columns.T), write.table(-last)

        def bump(j: Number) -> Number:
            distance = write.total(size, lambda i: (gap := inputs[i] - centres[j * size + i]) * gap)
            return (distance * sharpness[j]).to("max", -30.0).to("exp")

        return write.vector((count,), bump)
    sums, degree = write.dense(inputs, columns, last), float(features.form[DEGREE])
    return write.vector(
        (count,), lambda j: sums[j].to("pow", degree) if shape == POWERS else sums[j].to("cos")
    )
