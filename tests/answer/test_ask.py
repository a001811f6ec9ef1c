import json
import re
from functools import partial
from threading import Barrier

import pytest

from scripts.scripted_server import completion, error
from tests.standins import snapshot
from vtgraph.errors import CallError, ModelError, UsageError
from vtgraph.text import token_count


@pytest.fixture
def ask(library, talk, api, hosted):
    library.add(talk)
    return partial(library.ask, **hosted)


def prompt(call):
    return "\n".join(str(message["content"]) for message in call.body["messages"])


WEAK = "The evidence for this is weak: nothing matches well."


def label(call, words):
    return re.search(rf"(\[e\d+\])[^\n]*{words}", prompt(call))[1]


def replying(api, *texts):
    replies = iter(texts)
    api.script = lambda call: completion(call, next(replies))


def test_fast_is_one_streamed_call_whose_citations_are_checked(ask, api):
    def script(call):
        true = label(call, "said: .Penguins")
        text = f"<think>[e1]</think>To stay warm {true}, as all know [e999] [zoo.mp4 0:30][c1]."
        return completion(call, f"{text} They fear sharks {true}. They huddle together.")

    api.script, pieces = script, []
    answer = ask("Why do penguins huddle?", on_text=pieces.append)
    assert pieces == ["To stay warm [1], as all know.", " They huddle together [1]."]
    assert "".join(pieces) == answer.text and answer.unsupported == ("They fear sharks.",)
    assert [(c.video, c.start, c.end) for c in answer.citations] == [("talk.mp4", 26, 50)]
    assert answer.rejected == ("e999", "zoo.mp4 0:30", "c1")
    assert (api.kinds(), answer.usage.calls, answer.found) == (["answer"], 1, True)

    api.script = lambda call: None
    followed = ask("And what for?", after=answer)
    assert "Why do penguins huddle?" in prompt(api.calls[-1]) and label(api.calls[-1], "warmth")
    assert [turn.answer[:22] for turn in followed.earlier] == ["To stay warm, as all k"]

    replying(api, "NOT_IN_LIBRARY 视频里没有提到。", "NOT_IN_LIBRARY")
    # The talk is in two languages, so a word that it lacks may be there in the other.
    answers = [ask("谁赢了世界杯？"), ask("Who won the cricket?")]
    assert [(a.found, a.unsure, a.text[:19]) for a in answers] == [
        (False, True, "无法确定：没有找到能回答这个问题的内容"),
        (False, True, "vtgraph cannot tell"),
    ]


def test_evidence_fits_its_budget_in_time_order_and_follows_the_question(
    library, transcript, api, hosted
):
    def minute(n):
        return f"In part{n} we go on " + "and on about all manner of other matters, " * 6 + "truly."

    texts = [minute(n) + " The comet is icy." * (n in (7, 31)) for n in range(40)]
    other = transcript("other.srt", "Another comet is rocky.")
    library.add([transcript("long.srt", *texts), other])

    def evidence(question, **more):
        library.ask(question, answer_tokens=2000, **hosted, **more)
        assert token_count(prompt(api.calls[-1])) <= 2000
        return prompt(api.calls[-1])

    sent = evidence("What is the comet made of?")
    assert (
        sent.index("scene: ") < sent.rindex("part7 ") < sent.rindex("part31 ") and "rocky" in sent
    )
    assert "rocky" not in evidence("What is the comet made of?", video="long.srt")
    assert 'said: "In part15 ' in evidence("What is said at minute 15?")
    assert len(re.findall(r"\d (?:scene|event):", evidence("Summarize long.srt"))) >= 5
    assert "said 3 times in 2 video" in evidence('How many times is "comet" said?')


def test_a_choice_gives_its_letter_after_bounded_retries(ask, api):
    question, pieces = "Who huddles?\n(A) Trains\n(B) Penguins", []
    replying(
        api,
        "A hard one, and I would rather not say which.",
        "Answer: E",
        "**Answer: B**\nSo [e1] penguins huddle.",
    )
    answer = ask(question, on_text=pieces.append)
    assert (answer.choice, answer.text) == ("B", "B. Penguins\nSo [1] penguins huddle.")
    assert "".join(pieces) == answer.text
    replying(api, "They huddle, so the answer is (B).")
    assert ask("Who huddles?", options=["Trains", "Penguins"]).choice == "B"
    replying(api, *["No."] * 9)
    with pytest.raises(CallError, match="3 tries"):
        ask(question)
    assert len(api.calls) == 7


def test_thorough_makes_four_calls_one_after_another(ask, api, library):
    def script(call):
        if call.kind == "rewrite":
            return completion(call, '{"picture_search": "purple", "keywords": "train, volcano"}')
        if call.kind == "answer":
            return completion(call, f"A closer look {label(call, 'inspected: .A closer')}.")
        return None

    together = Barrier(4, timeout=60)
    api.script = lambda call: script(call) or (call.kind == "inspect" and together.wait() and None)
    before = snapshot(library)
    answer = ask("Why do penguins huddle?", mode="thorough", keep_notes=False)
    assert api.kinds() == ["rewrite", "judge", *["inspect"] * 4, "answer"]  # it dropped all
    looks = api.calls[2:6]
    assert max(call.started for call in looks) < min(call.ended for call in looks)
    assert (answer.citations[0].kind, answer.usage.calls) == ("inspected", 7)
    assert snapshot(library) == before

    api.calls, api.script = [], script
    replies = {"rewrite": "Sorry.", "judge": '{"relevant": [1, 77]}'}
    api.script = lambda call: call.kind in replies and completion(call, replies[call.kind])
    answer = ask("penguins and the yellow train", mode="thorough")
    assert api.kinds() == ["rewrite", "judge", "inspect", "answer"]
    assert answer.trace[0].detail == "failed"
    assert library.cypher("MATCH (n:Note) RETURN count(n) AS n") == [{"n": 1}]


def calling(call, *tools):
    calls = [
        {"id": f"c{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for n, (name, arguments) in enumerate(tools)
    ]
    return completion(call, "Let me look.", "tool_calls", tool_calls=calls)


def test_the_agent_calls_tools_and_cites_what_they_showed(ask, api):
    def script(call):
        if len(api.calls) == 1:
            wrong = [("remove", {}), ("at_time", {"video": "x.mp4", "time": 1}), ("search", {})]
            return calling(call, ("search", {"query": "penguins", "k": 1}), *wrong)
        if len(api.calls) == 2:
            return calling(
                call, ("view_node", {"node_id": re.search(r"\w+_P_\w+", prompt(call))[0]})
            )
        return completion(call, f"For warmth {label(call, '0:26 Penguins')} [e40].")

    api.script, steps = script, []
    answer = ask("Why do penguins huddle?", mode="agent", on_step=steps.append)
    assert (answer.text, answer.citations[0].start) == ("For warmth [1].", 26)
    assert tuple(steps) == answer.trace
    assert [step.result[:6] for step in steps[1:5]] == ["1 line", "Error:", "Error:", "Error:"]
    replies = [m["tool_call_id"] for m in api.calls[1].body["messages"] if m["role"] == "tool"]
    assert replies == ["c0", "c1", "c2", "c3"]


def test_the_agent_stops_at_its_steps_or_its_tokens(ask, api):
    api.script = lambda call: (
        None if "tool_choice" in call.body else calling(call, ("outline", {"video": "talk.mp4"}))
    )
    answer = ask("Why?", mode="agent")
    assert (len(api.calls), answer.trace[-1].detail) == (9, "at the limit of 8 steps")
    answer = ask("Why?", mode="agent", agent_tokens=9000)
    assert "budget" in answer.trace[-1].detail and answer.usage.tokens < 9000
    assert answer.citations
    with pytest.raises(ModelError, match="budget of 2 calls"):
        ask("Why?", mode="agent", budget="2 calls")


def test_speech_that_is_kept_from_models_is_not_sent_for_an_answer(library, api, hosted):
    with pytest.raises(UsageError, match="speech_in_prompts"):
        library.ask("Why?", speech_in_prompts=False, **hosted)
    assert not api.calls


def test_servers_that_stream_badly(ask, api):
    api.script = lambda call: call.body.get("stream_options") and error(400, "No stream_options.")
    assert ask("Why?").citations
    api.script = lambda call: (
        *completion(call, "Penguins huddle for warmth.")[:2],
        {"content-type": "application/json"},
    )
    assert ask("Why?").text == f"Penguins huddle for warmth [1].\n{WEAK}"
    api.calls.clear()
    api.script = lambda call: completion(
        call, "Penguins huddle together for warmth. And then, it", None
    )
    with pytest.raises(CallError, match="broke off"):
        ask("Why?")
    with pytest.raises(ValueError, match="invalid literal"):  # the caller's own mistake
        ask("Why?", on_text=int)
    assert len(api.calls) == 2


def test_without_a_model_it_quotes(library, talk):
    assert not library.ask("Anything?").found
    library.add(talk)
    answer = library.ask("Why do penguins huddle?")
    assert "quotations" in answer.text.splitlines()[0] and answer.usage.calls == 0
    assert "“Penguins huddle together for warmth.” (talk.mp4 0:26) [1]" in answer.text
    assert library.ask("What is on screen at 1:10?").citations[0].text == "EXIT 42"
    assert library.ask("a yellow wall").citations[0].kind == "seen"
    assert {c.kind for c in library.ask("Summarize the video").citations} == {"said"}
    assert "引用" in library.ask("机器学习改变了什么？").text
    assert library.ask("Why do penguins huddle?", options=["For fun", "For warmth"]).choice == "B"
    unknown = library.ask("How was the cricket championship won?")
    assert (unknown.found, unknown.citations) == (False, ())
    for mistake in ({"mode": "agent"}, {"mode": "quick"}, {"options": ["one"]}):
        with pytest.raises(UsageError):
            library.ask("Why?", **mistake)


def test_how_often_to_do_something_is_answered_and_not_counted(library, transcript):
    library.add(transcript("garden.srt", "Water tomatoes twice a week.", "Prune roses in March."))
    for question in ("say I should water tomatoes", "say tomatoes water"):
        answer = library.ask(f"How often do they {question}?")
        assert "twice a week" in answer.text and "0 times" not in answer.text
    assert "said 0 times" in library.ask('How often do they say "tomatoes water"?').text
    assert "said 0 times" in library.ask("How often do they say banana?").text


def test_an_agent_that_calls_no_tool_is_given_the_search(ask, api):
    replying(api, "[NOT_IN_LIBRARY]", "Penguins huddle for warmth.", "[NOT_IN_LIBRARY]")
    assert ask("Why do penguins huddle?", mode="agent").citations[0].start == 26
    refused = ask("Why do penguins huddle?")
    assert not refused.found and not refused.unsupported
