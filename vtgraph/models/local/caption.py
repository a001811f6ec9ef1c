"""One-sentence captions from a small local vision-language model."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL.Image import Image

from vtgraph.models.local.runtime import LocalModel, choose_dtype

# A model this small loops or invents things when asked for JSON, so ask one plain question.
_QUESTION = "Describe this image in one sentence."
_MAX_TOKENS = 48
_QUOTATION = re.compile(
    r",?(?: (?:that|which))?(?: (?:reads|says|reading|saying|labeled(?: as)?|titled|named|called"
    r'|and|with the (?:words?|text|title)))?:? "([^"]*?)([.,]?)(?:"|$)'
)


class LocalCaptioner(LocalModel):
    def caption(self, images: Sequence[Image]) -> list[str]:
        parts = self._run_in_parts(self._replies, images)
        return [_whole(reply) for part in parts for reply in part]

    def _load(self, folder: Path, device: str) -> Any:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        self._processor = AutoProcessor.from_pretrained(folder, padding_side="left")
        # Splitting multiplies the cost by 13 for detail that OCR already gives.
        self._processor.image_processor.do_image_splitting = False
        question = [{"type": "image"}, {"type": "text", "text": _QUESTION}]
        self._prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": question}], add_generation_prompt=True
        )
        model = AutoModelForImageTextToText.from_pretrained(folder, dtype=choose_dtype(device))
        return model.to(device)

    def _replies(self, images: Sequence[Image]) -> Any:
        inputs = self._processor(
            text=[self._prompt] * len(images),
            images=[[image] for image in images],
            padding=True,
            return_tensors="pt",
        ).to(self._model.device, self._model.dtype)
        tokens = self._model.generate(**inputs, max_new_tokens=_MAX_TOKENS, do_sample=False)
        return self._processor.batch_decode(
            tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )


def without_invented_writing(caption: str, on_screen: Sequence[str]) -> str:
    """Return the caption without the quotations that OCR did not see. Small models invent them."""
    seen = _letters("".join(on_screen))
    return _QUOTATION.sub(lambda q: q[0] if _letters(q[1]) in seen else q[2], caption)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _whole(reply: str) -> str:
    """Return the reply without the clause at which it ran out of tokens."""
    reply = " ".join(reply.split())
    cut = max(reply.rfind(". "), reply.rfind(", "))
    return reply if reply.endswith((".", '."', "!")) or cut < 0 else reply[:cut] + "."
