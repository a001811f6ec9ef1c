"""The engines that continue prompts with a language model, always by the likeliest token."""

import mmap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from threading import Event, Thread
from typing import Any, Protocol

import numpy as np

from vtgraph.models.local.int8_graph import GRAPH
from vtgraph.models.local.runtime import choose_dtype

Tokens = list[int]
OnToken = Callable[[int, int], int | None]
"""Is given a prompt's number and its likeliest token. Returns the one to take, or None to end."""

_TOKENS_A_STEP = 384
"""A prompt is read in pieces of this size, which bounds memory and the wait for a cancellation."""
_GUESSED_TOKENS = 4
_OPENVINO = {
    # Multiplying bytes reads twice as fast as bfloat16 does, and needs this precision around it.
    "INFERENCE_PRECISION_HINT": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
    "ENABLE_CPU_PINNING": False,
}


class Engine(Protocol):
    def generate(
        self, prompts: Sequence[Tokens], on_token: OnToken, check: Callable[[], None]
    ) -> None:
        """Continue the prompts side by side. `check` is called often, and may raise to stop."""


class Int8Engine:
    """Runs a converted model on the processor, with OpenVINO.

    A step costs little more for eight tokens than for one, since it waits for the memory. So
    prompts are continued side by side, and a lone one checks a few guessed tokens in each step.
    """

    def __init__(self, folder: Path) -> None:
        import openvino

        with (folder / GRAPH).with_suffix(".bin").open("rb") as file:
            self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        weights = openvino.Tensor(np.frombuffer(self._weights, np.uint8), shared_memory=True)
        with _releasing(self._weights):
            core = openvino.Core()
            graph = core.read_model((folder / GRAPH).read_bytes(), weights)
            self._compiled = core.compile_model(graph, "CPU", _OPENVINO)
            self.generate([[0, 0]], lambda *_: None, lambda: None)

    def generate(
        self, prompts: Sequence[Tokens], on_token: OnToken, check: Callable[[], None]
    ) -> None:
        batch = _Batch(self._compiled.create_infer_request(), check)
        columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
        shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        batch.read([prompts[0][:shared]])
        batch.keep([0] * len(prompts))
        batch.read([prompt[shared:-1] for prompt in prompts])
        texts = {number: list(prompt) for number, prompt in enumerate(prompts)}
        while texts:
            fed = [text[-1:] + (_guess(text) if len(texts) == 1 else []) for text in texts.values()]
            going_on = []
            for row, (number, best) in enumerate(zip(list(texts), batch.step(fed), strict=True)):
                taken: list[int | None] = []
                for token, guess in zip(best, [*fed[row][1:], -1], strict=True):
                    taken.append(on_token(number, token))
                    if taken[-1] != guess:
                        break
                batch.forget(len(best) - len(taken))
                texts[number] += [token for token in taken if token is not None]
                if taken[-1] is None:
                    del texts[number]
                else:
                    going_on.append(row)
            batch.keep(going_on)


@contextmanager
def _releasing(weights: mmap.mmap) -> Iterator[None]:
    """Keep dropping the file's pages, which the first run copies, so that they count only once."""
    done = Event()

    def release() -> None:
        while not done.wait(0.05):
            weights.madvise(mmap.MADV_DONTNEED)
        weights.madvise(mmap.MADV_DONTNEED)

    if hasattr(mmap, "MADV_DONTNEED"):
        Thread(target=release, daemon=True).start()
    try:
        yield
    finally:
        done.set()


class _Batch:
    """The tokens that the graph remembers, a row for each prompt. Padding is masked out."""

    def __init__(self, request: Any, check: Callable[[], None]) -> None:
        self._request, self._check = request, check
        self._is_real = np.zeros((1, 0), bool)
        self._rows = [0]

    def keep(self, rows: list[int]) -> None:
        """Go on with these rows. One may be repeated."""
        self._is_real = self._is_real[rows]
        self._rows = [self._rows[row] for row in rows] if self._is_real.size else [0] * len(rows)

    def forget(self, count: int) -> None:
        self._is_real[:, self._is_real.shape[1] - count :] = False

    def read(self, texts: Sequence[Tokens]) -> None:
        width = max(_TOKENS_A_STEP // len(texts), 1)
        for start in range(0, max(map(len, texts)), width):
            self.step([text[start : start + width] for text in texts], wanted=1)

    def step(self, texts: Sequence[Tokens], wanted: int | None = None) -> list[Tokens]:
        """Add the tokens, and return the likeliest token after each, or after the last few."""
        self._check()
        width, past = max(map(len, texts)), self._is_real.shape[1]
        is_new = np.arange(width) < np.array([[len(text)] for text in texts])
        tokens = np.zeros(is_new.shape, np.int64)
        tokens[is_new] = [token for text in texts for token in text]
        self._is_real = np.hstack([self._is_real, is_new])
        is_seen = self._is_real[:, None, None, :] & np.tri(width, past + width, past, bool)
        positions = (self._is_real.cumsum(1)[:, past:] - 1).astype(np.float32)
        mask = np.where(is_seen, np.float32(0), np.float32(-1e30))
        last = np.arange(width - (wanted or width), width)
        inputs = [tokens, positions, mask, np.array(self._rows, np.int32), last]
        logits = self._request.infer(inputs, share_outputs=True)[0]
        self._rows = list(range(len(texts)))
        best: list[Tokens] = logits.argmax(-1).tolist()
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
