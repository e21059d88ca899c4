"""Records a computation as an ONNX graph.

Every number is a tensor with four axes: the batch, then one for each loop that is open.
"""

import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from gamebots import skill
from gamebots.arrays import Array
from gamebots.botfile import StoredBot
from gamebots.export.computation import Number, Operand, Vector, Writer
from gamebots.export.policies import describe, needs_doubles

_OPSET, _IR_VERSION = 15, 8  # old enough for the runtimes inside game engines
_RENAMED = {"subtract": "Sub", "multiply": "Mul", "divide": "Div"}
_FOLDED = {"add": np.add, "multiply": np.multiply}


def onnx_file(bot: StoredBot, identifier: str) -> bytes:
    spaces, write = bot.card.spaces, OnnxWriter(bot)
    columns = [write.node("Flatten", value.handle) for value in describe(bot.policy, write)]
    action = write.node("Concat", *columns, axis=1)
    write.nodes.append(helper.make_node("Cast", [action], ["action"], to=TensorProto.FLOAT))
    *inputs, output = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])
        for name, width in (("obs", write.obs.size), ("mask", spaces.options), ("action", spaces.action_size))
        if width
    )
    model = helper.make_model(
        helper.make_graph(write.nodes, identifier, inputs, [output], write.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="gamebots",
    )
    facts = {
        "inputs": spaces.observation_names,
        "actions": spaces.action_names,
        "low": spaces.low,
        "high": spaces.high,
        "choices": spaces.choices,
        "rate": spaces.rate,
        "history": bot.policy.settings.history,
        # A model keeps no state, so a game that wants it weaker does that itself.
        "skill": {"lag": skill.LAG_SECONDS, "tremor": skill.TREMOR, "tremor_seconds": skill.TREMOR_SECONDS},
    }
    helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
    onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()


class OnnxWriter(Writer):
    """A handle is a tensor's name, or an array where the value is known already."""

    def __init__(self, bot: StoredBot) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._dtype = np.dtype(np.float64 if needs_doubles(bot.policy) else np.float32)
        self._depth = 0
        self._tables: dict[int, tuple[Array, str]] = {}  # by id, with the array to keep that id in use
        spaces = bot.policy.spaces
        self.obs = Vector(self, self._real("obs"), spaces.size)
        self.mask = Vector(self, self._real("mask") if spaces.options else None, spaces.options)

    def node(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def apply(self, function: str, *operands: Operand) -> Number:
        handles = [self._handle(operand) for operand in operands]
        if function in _FOLDED and not any(isinstance(handle, str) for handle in handles):
            return Number(self, _FOLDED[function](*handles))
        if function == "if_below":
            return Number(self, self.node("Where", self.node("Less", *handles[:2]), *handles[2:]))
        if function in ("float32", "cos"):  # runtimes have no cosine of doubles
            single = self.node("Cast", *handles, to=TensorProto.FLOAT)
            return Number(self, self._real(self.node("Cos", single) if function == "cos" else single))
        return Number(self, self.node(_RENAMED.get(function, function.title()), *handles))

    def entry(self, vector: Vector, index: Operand) -> Number:
        place, is_table = self._handle(index), not isinstance(vector.handle, str)
        if not isinstance(place, str):
            whole = place.astype(np.int64)
            return Number(
                self,
                vector.handle[whole] if is_table else self.node("Gather", vector.handle, whole[0], axis=1),
            )
        place = self.node("Cast", place, to=TensorProto.INT64)
        if is_table:
            return Number(self, self.node("Gather", vector.handle, place))
        picked = self.node("GatherElements", vector.handle, self.node("Flatten", place), axis=1)
        return Number(self, self.node("Reshape", picked, self.node("Shape", place)))

    def table(self, values: Array) -> Vector:
        return Vector(self, values.ravel().astype(float), values.size)

    def vector(self, shape: tuple[int, ...], entry: Callable[..., Number]) -> Vector:
        return Vector(self, self.node("Flatten", self._over(shape, entry)), math.prod(shape))

    def total(self, count: int, term: Callable[[Number], Number]) -> Number:
        return Number(self, self.node("ReduceSum", self._over((count,), term), np.array([self._depth + 1])))

    def product(self, count: int, factor: Callable[[Number], Number]) -> Number:
        return Number(self, self.node("ReduceProd", self._over((count,), factor), axes=[self._depth + 1]))

    def best(self, count: int, score: Callable[[Number], Number]) -> Number:
        return Number(
            self, self._real(self.node("ArgMax", self._over((count,), score), axis=self._depth + 1))
        )

    def dense(self, inputs: Vector, weights: Array, biases: Array) -> Vector:
        return Vector(
            self, self.node("Add", self.node("MatMul", inputs.handle, weights), biases), len(biases)
        )

    def _over(self, shape: tuple[int, ...], body: Callable[..., Number]) -> str:
        indices = []
        for count in shape:
            self._depth += 1
            axes = [count if axis == self._depth else 1 for axis in range(4)]
            indices.append(Number(self, np.arange(count, dtype=float).reshape(axes)))
        value = body(*indices)
        self._depth -= len(shape)
        return value.handle

    def _handle(self, operand: Operand) -> Any:
        return operand.handle if isinstance(operand, Number) else np.full((1, 1, 1, 1), float(operand))

    def _real(self, name: str) -> str:
        return self.node("Cast", name, to=helper.np_dtype_to_tensor_dtype(self._dtype))

    def _constant(self, values: Array) -> str:
        if id(values) not in self._tables:
            name = f"c{len(self.constants)}"
            with np.errstate(over="ignore"):  # the limit of float32 becomes infinity, which serves as well
                stored = values.astype(self._dtype if values.dtype.kind == "f" else np.int64)
            self.constants.append(numpy_helper.from_array(stored, name))
            self._tables[id(values)] = values, name
        return self._tables[id(values)][1]
