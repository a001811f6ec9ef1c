"""Converts a language model of the Llama family to an OpenVINO graph with 8-bit weights.

The weights are read a tensor at a time. Converters that trace the whole model need four times the
memory.
"""

from pathlib import Path
from typing import Any

import numpy as np

FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")
GRAPH = "graph.xml"
VERSION = 1
"""Raise it when the graph changes, so that models are converted again."""
_ROWS_AT_ONCE = 8192


def is_convertible(config: Any) -> bool:
    """True if the graph that is built here computes what the configured model does."""
    return (
        config.model_type in FAMILIES
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in ("default", "llama3")
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
    )


def convert(config: Any, weights: Path, folder: Path) -> None:
    """Write the graph of the model in `weights` into `folder`."""
    import openvino

    openvino.save_model(_Builder(config, weights).model(), folder / GRAPH, compress_to_fp16=False)


class _Builder:
    """The graph remembers keys and values between calls, and returns the last tokens' logits."""

    def __init__(self, config: Any, weights: Path) -> None:
        from openvino import opset13
        from safetensors import safe_open

        self._op, self._config = opset13, config
        self._head_size = getattr(config, "head_dim", None) or (
            config.hidden_size // config.num_attention_heads
        )
        self._files = {
            name: file
            for file in weights.glob("*.safetensors")
            for name in safe_open(file, "pt").keys()  # noqa: SIM118 - it is no dict
        }
        self._matrices: dict[str, tuple[Any, Any]] = {}
        self._sinks: list[Any] = []
        self._tokens = opset13.parameter([-1, -1], np.int64)
        self._positions = opset13.parameter([-1, -1], np.float32)
        self._mask = opset13.parameter([-1, 1, -1, -1], np.float32)
        self._rows = opset13.parameter([-1], np.int32)
        self._wanted = opset13.parameter([-1], np.int64)
        angles = opset13.unsqueeze(self._positions, np.array([1, 3])) * self._frequencies()
        self._cos, self._sin = opset13.cos(angles), opset13.sin(angles)

    def model(self) -> Any:
        import openvino

        op, embedding = self._op, "model.embed_tokens"
        values, scales = (op.gather(each, self._tokens, 0) for each in self._quantised(embedding))
        x = _restored(op, values, scales)
        for number in range(self._config.num_hidden_layers):
            layer = f"model.layers.{number}"
            x = x + self._attention(self._norm(x, f"{layer}.input_layernorm"), number)
            normed = self._norm(x, f"{layer}.post_attention_layernorm")
            gate, up = (self._linear(normed, f"{layer}.mlp.{n}_proj") for n in ("gate", "up"))
            x = x + self._linear(op.swish(gate) * up, f"{layer}.mlp.down_proj")
        x = self._norm(op.gather(x, self._wanted, 1), "model.norm")
        logits = self._linear(x, embedding if self._config.tie_word_embeddings else "lm_head")
        inputs = [self._tokens, self._positions, self._mask, self._rows, self._wanted]
        return openvino.Model([op.result(logits)], self._sinks, inputs)

    def _attention(self, x: Any, number: int) -> Any:
        op, layer = self._op, f"model.layers.{number}.self_attn"
        rotates = getattr(self._config, "no_rope_layers", None)  # in which 1 means that it does
        order, parts = np.array([0, 2, 1, 3]), []
        for name in "qkv":
            heads = self._config.num_attention_heads if name == "q" else self._shared_heads
            part = self._linear(x, f"{layer}.{name}_proj")
            part = op.reshape(part, [0, 0, heads, self._head_size], True)
            if f"{layer}.{name}_norm.weight" in self._files:
                part = self._norm(part, f"{layer}.{name}_norm")
            part = op.transpose(part, order)
            if name != "v" and (not rotates or rotates[number]):
                first, second = op.split(part, 3, 2).outputs()
                turned = op.concat([op.multiply(second, np.float32(-1)), first], 3)
                part = part * self._cos + turned * self._sin
            parts.append(part if name == "q" else self._with_past(part, f"{layer}.{name}"))
        attended = op.transpose(op.scaled_dot_product_attention(*parts, self._mask), order)
        width = self._config.num_attention_heads * self._head_size
        return self._linear(op.reshape(attended, [0, 0, width], True), f"{layer}.o_proj")

    def _with_past(self, new: Any, name: str) -> Any:
        """Return the remembered keys or values and the new ones, in the form OpenVINO fuses."""
        from openvino import PartialShape, Type
        from openvino.op.util import Variable, VariableInfo

        op, info, shared = self._op, VariableInfo(), self._shared_heads
        info.data_shape = PartialShape([-1, shared, -1, self._head_size])
        info.data_type, info.variable_id = Type.f32, name
        variable, batch = Variable(info), op.gather(op.shape_of(self._tokens), [0], 0)
        shape = op.concat([batch, op.constant(np.array([shared, 0, self._head_size]))], 0)
        past = op.read_value(op.broadcast(np.float32(0), shape), variable)
        whole = op.concat([op.gather(past, self._rows, 0), new], 2)
        self._sinks.append(op.assign(whole, variable))
        if (heads := self._config.num_attention_heads) == shared:
            return whole
        ones = op.constant(np.ones((1, 1, heads // shared, 1, 1), np.float32))
        return op.reshape(op.unsqueeze(whole, 2) * ones, [0, heads, -1, self._head_size], True)

    @property
    def _shared_heads(self) -> int:
        return int(self._config.num_key_value_heads)

    def _norm(self, x: Any, name: str) -> Any:
        op = self._op
        power = op.reduce_mean(op.power(x, np.float32(2)), [-1], True)
        root = op.sqrt(op.add(power, np.float32(self._config.rms_norm_eps)))
        return x * op.power(root, np.float32(-1)) * self._vector(f"{name}.weight")

    def _linear(self, x: Any, name: str) -> Any:
        result = self._op.matmul(x, _restored(self._op, *self._quantised(name)), False, True)
        return result + self._vector(f"{name}.bias") if f"{name}.bias" in self._files else result

    def _vector(self, name: str) -> Any:
        return self._op.constant(self._read(name).float().numpy())

    def _quantised(self, name: str) -> tuple[Any, Any]:
        """Return a matrix as bytes around 128, and the scale of each row."""
        import torch

        if name not in self._matrices:
            matrix = self._read(f"{name}.weight")
            values = torch.empty(matrix.shape, dtype=torch.uint8)
            scales = matrix.abs().amax(1, keepdim=True).float().clamp(min=1e-8) / 127
            for rows in torch.arange(len(matrix)).split(_ROWS_AT_ONCE):
                values[rows] = (matrix[rows] / scales[rows]).round_().add_(128).to(torch.uint8)
            self._matrices[name] = (
                self._op.constant(values.numpy(), shared_memory=True),
                self._op.constant(scales.numpy()),
            )
        return self._matrices[name]

    def _frequencies(self) -> Any:
        from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

        rope, size = self._config.rope_parameters, self._head_size
        if rope["rope_type"] == "default":
            half = rope["rope_theta"] ** -(np.arange(0, size, 2) / size)
        else:
            half = ROPE_INIT_FUNCTIONS[rope["rope_type"]](self._config, "cpu")[0].numpy()
        return self._op.constant(np.tile(half, 2).astype(np.float32))

    def _read(self, name: str) -> Any:
        from safetensors import safe_open

        with safe_open(self._files[name], "pt") as file:
            return file.get_tensor(name).clone()  # a view would keep the whole file mapped


def _restored(op: Any, values: Any, scales: Any) -> Any:
    """Return 8-bit weights as floats. OpenVINO knows the pattern, and multiplies the bytes."""
    zero = op.convert(op.constant(np.uint8(128)), np.float32)
    return (op.convert(values, np.float32) - zero) * scales
