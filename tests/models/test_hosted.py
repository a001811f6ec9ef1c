import json
import logging
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest

from scripts.scripted_server import ScriptedServer, completion, error
from tests.standins import snapshot
from vtgraph import Library, sample
from vtgraph.errors import CallError, ModelError, UsageError
from vtgraph.models.hosted.endpoints import OPENAI_URL, endpoint_at, named_model
from vtgraph.models.registry import Registry
from vtgraph.models.roles import ChatReply, ChatRequest, Models, ToolCall, ToolTurn
from vtgraph.settings import Settings
from vtgraph.tree.usage import Budget

REQUEST = ChatRequest('- "overview"', ["{}"], {"type": "object"}, 100)
SECRET = "sk-very-secret-0123456789"


def endpoint(settings, role):
    return endpoint_at(settings, role, *named_model(settings, role))


def chat(api, role="llm", **settings):
    return Registry(Models(), "cpu").chat(
        role, Settings(**{"vlm": "big", "base_url": api.url} | settings)
    )


def test_a_key_in_the_environment_is_no_request_to_use_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    assert Registry(Models(), "cpu").chat("answer", Settings()) is None


def test_each_key_goes_only_to_its_own_url(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    settings = Settings(
        base_url="http://127.0.0.1:1/v1/",
        api_key="common",
        vlm="a",
        llm="b",
        llm_base_url="http://127.0.0.1:2/v1",
        answer_model="c",
        answer_base_url=OPENAI_URL,
        embedding_model="d",
        embedding_api_key=" own\n",
    )
    keys = [endpoint(settings, role).key for role in ("vlm", "llm", "answer", "embedding")]
    assert keys == ["common", "", SECRET, "own"]
    for url in ("https://api.openai.com.example/v1", "http://api.openai.com/v1"):
        assert endpoint_at(settings, "embedding", "d", url).key == ""
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:3/v1")
    found = endpoint(Settings(vlm="a"), "vlm")
    assert (found.url, found.key) == ("http://127.0.0.1:3/v1", "")


def test_openai_without_a_key_says_what_to_set():
    with pytest.raises(UsageError, match=r"OPENAI_API_KEY.*--base-url"):
        endpoint(Settings(vlm="a"), "vlm")


def test_nothing_from_openai_variables_reaches_another_server(api, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {SECRET}")
    chat(api).chat(REQUEST)
    assert SECRET not in str(api.calls[0].headers)


def test_roles_use_their_own_servers(api):
    with ScriptedServer() as other:
        other.key = "second"
        settings = {
            "answer_model": "wise",
            "answer_base_url": other.url,
            "answer_api_key": "second",
        }
        assert "wise" in chat(api, "answer", **settings).chat(REQUEST).text
        assert "big" in chat(api, "llm", **settings).chat(REQUEST).text
    assert (len(api.calls), len(other.calls)) == (1, 1)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, f"Incorrect API key provided: {SECRET[:9]}***"), "refused the API key"),
        (error(404, "The model `big` does not exist."), "has no model big"),
        (error(400, "big is not a valid model ID"), "has no model big"),
        (error(429, f"No credit for {SECRET}.", "insufficient_quota"), "quota"),
        (error(402, "Payment required."), "quota"),
        (error(429, "Daily limit.", headers={"retry-after": "7200"}), "120 minutes"),
    ],
)
def test_what_cannot_pass_stops_the_run_at_once(library, api, hosted, talk, caplog, reply, message):
    caplog.set_level(logging.DEBUG)
    api.script = lambda call: reply
    with pytest.raises(ModelError, match=message) as raised:
        library.add(talk, **hosted, api_key=SECRET, detail="full", event_seconds=4, concurrency=2)
    assert len(api.calls) <= 3
    assert SECRET[:9] not in f"{raised.value} {raised.value.__context__} {snapshot(library)}"
    assert not [r for r in caplog.records if SECRET in r.getMessage()]


def test_a_wrong_key_or_address_is_found_before_any_work(library, api, hosted, talk):
    api.key = "right"
    with pytest.raises(ModelError, match="VTGRAPH_API_KEY"):
        library.add(talk, **hosted, api_key="wrong")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="cannot be reached"):
            library.add(talk, vlm="big", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
    assert library.videos() == []


@pytest.mark.parametrize("wait", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_is_honoured(api, wait):
    api.script = lambda call: (
        None if api.calls[1:] else error(429, "Slow.", headers={"retry-after": wait()})
    )
    chat(api).chat(REQUEST)
    assert api.calls[1].started - api.calls[0].ended >= 0.95


def test_a_hang_times_out_and_is_tried_again_but_not_for_ever(api):
    api.script = lambda call: setattr(call, "fault", "hang")
    with pytest.raises(CallError, match="in time"):
        chat(api, timeout=0.2).chat(REQUEST)
    assert len(api.calls) == 6


def test_concurrency_backs_off_under_429s(api):
    def allow_three(call):
        busy = sum(other.ended == float("inf") and not other.fault for other in api.calls)
        call.fault = "429" if busy > 3 else None

    api.script, api.delay = allow_three, 0.05
    model = chat(api)
    with ThreadPoolExecutor(16) as pool:
        assert len(list(pool.map(model.chat, [REQUEST] * 80))) == 80
    assert len(api.calls) < 80 * 1.7


def test_the_dialect_of_a_server_is_found_once(api):
    def fussy(call):
        if "max_tokens" in call.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        return error(422, "response_format is unknown") if "response_format" in call.body else None

    api.script = fussy
    model = chat(api)
    assert [model.chat(REQUEST).text[:12] for _ in range(2)] == ['{"overview":'] * 2
    assert len(api.calls) == 5


@pytest.mark.parametrize("gives_times", [True, False])
def test_hosted_transcription_sends_only_voices_and_is_not_redone(folder, models, api, gives_times):
    if not gives_times:
        api.script = lambda call: (
            error(400, "Use json.") if b"verbose" in call.body["raw"] else None
        )
    with Library.open(folder, models=replace(models, transcriber=None)) as library:
        hosted = {"transcription_model": "ears", "transcription_base_url": api.url}
        (result,) = library.add(sample.VIDEO, **hosted, transcription_price=60, until="speech")
        hit = library.search("hosted words")[0]
        assert (hit.text.startswith("Hosted words."), hit.end <= 46) == (True, True)
        assert 15 < result.video.usage.audio_seconds < 43
        assert result.video.usage.cost == pytest.approx(result.video.usage.audio_seconds)
        assert (
            library.add(sample.VIDEO, until="speech", language="en")[0].video.passages
            == result.video.passages
        )
        assert library.search("hosted words")[0] == hit


@pytest.mark.parametrize(
    ("text", "budget"),
    [
        ("$2.50", (2.5, "cost")),
        ("1,000 calls", (1000, "calls")),
        ("1.5M Tokens", (1.5e6, "tokens")),
    ],
)
def test_budgets_as_people_write_them(text, budget):
    assert Budget.parse(text) == budget
    with pytest.raises(ValueError, match=r"2\.50"):
        Budget.parse("2,50")


def test_a_model_that_thinks_is_given_room_unless_the_user_set_a_limit(api):
    def think(call):
        if call.body["max_tokens"] > 3000:
            return completion(call, "{}")
        status, body, headers = completion(call, "", "length")
        body["usage"]["completion_tokens"] = call.body["max_tokens"]
        return status, body, headers

    api.script, request = think, replace(REQUEST, max_tokens=500)
    registry, settings = Registry(Models(), "cpu"), Settings(llm="m", base_url=api.url)
    assert [registry.chat("llm", settings).chat(request).text for _ in "ab"] == ["{}", "{}"]
    assert [call.body["max_tokens"] for call in api.calls] == [500, 2000, 6500, 6500]
    assert registry.chat("llm", settings.replace(max_tokens=500)).chat(request).truncated


@pytest.mark.parametrize("on_text", [None, print])
def test_a_prompt_that_ollama_cut_is_not_taken_for_answered(api, on_text):
    def ollama(call):
        status, body, headers = completion(call, "Anything.")
        body["usage"]["prompt_tokens"] = min(body["usage"]["prompt_tokens"], 922)
        return status, body | {"system_fingerprint": "fp_ollama"}, headers

    api.script, request = ollama, replace(REQUEST, on_text=on_text)
    api.pages["/api/ps"] = {"models": [{"name": "big:latest", "context_length": 1024}]}
    assert chat(api).chat(request).text == "Anything."
    with pytest.raises(CallError, match=r"window of 1,024.*OLLAMA_CONTEXT_LENGTH"):
        chat(api).chat(replace(request, parts=[json.dumps({"part": "word " * 300})] * 6))


def test_a_limit_that_does_not_fit_the_window_is_halved(api):
    def vllm(call):
        too_large = "'max_tokens' or 'max_completion_tokens' is too large."
        return error(400, too_large) if call.body["max_tokens"] > window else None

    api.script, model, window = vllm, chat(api), 3000
    assert model.chat(replace(REQUEST, max_tokens=8000)).text
    assert [call.body["max_tokens"] for call in api.calls] == [8000, 4000, 2000]
    window = 0
    with pytest.raises(CallError, match="too large"):
        model.chat(replace(REQUEST, max_tokens=2000))
    assert [call.body["max_tokens"] for call in api.calls[3:]] == [2000, 1000, 500]


def test_thinking_that_ends_in_an_error_gets_room_too(api):
    ran_out = "Could not finish the message because max_tokens or model output limit was reached."
    api.script = lambda call: error(400, ran_out) if call.body["max_tokens"] < 300 else None
    assert chat(api).chat(REQUEST).text
    assert [call.body["max_tokens"] for call in api.calls] == [100, 400]


def test_a_stray_refusal_does_not_end_structured_output(api):
    api.script, model = lambda call: None if api.calls[1:] else error(400, "Hm."), chat(api)
    assert model.chat(REQUEST) == model.chat(REQUEST)
    forms = [call.body["response_format"]["type"] for call in api.calls]
    assert forms == ["json_schema", "json_object", "json_schema"]


def test_tools_go_to_models_that_are_particular_about_them(api):
    def particular(call):
        roles = " ".join(message["role"] for message in call.body["messages"])
        if "tool user" in roles:
            return error(400, "Unexpected role 'user' after role 'tool'")
        if call.body.get("reasoning_effort") != "none":
            return error(400, "Function tools with reasoning_effort are not supported.")
        return completion(call, "Done.")

    api.script, turn = (
        particular,
        ToolTurn(ChatReply("", tool_calls=[ToolCall("a", "t", "{}")]), ["x"]),
    )
    request = replace(REQUEST, schema=None, tools=[{}], turns=[turn], last_word="Answer now.")
    assert chat(api).chat(request).text == "Done."


def test_an_error_inside_a_stream_is_passed_on_without_the_key(api, monkeypatch):
    sent = json.dumps({"error": {"message": f"No room for {SECRET}.", "code": 400}})
    monkeypatch.setattr("scripts.scripted_server._events", lambda _: f"data: {sent}\n\n".encode())
    with pytest.raises(CallError, match=r"400: No room for \[key\]"):
        chat(api, api_key=SECRET).chat(replace(REQUEST, schema=None, on_text=print))
    assert len(api.calls) == 1
