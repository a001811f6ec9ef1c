"""A small language model on this machine, which takes the requests that a hosted one does."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from vtgraph.errors import CallError, ModelError
from vtgraph.models.local import hub, language_files
from vtgraph.models.local.devices import choose_device
from vtgraph.models.local.engines import Engine, Int8Engine, Tokens, TorchEngine
from vtgraph.models.local.int8_graph import GRAPH
from vtgraph.models.local.runtime import LocalModel
from vtgraph.models.local.steering import Steering
from vtgraph.models.roles import ChatReply, ChatRequest
from vtgraph.progress import Reporter


def prepare(name: str, device: str, report: Reporter) -> Path:
    """Return the folder that the model runs from, after any download and conversion."""
    if choose_device(device).name == "cpu":
        return language_files.for_processor(name, report)
    return hub.fetch(name, report)


class LocalChat(LocalModel):
    def __init__(self, name: str, device: str, report: Reporter) -> None:
        folder = prepare(name, device, report)
        report("start", name)
        super().__init__(name, folder, device)
        report("start", name, 1, 1)

    def chat(self, request: ChatRequest) -> ChatReply:
        return self.chat_all([request])[0]

    def chat_all(
        self, requests: Sequence[ChatRequest], check: Callable[[], None] = lambda: None
    ) -> list[ChatReply]:
        """Return the replies, written side by side. `check` is called often, and may raise."""

        def write(part: Sequence[ChatRequest]) -> list[ChatReply]:
            engine: Engine = self._model
            replies = [Steering(each, self._tokenizer, self._last_tokens) for each in part]
            prompts = [self._prompt(q) + a.opening() for q, a in zip(part, replies, strict=True)]
            engine.generate(prompts, lambda number, token: replies[number].take(token), check)
            return [each.reply for each in replies]

        return [reply for part in self._run_in_parts(write, requests) for reply in part]

    def _prompt(self, request: ChatRequest) -> Tokens:
        """Return the request's tokens. A mark such as <|im_end|> in a video's text stays text."""
        if request.tools or not all(isinstance(part, str) for part in request.parts):
            raise CallError(f"{self.name} takes neither images nor tools.")
        tokens: Tokens = self._tokenizer.apply_chat_template(
            [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.text},
            ],
            add_generation_prompt=True,
            enable_thinking=False,
            sanitize_control_tokens=True,
            return_dict=False,
        )
        return tokens

    def _load(self, folder: Path, device: str) -> Any:
        from transformers import AutoTokenizer

        if device == "cpu":  # also after a GPU has failed
            folder = language_files.for_processor(self.name, self._report)
            language_files.check_memory(self.name, language_files.weight_bytes(folder))
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        if not self._tokenizer.chat_template:
            raise ModelError("it has no chat template, so it is not made to follow instructions")
        self._last_tokens = {self._tokenizer.eos_token_id, *_stated_last_tokens(folder)}
        return Int8Engine(folder) if (folder / GRAPH).exists() else TorchEngine(folder, device)


def _stated_last_tokens(folder: Path) -> Tokens:
    file = folder / "generation_config.json"
    stated = json.loads(file.read_bytes()).get("eos_token_id", []) if file.exists() else []
    return stated if isinstance(stated, list) else [stated]
