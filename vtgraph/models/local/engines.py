"""The engines that continue prompts with a language model, always by the likeliest token."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from vtgraph.models.local.int8_graph import GRAPH
from vtgraph.models.local.runtime import choose_dtype, onnx_session

Tokens = list[int]
OnToken = Callable[[int, int], int | None]
"""Is given a prompt's number and its likeliest token. Returns the one to take, or None to end."""

_TOKENS_A_STEP = 384
"""A prompt is read in pieces of this size, which bounds memory and the wait for a cancellation."""
_GUESSED_TOKENS, _SPARE_TOKENS = 4, 256


class Engine(Protocol):
    def generate(
        self, prompts: Sequence[Tokens], on_token: OnToken, check: Callable[[], None]
    ) -> None:
        """Continue the prompts side by side. `check` is called often, and may raise to stop."""


class Int8Engine:
    """Runs a converted model on the processor, with ONNX Runtime.

    A step costs little more for six tokens than for one, since it waits for the memory. So
    prompts are continued side by side, and a lone one checks a few guessed tokens in each step.
    """

    def __init__(self, folder: Path) -> None:
        self._session = onnx_session(folder / GRAPH)

    def generate(
        self, prompts: Sequence[Tokens], on_token: OnToken, check: Callable[[], None]
    ) -> None:
        batch = _Batch(self._session, len(prompts), max(map(len, prompts)), check)
        columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
        shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        batch.read(0, prompts[0][:shared])
        for row in reversed(range(len(prompts))):
            batch.copy(0, row)
            batch.read(row, prompts[row][shared:-1])
        texts = [(number, list(prompt)) for number, prompt in enumerate(prompts)]
        while texts:
            fed = [text[-1:] + ([] if texts[1:] else _guess(text)) for _, text in texts]
            for row, best in reversed(list(enumerate(batch.step(0, fed)))):
                number, text = texts[row]
                taken: list[int | None] = []
                for token, guess in zip(best, [*fed[row][1:], -1], strict=True):
                    taken.append(on_token(number, token))
                    if taken[-1] != guess:
                        break
                batch.lengths[row] -= len(best) - len(taken)
                text.extend(token for token in taken if token is not None)
                if taken[-1] is None:  # the last row takes its place
                    batch.copy(len(texts) - 1, row)
                    texts[row] = texts[-1]
                    texts.pop()


class _Batch:
    """The keys and values of the tokens so far, with a row for each prompt."""

    def __init__(self, session: Any, rows: int, longest: int, check: Callable[[], None]) -> None:
        self._session, self._check = session, check
        self._inputs, (self._best, *self._outputs) = session.get_inputs()[4:], session.get_outputs()
        _, heads, _, size = self._inputs[0].shape
        shape = len(self._inputs), rows, heads, longest + _SPARE_TOKENS, size
        self._cache = np.zeros(shape, np.float32)
        self.lengths = np.zeros(rows, np.int32)

    def copy(self, source: int, target: int) -> None:
        self.lengths[target] = length = self.lengths[source]
        for part in self._cache if source != target else ():
            part[target, :, :length] = part[source, :, :length]

    def read(self, row: int, text: Tokens) -> None:
        for start in range(0, len(text), _TOKENS_A_STEP):
            self.step(row, [text[start : start + _TOKENS_A_STEP]], wanted=1)

    def step(self, first: int, texts: Sequence[Tokens], wanted: int | None = None) -> list[Tokens]:
        """Extend the rows from `first`, and return the likeliest token after the last new ones."""
        self._check()
        rows, width = slice(first, first + len(texts)), len(texts[0])
        self.lengths[rows] += width
        if (total := self.lengths[rows].max()) > self._cache.shape[3]:
            self._cache = np.pad(self._cache, [(0, 0)] * 3 + [(0, _SPARE_TOKENS), (0, 0)])
        inputs = {
            "tokens": np.array(texts, np.int64),
            "wanted": np.arange(width - (wanted or width), width),
            "last": self.lengths[rows] - 1,
            "total": np.array(total, np.int32),
        }
        binding = self._session.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output(self._best.name)
        for before, after, part in zip(
            self._inputs, self._outputs, self._cache[:, rows], strict=True
        ):
            place = "cpu", 0, np.float32, part.shape, part.ctypes.data
            binding.bind_input(before.name, *place)
            binding.bind_output(after.name, *place)
        self._session.run_with_iobinding(binding)
        best: list[Tokens] = binding.get_outputs()[0].numpy().tolist()
        return best


def _guess(text: Tokens) -> Tokens:
    """Return what followed the text's last tokens when they came before, as in a quotation."""
    for length in (3, 2):
        for end in range(len(text) - 1, length - 1, -1):
            if text[end - length : end] == text[-length:]:
                return text[end : end + _GUESSED_TOKENS]
    return []


class TorchEngine:
    """Runs any model that transformers has, as it was published. This is the engine for a GPU."""

    def __init__(self, folder: Path, device: str) -> None:
        import torch
        from transformers import AutoModelForCausalLM

        dtype = torch.bfloat16 if device == "mps" else choose_dtype(device)
        self._model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(device)

    def generate(
        self, prompts: Sequence[Tokens], on_token: OnToken, check: Callable[[], None]
    ) -> None:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        device, has_ended = self._model.device, [False] * len(prompts)

        def choose(_: Any, scores: Any) -> Any:
            check()
            for number, best in enumerate(scores.argmax(-1).tolist()):
                token = None if has_ended[number] else on_token(number, best)
                has_ended[number] = token is None
                scores[number, token or 0] = torch.finfo(scores.dtype).max
            return scores

        rows = [torch.tensor(prompt, device=device) for prompt in prompts]
        padded = pad_sequence(rows, batch_first=True, padding_value=-1, padding_side="left")
        self._model.generate(
            padded.clamp(min=0),
            attention_mask=(padded >= 0).long(),
            logits_processor=[choose],
            stopping_criteria=[lambda *_, **__: torch.tensor(has_ended, device=device)],
            max_new_tokens=1 << 16,
            do_sample=False,
            repetition_penalty=1.0,
            use_cache=True,
        )
