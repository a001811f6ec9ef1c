"""The client against the ways in which real providers and proxies differ from OpenAI."""

import os
import socket
import traceback
from dataclasses import replace
from functools import partial
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from scripts import scripted_server as providers
from scripts.scripted_server import ScriptedServer, completion, error, form_fields, openrouter_error
from tests.models.test_hosted import REQUEST, SECRET, chat
from vtgraph.answer import inspection
from vtgraph.answer.reading import Span
from vtgraph.errors import CallError, ModelError, UsageError
from vtgraph.models.forms import jpeg
from vtgraph.models.hosted.endpoints import Endpoint
from vtgraph.models.rate_limit import RateLimiter
from vtgraph.models.registry import Registry
from vtgraph.models.roles import ChatRequest, Models, ToolTurn, TooManyImages
from vtgraph.repair import facts
from vtgraph.settings import Settings
from vtgraph.tree.speech import SAMPLE_RATE
from vtgraph.tree.usage import ModelName

QUESTION = ChatRequest("You answer", ["Why?"], None, 4000)
PICTURE = Image.new("RGB", (16, 16))
REMOTE = "http://models.invalid/v1"
whole_and_streamed = pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])


def once(api, reply):
    api.script = lambda call: None if api.calls[1:] else reply


def embedder(api, registry=None):
    registry = registry or Registry(Models(), "cpu")
    return registry.embedder("text", ModelName("vectors", api.url), Settings())


def two_turns_and_an_answer(model, on_text):
    request = replace(QUESTION, tools=[{}], on_text=on_text)
    for _ in range(2):
        reply = model.chat(request)
        assert [call.arguments for call in reply.tool_calls] == ['{"query": "wall"}'] * 2
        request = replace(request, turns=[*request.turns, ToolTurn(reply, ["a", "b"])])
    return model.chat(replace(request, last_word="Answer now."))


@whole_and_streamed
@pytest.mark.parametrize(
    ("provider", "field", "value"),
    [
        (providers.gemini, "extra_content", "c2lnbmVk"),
        (providers.deepseek, "reasoning_content", "I should search."),
        (providers.openrouter, "reasoning_details", "I should search."),
        (providers._search_twice, None, "wall"),
    ],
)
def test_reasoning_goes_back_in_the_fields_it_came_in(api, on_text, provider, field, value):
    api.script = provider
    assert "[e1]" in two_turns_and_an_answer(chat(api), on_text).text
    sent = str(api.calls[-1].body)
    fields = {f for f in ("extra_content", "reasoning_content", "reasoning_details") if f in sent}
    assert (len(api.calls), fields, value in sent) == (3, {field} - {None}, True)


@whole_and_streamed
def test_thinking_that_shows_only_in_the_total_is_counted_and_given_room(api, monkeypatch, on_text):
    used, call = [], RateLimiter.call

    def counting(self, attempt, *rest):
        return call(self, lambda: used.append(attempt()) or used[-1], *rest)

    monkeypatch.setattr(RateLimiter, "call", counting)
    api.script = providers.gemini
    reply = chat(api).chat(replace(QUESTION, on_text=on_text))
    assert used[0][1].output_tokens == 900 + len(reply.text) // 4
    assert not chat(api).chat(replace(QUESTION, max_tokens=910)).truncated
    assert [call.body["max_tokens"] for call in api.calls[1:]] == [910, 910 + 2700]


@whole_and_streamed
def test_geminis_filter_is_a_refusal_and_is_not_tried_again(api, on_text):
    api.script = providers.gemini
    assert chat(api).chat(replace(QUESTION, parts=["forbidden"], on_text=on_text)).refused
    assert len(api.calls) == 1


@pytest.mark.parametrize("kind", ["whole", "streamed", "choice", "streamed choice", "embedding"])
def test_an_error_with_status_200_means_what_its_code_says(api, kind):
    def ask(code):
        api.calls.clear()
        once(api, openrouter_error(code, f"No, {SECRET}.", in_choice="choice" in kind))
        if kind == "embedding":
            return embedder(api).embed_query("wall").size
        on_text = len if "streamed" in kind else None
        return chat(api, api_key=SECRET).chat(replace(QUESTION, on_text=on_text)).text

    assert (bool(ask(502)), len(api.calls)) == (True, 2)
    with pytest.raises(ModelError, match="quota"):
        ask(402)
    with pytest.raises(CallError, match="400: Provider returned error No") as raised:
        ask(400)
    assert kind == "embedding" or SECRET not in str(raised.value)


@whole_and_streamed
def test_half_a_tool_call_before_an_error_is_not_a_reply(api, on_text):
    half = [{"id": "a", "function": {"name": "search", "arguments": '{"que'}}]
    api.script = lambda c: None if api.calls[1:] else completion(c, "", "error", tool_calls=half)
    assert not chat(api).chat(replace(QUESTION, on_text=on_text)).tool_calls
    assert len(api.calls) == 2


def test_the_most_texts_for_a_call_is_learned_once(api):
    texts, registry = [f"word{n}" for n in range(25)], Registry(Models(), "cpu")
    expected = embedder(api).embed_texts(texts)
    api.script = providers.dashscope
    for _ in range(2):
        assert np.allclose(embedder(api, registry).embed_texts(texts), expected)
    assert [len(call.body["input"]) for call in api.calls[1:]] == [25, *[10, 10, 5] * 2]


def test_dashscopes_throttling_passes_and_its_unpaid_bill_does_not(api):
    said = "You exceeded your current quota. For details, see: error-code#token-limit"
    once(api, error(429, said, "insufficient_quota"))
    assert chat(api).chat(REQUEST).text
    api.script = lambda call: error(400, "Access denied.", "Arrearage")
    with pytest.raises(ModelError, match="quota"):
        chat(api).chat(REQUEST)


@pytest.mark.parametrize(("name", "streams", "calls"), [("qwen3", False, 3), ("qwq", True, 5)])
def test_models_that_refuse_unstreamed_calls_write_cards(api, name, streams, calls):
    api.script, model = providers.dashscope, chat(api, vlm=name)
    assert [model.chat(REQUEST).text[:12] for _ in "ab"] == ['{"overview":'] * 2
    assert (len(api.calls), "stream" in api.calls[-1].body) == (calls, streams)


@pytest.mark.parametrize(
    ("said", "limit"),
    [
        ("Too many images provided.  This model supports up to 5 images", 5),
        ("At most 1 image(s) may be provided in one prompt.", 1),
        ("Too many images in request: 6 images provided, but it supports a maximum of 4.", 4),
        ("Too many images.", 3),
    ],
)
def test_the_most_images_for_a_call_is_learned_once(api, said, limit):
    api.script, model = lambda call: error(400, said), chat(api)
    for _ in range(2):
        with pytest.raises(TooManyImages) as raised:
            model.chat(replace(REQUEST, parts=["{}", *[jpeg(PICTURE, 16)] * 6]))
        assert (raised.value.limit, len(api.calls)) == (limit, 1)


def test_a_server_that_takes_no_images_has_its_message_passed_on(api):
    api.script = lambda call: error(400, "At most 0 image(s) may be provided in one prompt.")
    with pytest.raises(CallError, match="At most 0"):
        chat(api).chat(replace(QUESTION, parts=[jpeg(PICTURE, 16)] * 2))


def test_inspect_and_look_ups_show_every_frame_in_more_calls(api, monkeypatch):
    monkeypatch.setattr(inspection, "speech_in", lambda *_: [])
    api.script, model = providers.groq, chat(api)
    stills = [inspection.Still(time, PICTURE) for time in range(7)]
    seen = inspection.describe(None, model, Settings(), Span("v", 0, 7), stills, "")
    assert (seen.count("A closer look."), [c.images for c in api.calls]) == (3, [7, 3, 3, 1])

    api.calls.clear()
    api.script = lambda call: completion(call, '{"facts": [{"value": "cup", "source": 1}]}')
    sources = [facts._Source(Span("v", t, t), [], False, jpeg(PICTURE, 16)) for t in range(5)]
    sources.append(facts._Source(Span("v", 8, 9), ["a word"], True))
    context = SimpleNamespace(tools=SimpleNamespace(settings=Settings()))
    found = list(facts._look_up(context, model, "object", "a cup", sources))
    assert [fact.span.start for fact in found] == [0, 3]
    assert [(c.images, "a word" in str(c.body)) for c in api.calls] == [(3, True), (2, False)]


@pytest.mark.parametrize(("most", "batch_frames"), [(1, 50), (2, 3)])
def test_cards_name_only_the_images_that_were_shown(
    library, graph, api, hosted, talk, most, batch_frames
):
    api.script = partial(providers.groq, most=most)
    options = {"detail": "full", "gleaning": 1, "batch_frames": batch_frames, "concurrency": 1}
    (result,) = library.add(talk, **hosted, **options)
    answered = [call for call in api.calls if call.images <= most]
    assert (list(result.pending), len(api.calls) - len(answered)) == ([], 1)
    assert max(call.images for call in answered if call.kind == "mentions") == most
    assert max(call.images for call in answered if call.kind == "frames") == most
    cards = graph.run_text(
        "MATCH (n) WHERE n.card_model = 'big' RETURN n.frame AS own, n.card_inputs AS inputs"
    )
    keys = {card["own"] for card in cards} - {None}
    assert all(card["inputs"][0] == card["own"] for card in cards if card["own"])
    named = sum(len(keys.intersection(card["inputs"])) for card in cards if not card["own"])
    assert named == sum(call.images for call in answered if call.kind.startswith("event"))
    assert len(keys) == sum(len(call.frames) for call in answered)


@pytest.fixture
def transcriber(api, monkeypatch):
    """Return a function that makes a transcriber for 40 s of sound with two stretches of voice."""
    voiced = [(1, 16), (18, 36)]
    monkeypatch.setattr("vtgraph.models.hosted.speech.voiced_spans", lambda *_, **__: voiced)
    api.script = providers.openai_speech

    def make(name):
        settings = Settings(transcription_model=name, base_url=api.url)
        model = Registry(Models(), "cpu").get("transcriber", settings)
        return partial(model.transcribe, np.zeros(40 * SAMPLE_RATE, np.float32))

    return make


@pytest.mark.parametrize(
    ("name", "language", "starts", "hints"),
    [
        ("whisper-1", "de-AT", [1.5], {"language": "de", "prompt": "Neo4j"}),
        ("gpt-4o-transcribe", "de", [1, 18], {"language": "de", "prompt": "Neo4j"}),
        ("gpt-4o-mini-transcribe", None, [1, 18], {"prompt": "Neo4j"}),
        ("gpt-4o-transcribe-diarize", "de", [1.5], {"language": "de", "chunking_strategy": "auto"}),
        ("gpt-transcribe", "de", [1, 18], {"languages[]": "de", "prompt": "Neo4j"}),
        ("gpt-transcribe", "nn", [1, 18], {"prompt": "Neo4j"}),
    ],
)
def test_each_transcription_model_gets_what_it_takes(
    api, transcriber, name, language, starts, hints
):
    transcribe = transcriber(name)
    assert [cue.start for cue in transcribe(language, "Neo4j").cues] == starts
    api.calls.clear()
    transcribe(language, "Neo4j")
    sent = form_fields(api.calls[0])
    del sent["model"], sent["response_format"]
    assert (len(api.calls), sent) == (len(starts), hints)


def test_a_model_that_answers_with_languages_is_sent_languages(api, transcriber):
    api.script = lambda call: (200, {"text": "Words.", "languages": []}, {})
    transcriber("my-deployment")("de", None)
    assert [form_fields(call).get("languages[]") for call in api.calls] == [None, "de", "de"]


def test_a_stray_refusal_does_not_end_timestamps(api, transcriber):
    once(api, error(400, "Invalid file format."))
    transcribe = transcriber("whisper-1")
    assert [transcribe(None, None).cues[0].start for _ in "ab"] == [1, 1.5]


@pytest.fixture
def set_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


@pytest.fixture
def socks(api):
    """A SOCKS5 proxy that records the hosts asked for, and connects each to the scripted server."""

    class Handler(StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            if server.hangs_up:
                return
            self.wfile.write(b"\5\0")
            server.hosts.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2].decode())
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            api.finish_request(self.request, self.client_address)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.hosts, server.hangs_up = [], False
        server.url = f"socks5://127.0.0.1:{server.server_address[1]}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_which_hosts_are_this_machine():
    local = "localhost LocalHost. a.localhost 127.0.0.1 127.9.8.7 127.1 0.0.0.0 [::1] [::]"
    local += " [::ffff:127.0.0.1]"
    remote = "localhost.example 127.0.0.1.example notlocalhost 192.0.2.1 [2001:db8::1]"
    hosts = f"{local} {remote}".split()
    found = [h for h in hosts if Endpoint("llm", "m", f"http://{h}:80/v1", "").is_loopback]
    assert found == local.split()


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "All_Proxy"])
def test_a_proxy_gets_only_the_calls_to_other_machines(api, set_proxy, variable):
    with ScriptedServer() as proxy:
        set_proxy(variable, proxy.url.removesuffix("/v1"))
        for url in (api.url, api.url.replace("127.0.0.1", "localhost"), REMOTE):
            chat(api, base_url=url, api_key=SECRET).chat(REQUEST)
    assert (len(api.calls), [c.path for c in proxy.calls]) == (2, [f"{REMOTE}/chat/completions"])


def test_a_socks_proxy_gets_only_the_calls_to_other_machines(api, set_proxy, socks):
    set_proxy("ALL_PROXY", socks.url)
    assert chat(api).chat(REQUEST) == chat(api, base_url=REMOTE).chat(REQUEST)
    assert socks.hosts == ["models.invalid"]


@pytest.mark.parametrize(
    "value", ["socks4://me:{}@127.0.0.1:1", "http://me:{}/@127.0.0.1:1", "http://me:{}@[::1"]
)
def test_an_unusable_proxy_is_named_without_its_password(api, set_proxy, value):
    set_proxy("ALL_PROXY", value.format(SECRET))
    assert chat(api).chat(REQUEST).text
    with pytest.raises(UsageError, match="ALL_PROXY") as raised:
        chat(api, base_url=REMOTE)
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_a_proxy_that_is_down_or_hangs_up_is_named(api, set_proxy, socks):
    socks.hangs_up = True
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for url in (socks.url, f"socks5://127.0.0.1:{unused.getsockname()[1]}"):
            set_proxy("ALL_PROXY", url)
            with pytest.raises(ModelError, match="ALL_PROXY"):
                registry, settings = Registry(Models(), "cpu"), Settings(vlm="big", base_url=REMOTE)
                registry.check_servers(registry.choose_all(settings, {}), settings)
            with pytest.raises(ModelError, match="ALL_PROXY"):
                chat(api, base_url=REMOTE).chat(REQUEST)
