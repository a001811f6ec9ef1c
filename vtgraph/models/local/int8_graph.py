"""Converts a language model of the Llama family to an ONNX graph that multiplies bytes.

The weights are read and written a tensor at a time. Converters that trace the whole model need
four times its size in memory.
"""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")
GRAPH, WEIGHTS = "graph.onnx", "graph.bin"
VERSION = 2
"""Raise it when the graph changes, so that models are converted again."""
_ROWS_AT_ONCE, _BLOCK, _ALIGNMENT = 8192, 128, 1 << 16
_LARGEST_WEIGHT = 63
"""AVX2 adds two products of bytes in 16 bits, which larger weights would overflow."""
_RUNTIME = "com.microsoft"


def is_convertible(config: Any) -> bool:
    """True if the graph that is built here computes what the configured model does."""
    return (
        config.model_type in FAMILIES
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in ("default", "llama3")
        and _head_size(config) % 16 == 0
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
    )


def convert(config: Any, weights: Path, folder: Path) -> None:
    """Write the graph of the model in `weights` into `folder`."""
    with (folder / WEIGHTS).open("wb") as file:
        model = _Builder(config, weights, file).model()
    (folder / GRAPH).write_bytes(model.SerializeToString())


class _Builder:
    """The graph gives the likeliest token after each of the `wanted` ones of its `tokens`.

    `last` is the position of each row's last token, and `total` the longest row's length. The
    other inputs and outputs are each layer's keys and values, which it extends in place.
    """

    def __init__(self, config: Any, weights: Path, file: BinaryIO) -> None:
        from safetensors import safe_open

        self._config, self._file = config, file
        self._sources = {
            name: source
            for source in weights.glob("*.safetensors")
            for name in safe_open(source, "pt").keys()  # noqa: SIM118 - it is no dict
        }
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._remembered: list[tuple[str, str]] = []

    def model(self) -> Any:
        from onnx import TensorProto, helper

        config, op, embedding = self._config, self._op, "model.embed_tokens"
        values, scales = _quantised(self._read(f"{embedding}.weight"), 127, rotated=False)
        x = op("Cast", op("Gather", values, "tokens"), to=TensorProto.FLOAT)
        x = op("Mul", x, op("Gather", scales[:, None], "tokens"))
        positions = op("Range", np.int32(0), "total", np.int32(1))
        positions = op("Unsqueeze", op("Cast", positions, to=TensorProto.FLOAT), np.array([1]))
        angles = op("Mul", positions, self._frequencies())
        turns = op("Cos", angles), op("Sin", angles)
        for number in range(config.num_hidden_layers):
            layer = f"model.layers.{number}"
            normed = self._norm(x, f"{layer}.input_layernorm")
            x = op("Add", x, self._attention(normed, number, turns))
            normed = self._norm(x, f"{layer}.post_attention_layernorm")
            gate, up = self._linear(normed, f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj")
            gated = op("Mul", op("Mul", gate, op("Sigmoid", gate)), up)
            x = op("Add", x, *self._linear(gated, f"{layer}.mlp.down_proj"))
        x = self._norm(op("Gather", x, "wanted", axis=1), "model.norm")
        (logits,) = self._linear(x, embedding if config.tie_word_embeddings else "lm_head")
        best = op("ArgMax", logits, axis=-1, keepdims=0)

        info, whole, short = helper.make_tensor_value_info, TensorProto.INT64, TensorProto.INT32
        shape = ["rows", config.num_key_value_heads, "room", _head_size(config)]
        inputs = [info("tokens", whole, ["rows", "new"]), info("wanted", whole, ["count"])]
        inputs += [info("last", short, ["rows"]), info("total", short, [])]
        inputs += [info(before, TensorProto.FLOAT, shape) for before, _ in self._remembered]
        outputs = [info(best, whole, None)]
        outputs += [info(after, TensorProto.FLOAT, None) for _, after in self._remembered]
        graph = helper.make_graph(self._nodes, "model", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 23), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=11)

    def _attention(self, x: str, number: int, turns: Sequence[str]) -> str:
        config, layer = self._config, f"model.layers.{number}.self_attn"
        parts = self._linear(x, *(f"{layer}.{name}_proj" for name in "qkv"))
        for place, name in enumerate("qk"):
            if f"{layer}.{name}_norm.weight" in self._sources:
                heads = self._op("Reshape", parts[place], np.array([0, 0, -1, _head_size(config)]))
                normed = self._norm(heads, f"{layer}.{name}_norm")
                parts[place] = self._op("Reshape", normed, np.array([0, 0, -1]))
        rotates = getattr(config, "no_rope_layers", None)  # in which 1 means that it does
        before, after = ([f"{n}{number}{end}" for n in ("keys", "values")] for end in ("", "+"))
        self._remembered += zip(before, after, strict=True)
        attended = self._op(
            "GroupQueryAttention",
            *(*parts, *before, "last", "total", *turns),
            more=after,
            domain=_RUNTIME,
            num_heads=config.num_attention_heads,
            kv_num_heads=config.num_key_value_heads,
            do_rotary=int(not rotates or rotates[number]),
        )
        return self._linear(attended, f"{layer}.o_proj")[0]

    def _norm(self, x: str, name: str) -> str:
        scale = self._read(f"{name}.weight").float().numpy()
        return self._op("RMSNormalization", x, scale, epsilon=float(self._config.rms_norm_eps))

    def _linear(self, x: str, *names: str) -> list[str]:
        """Return the products of `x` and these matrices. Each token has a scale of its own."""
        op, middle, results = self._op, np.uint8(128), list[str]()
        matrices = [self._read(f"{name}.weight") for name in names]
        rotation = _rotation(matrices[0].shape[1])
        blocks = op("Reshape", x, np.array([-1, len(rotation)]))
        x = op("Reshape", op("MatMul", blocks, rotation), op("Shape", x))
        largest = op("Max", op("ReduceMax", op("Abs", x), np.array([-1])), np.float32(1e-12))
        x = op("QuantizeLinear", op("Div", x, largest), np.float32(1 / 127), middle)
        for name, matrix in zip(names, matrices, strict=True):
            values, scales = _quantised(matrix, _LARGEST_WEIGHT, rotated=True)
            factors = values.T, np.float32(1 / 127), scales, middle
            y = op("Mul", op("MatMulIntegerToFloat", x, *factors, domain=_RUNTIME), largest)
            if f"{name}.bias" in self._sources:
                y = op("Add", y, self._read(f"{name}.bias").float().numpy())
            results.append(y)
        return results

    def _op(self, kind: str, *inputs: Any, more: Sequence[str] = (), **attributes: Any) -> str:
        """Add a node, whose inputs are names or arrays, and return the name of its result."""
        from onnx import helper

        names = [x if isinstance(x, str) else self._constant(np.asarray(x)) for x in inputs]
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result, *more], **attributes))
        return result

    def _constant(self, array: Any) -> str:
        import torch
        from onnx import TensorProto, helper, numpy_helper

        name = f"constant{len(self._constants)}"
        if array.dtype != np.int8:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind)
            tensor.data_location = TensorProto.EXTERNAL
            offset = self._file.seek(-self._file.tell() % _ALIGNMENT, 1)
            length = self._file.write(torch.from_numpy(array).contiguous().numpy().data)
            for key, value in {"location": WEIGHTS, "offset": offset, "length": length}.items():
                tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name

    def _frequencies(self) -> Any:
        from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

        rope, size = self._config.rope_parameters, _head_size(self._config)
        if rope["rope_type"] != "default":
            return ROPE_INIT_FUNCTIONS[rope["rope_type"]](self._config, "cpu")[0].numpy()
        return (rope["rope_theta"] ** -(np.arange(0, size, 2) / size)).astype(np.float32)

    def _read(self, name: str) -> Any:
        from safetensors import safe_open

        with safe_open(self._sources[name], "pt") as file:
            return file.get_tensor(name).clone()  # a view would keep the whole file mapped


def _head_size(config: Any) -> int:
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)


@cache
def _rotation(width: int) -> Any:
    """Return the Hadamard matrix for blocks of a row. Turning both factors keeps their product.

    It spreads out the few huge values, beside which the others would all round to zero.
    """
    matrix = np.ones((1, 1))
    while len(matrix) < math.gcd(width, _BLOCK):
        matrix = np.kron(matrix, [[1, 1], [1, -1]]) / math.sqrt(2)
    return matrix.astype(np.float32)


def _quantised(matrix: Any, largest: int, *, rotated: bool) -> tuple[Any, Any]:
    """Return a matrix as whole numbers up to `largest`, and the scale of each row."""
    import torch

    rotation = torch.from_numpy(_rotation(matrix.shape[1]))
    values, scales = torch.empty(matrix.shape, dtype=torch.int8), torch.empty(len(matrix))
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        part = matrix[rows].to(torch.float32, copy=True)
        if rotated:
            part = (part.view(-1, len(rotation)) @ rotation).view_as(part)
        scales[rows] = torch.maximum(part.amax(1), -part.amin(1)).clamp(min=1e-8) / largest
        values[rows] = part.div_(scales[rows, None]).round_()
    return values.numpy(), scales.numpy()
