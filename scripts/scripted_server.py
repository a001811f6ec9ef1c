"""An OpenAI-compatible server on loopback that counts calls and injects faults.

Its Cards say little, but each depends only on the node asked about, so that runs can be compared.
"""

import json
import random
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from threading import Event, Lock, Thread
from typing import Any, Self

import numpy as np

FAULTS = ("429", "500", "hang", "cut", "count")
_SUMMARIES = {"event": "event_description", "scene": "scene_summary", "overview": "overview"}
_ASKING = {
    "You answer": "answer",
    "You turn": "rewrite",
    "You pick": "judge",
    "You describe": "inspect",
    "You list": "needs",
    "You look up": "facts",
    "You take notes": "items",
}
Reply = tuple[int, Any, dict[str, str]]


@dataclass
class Call:
    path: str
    headers: dict[str, str]
    body: Any
    kind: str = ""
    """event, frames, event+frames, scene, overview, mentions, verdicts, summaries, answer,
    rewrite, judge, inspect, needs, facts, embedding or transcription."""
    subject: str = ""
    material: list[Any] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    images: int = 0
    fault: str | None = None
    started: float = field(default_factory=time.monotonic)
    ended: float = float("inf")


class ScriptedServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, delay: float = 0, fault_rate: float = 0, seed: int = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.delay, self.fault_rate = delay, fault_rate
        self.key: str | None = None
        self.script: Callable[[Call], Reply | None] = lambda call: None
        """May answer a call in the server's place."""
        self.pages: dict[str, Any] = {"/v1/models": {"object": "list", "data": []}}
        self.calls: list[Call] = []
        self._chance, self._lock, self._closing = random.Random(seed), Lock(), Event()

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self.shutdown()
        self.server_close()

    def kinds(self) -> list[str]:
        return [call.kind for call in self.calls]

    def answer(self, call: Call) -> Reply:
        if self.key and call.headers.get("authorization") != f"Bearer {self.key}":
            return error(401, f"Incorrect API key provided: {call.headers.get('authorization')}")
        if call.path in self.pages:
            return 200, self.pages[call.path], {}
        _classify(call)
        with self._lock:
            self.calls.append(call)
            if self._chance.random() < self.fault_rate:
                call.fault = self._chance.choice(FAULTS if "messages" in call.body else FAULTS[:3])
        if scripted := self.script(call):
            return scripted
        if call.fault in ("429", "500"):
            return error(int(call.fault), "Try again.", headers={"retry-after-ms": "50"})
        self._closing.wait(600 if call.fault == "hang" else self.delay)
        if call.kind == "embedding":
            return 200, _embeddings(call.body), {}
        if call.kind == "transcription":
            part = {"start": 0.5, "end": 2.0, "text": " Hosted words."}
            return 200, {"text": part["text"], "segments": [part]}, {}
        if call.kind in _ASKING.values():
            return completion(call, _reply_to_ask(call))
        cards = cards_for(call)
        if call.fault == "count" and call.frames:
            cards["frames"].pop()
        text = json.dumps(cards, ensure_ascii=False)
        return completion(call, text[: len(text) * 2 // 3] if call.fault == "cut" else text)


def error(
    status: int, message: str, code: str = "", headers: dict[str, str] | None = None
) -> Reply:
    return status, {"error": {"message": message, "code": code}}, headers or {}


def completion(call: Call, text: str | None, finish_reason: str = "stop", **message: Any) -> Reply:
    words = len(re.sub(r"base64,[^\"]*", "", json.dumps(call.body["messages"], ensure_ascii=False)))
    usage = {
        "prompt_tokens": words // 4 + 425 * call.images,
        "completion_tokens": len(text or "") // 4,
    }
    choice = {"finish_reason": finish_reason, "message": {"content": text, **message}}
    return 200, {"choices": [choice], "usage": usage}, {}


def gemini(call: Call) -> Reply:
    """Answer as Gemini 3: it signs its first tool call, filters, and thinks 900 tokens a call."""
    signed = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}
    for message in _said_before(call):
        if "tool_calls" in message and not signed.items() <= message["tool_calls"][0].items():
            return 400, [error(400, "Function call is missing a thought_signature.")[1]], {}
    if "forbidden" in str(call.body["messages"]):
        return 200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, {}
    cut = call.body["max_tokens"] < 950
    _, body, _ = completion(call, '{"over', "length") if cut else _search_twice(call)
    for first in body["choices"][0]["message"].get("tool_calls", [])[:1]:
        first |= signed
    body["usage"]["total_tokens"] = sum(body["usage"].values()) + 900
    return 200, body, {}


def deepseek(call: Call) -> Reply:
    """Answer as DeepSeek, which wants `reasoning_content` back even where it was empty."""
    if any("reasoning_content" not in message for message in _said_before(call)):
        return error(400, "The reasoning_content in the thinking mode must be passed back.")
    return _search_twice(call, reasoning_content="" if _said_before(call) else "I should search.")


def openrouter(call: Call) -> Reply:
    """Answer as OpenRouter, which wants each block of reasoning back whole and signed."""
    details = [
        {"type": "reasoning.text", "index": 0, "text": "I should search.", "signature": "c2ln"},
        {"type": "reasoning.encrypted", "index": 0, "data": "b25l"},
        {"type": "reasoning.encrypted", "index": 0, "data": "dHdv"},
    ]
    if any("tool_calls" in m and m.get("reasoning_details") != details for m in _said_before(call)):
        return openrouter_error(400, "Invalid signature in thinking block")
    return _search_twice(call, reasoning_details=details)


def openrouter_error(code: int, reason: str, *, in_choice: bool = False) -> Reply:
    """Return an error of the model's provider as OpenRouter passes it on, with status 200."""
    body = {
        "error": {"code": code, "message": "Provider returned error", "metadata": {"raw": reason}}
    }
    choice = {"finish_reason": "error", "message": {"content": ""}, **body}
    return 200, {"choices": [choice]} if in_choice else body, {}


def dashscope(call: Call) -> Reply | None:
    """Refuse what DashScope refuses. Its models here are qwen3 and qwq."""
    if len(call.body.get("input", ())) > 10:
        return error(
            400, "<400> Value error, batch size is invalid, it should not be larger than 10."
        )
    model, thinks = call.body["model"], call.body.get("enable_thinking", True)
    if model == "qwq" and not call.body.get("stream"):
        return error(
            400, "This model only support stream mode, please enable the stream parameter."
        )
    if model == "qwen3" and thinks and not call.body.get("stream"):
        return error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    if thinks and "response_format" in call.body:
        return error(400, "Json mode response is not supported when enable_thinking is true")
    return None


def groq(call: Call, most: int = 3) -> Reply | None:
    """Refuse more images than Groq takes."""
    refusal = error(400, f"Too many images provided.  This model supports up to {most} images")
    return refusal if call.images > most else None


def openai_speech(call: Call) -> Reply | None:
    """Answer as the OpenAI transcription model that the call names."""
    fields = form_fields(call)
    model, form = fields["model"], fields["response_format"]
    diarizes = model.endswith("diarize")
    if form not in (
        "json",
        "diarized_json" if diarizes else "verbose_json" * (model == "whisper-1"),
    ):
        return error(400, f"response_format '{form}' is not compatible with model '{model}'.")
    if diarizes and "chunking_strategy" not in fields:
        return error(400, "chunking_strategy is required for diarization models")
    if diarizes and "prompt" in fields:
        return error(400, "Prompt is not supported for diarization models")
    if fields.get("languages[]") == "nn":  # it knows fewer languages than Whisper
        return 400, {"error": {"message": "Invalid value: 'nn'.", "param": "languages"}}, {}
    heard = {"languages": [{"code": "en"}]} if model == "gpt-transcribe" else {}
    return (200, {"text": "Hosted words.", **heard}, {}) if form == "json" else None


def form_fields(call: Call) -> dict[str, str]:
    """Return the text fields of a transcription call."""
    found = re.findall(rb'; name="([^"]+)"\r\n\r\n(.*?)\r\n', call.body["raw"])
    return {name.decode(): value.decode() for name, value in found}


def _said_before(call: Call) -> list[Any]:
    return [message for message in call.body["messages"] if message["role"] == "assistant"]


def _search_twice(call: Call, **reasoning: Any) -> Reply:
    """Call the search tool twice if tools may be called, and otherwise answer."""
    if not call.body.get("tools") or call.body.get("tool_choice") == "none":
        return completion(call, _reply_to_ask(call), **reasoning)
    search = {"name": "search", "arguments": '{"query": "wall"}'}
    calls = [{"id": f"call{len(_said_before(call))}{n}", "function": search} for n in "ab"]
    return completion(call, None, "tool_calls", tool_calls=calls, **reasoning)


def _reply_to_ask(call: Call) -> str:
    fixed = {"rewrite": "{}", "judge": '{"relevant": []}', "inspect": "A closer look."}
    fixed |= {"needs": '{"needs": []}', "facts": '{"facts": []}'}
    letter = "Answer: A\n" * ("Answer: B" in call.body["messages"][0]["content"])
    sent = "\n".join(str(message["content"]) for message in call.body["messages"][1:])
    first = re.search(r'\[e1\] [^"\n]*"?([^"\n.\\]*)', sent)
    return fixed.get(call.kind, f"{letter}The evidence says so: {first and first[1]} [e1].")


def _events(body: Any) -> bytes:
    """A completion as a stream, a few characters at a time."""
    if "error" in body:
        return f"data: {json.dumps(body)}\n\n".encode()
    (choice,) = body["choices"]
    message = choice.get("message", {})
    text, calls = message.get("content") or "", message.get("tool_calls", [])
    deltas: list[Any] = []
    if (thought := message.get("reasoning_content")) is not None:
        deltas += [{"reasoning_content": part} for part in (thought[:4], thought[4:], None)]
    for block in message.get("reasoning_details", []):
        pieces = [block]
        if words := block.get("text"):
            pieces = [block | {"text": part, "signature": None} for part in (words[:4], words[4:])]
            pieces.append(block | {"text": None})
        deltas += [{"reasoning_details": [piece]} for piece in pieces]
    deltas += [{"content": text[i : i + 3]} for i in range(0, len(text), 3)]
    for index, call in enumerate(calls):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        parts = [call | {"function": {"name": name}}]
        parts += [{"function": {"arguments": part}} for part in (arguments[:4], arguments[4:])]
        deltas += [{"tool_calls": [part | {"index": index}]} for part in parts]
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    ending = {name: value for name, value in choice.items() if name != "message"}
    chunks.append({"choices": [{"delta": {}, **ending}]})
    chunks.append(body | {"choices": []})
    return "".join(f"data: {each}\n\n" for each in [*map(json.dumps, chunks), "[DONE]"]).encode()


def cards_for(call: Call) -> dict[str, Any]:
    model, cards = call.body["model"], dict[str, Any]()
    if name := _SUMMARIES.get(call.kind.removesuffix("+frames")):
        cards[name] = f"{model} on {name} {call.subject}."
    if call.kind.startswith("event"):
        cards |= _findings(call.material[0].get("speech", ""))
    if call.kind == "mentions":
        cards |= _findings("")
    if call.kind in ("verdicts", "summaries"):
        answer = {"same": False, "summary": f"{model} sums it up."}
        cards[call.kind] = [answer | {"number": item["number"]} for item in call.material]
    if call.frames:
        cards["frames"] = [
            {"frame": number, "frame_summary": f"{model} on frame {at}.", "visible_entities": ["x"]}
            for number, at in enumerate(call.frames, start=1)
        ]
    return cards


def _findings(speech: str) -> dict[str, Any]:
    """The longest words stand for entities, each related to the next."""
    names = sorted(set(re.findall(r"\w{7,}", speech.lower())), key=lambda w: (-len(w), w))[:8]
    return {
        "mentions": [
            {"name": name, "type": "concept", "description": f"{name}: {speech[:80]}"}
            for name in names
        ],
        "relations": [{"source": a, "type": "precedes", "target": b} for a, b in pairwise(names)],
    }


def _classify(call: Call) -> None:
    if not call.path.endswith("/chat/completions"):
        call.kind = "embedding" if call.path.endswith("/embeddings") else "transcription"
        return
    system, content = (message["content"] for message in call.body["messages"][:2])
    for opening, kind in _ASKING.items():
        if system.startswith(opening):
            call.kind = kind
            call.images = str(content).count("'type': 'image_url'")
            return
    if isinstance(content, str):
        content = [{"text": line} for line in content.split("\n")]
    material = [json.loads(part["text"]) for part in content if "text" in part]
    call.images = len(content) - len(material)
    asked = [kind for kind, name in _SUMMARIES.items() if f'- "{name}"' in system]
    if '- "frames"' in system:
        asked.append("frames")
        call.frames = [item["time"] for item in material if "frame" in item]
    others = (key for key in ("mentions", "verdicts", "summaries") if f'- "{key}"' in system)
    call.kind, call.material = "+".join(asked or others), material
    call.subject = material[0].get("event") or material[0].get("part", "")


def _embeddings(body: Any) -> Any:
    size = 96 if body["model"].endswith("wide") else 64

    def vector(text: str) -> list[float]:
        words = re.findall(r"\w+", text.lower()) or [""]
        seeds = (zlib.crc32((body["model"] + word).encode()) for word in words)
        return list(np.sum([np.random.default_rng(s).normal(size=size) for s in seeds], axis=0))

    data = [{"index": i, "embedding": vector(text)} for i, text in enumerate(body["input"])]
    return {"data": data[::-1], "usage": {"prompt_tokens": sum(map(len, body["input"])) // 4}}


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedServer

    def do_POST(self) -> None:
        size = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(size)) < size:
            return  # the client was killed
        is_json = "json" in self.headers.get("content-type", "")
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.path, headers, json.loads(data) if data and is_json else {"raw": data})
        status, body, extra = self.server.answer(call)
        reply = json.dumps(body).encode()
        if status == 200 and call.body.get("stream") and "content-type" not in extra:
            reply, extra = _events(body), {"content-type": "text/event-stream"}
        call.ended = time.monotonic()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"content-type": "application/json", **extra}.items():
                self.send_header(name, value)
            self.send_header("content-length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    do_GET = do_POST

    def log_message(self, *_: Any) -> None:
        pass
