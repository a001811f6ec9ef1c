"""Questions about who speaks, which the graph answers without a model."""

import re

from vtgraph.answer import quotations, writing
from vtgraph.answer.candidates import HITS, from_hits
from vtgraph.answer.composed import cited_answer
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.lines import Line
from vtgraph.answer.reading import Span, speech_in
from vtgraph.answer.result import Answer, Mode
from vtgraph.errors import UsageError
from vtgraph.store.speakers import list_speakers
from vtgraph.text import shorten, stems
from vtgraph.times import clock
from vtgraph.tree.speakers import Speaker, is_unnamed

_TALKS = r"(?:talk(?:s|ed|ing)?|sp(?:oke|eaks?|eaking)|sa(?:id|ys))"
_WHO = r"(?:who|which (?:\w+ )?(?:speaker|person|participant)s?)"
_END = r"(?: (?:in|during|at|across|overall|here)\b.*)?\W*$"
_TALK_TIME = re.compile(
    rf"(?i)^\W*{_WHO} (?:did |does )?(?:{_TALKS} (?:the )?"
    r"(?:most|longest|more|(?P<least>least|less))"
    rf"|(?:the )?most (?:of the )?talking|(?:is|are|was|were) (?:talking|speaking|the speakers)"
    rf"|sp(?:oke|eaks)|attended|took part){_END}"
    rf"|how many (?:people|speakers|participants)(?: (?:are|were))?(?: there| {_TALKS})?{_END}"
    r"|谁(?:说|讲|发言)(?:话|得|的)*最(?:多|(?P<least_zh>少))|有几个?(?:人|位)在?(?:说话|发言)"
)
_WHO_SAID = re.compile(
    rf"(?i)^\W*{_WHO} (?:first )?(?:sa(?:id|ys)|mention(?:ed|s)|suggest(?:ed|s)|propos(?:ed|es)"
    r"|ask(?:ed|s)|br(?:ought|ings) up|rais(?:ed|es)|talk(?:ed|s) about) "
    r"(?:that |about )?(?P<words>.+)|^谁(?:说|提到|提出|建议)[了过]?(?P<words_zh>.+)"
)
_LISTED, _QUOTED = 12, 3


def answer(context: AnswerContext, mode: Mode) -> Answer | None:
    """Return the answer, or None if the question is of another kind or no speaker is known."""
    question = context.question
    if question.options or question.names_a_time:
        return None
    text = question.text[:500]
    talk, said = _TALK_TIME.search(text), _WHO_SAID.search(text)
    if not (talk or said) or not (found := list_speakers(context.tools.graph, context.video_ids)):
        return None
    if talk and context.only_speakers:
        raise UsageError("That question is about all who speak, so it does not go with --speaker.")
    if talk:
        return _talk_time(context, found, mode, least=bool(talk["least"] or talk["least_zh"]))
    assert said
    return _who_said(context, said["words"] or said["words_zh"], mode)


def _talk_time(context: AnswerContext, found: list[Speaker], mode: Mode, *, least: bool) -> Answer:
    is_one_video = len({each.video_id for each in found}) == 1
    people: dict[str, list[Speaker]] = {}
    for each in found:  # Speaker 1 is somebody else in each video
        is_known = is_one_video or not is_unnamed(each.name)
        people.setdefault(each.name if is_known else f"{each.name} of {each.video}", []).append(
            each
        )
    seconds = {name: sum(each.seconds for each in own) for name, own in people.items()}
    total, parts = sum(seconds.values()) or 1, list[tuple[str, Line]]()
    for name in sorted(seconds, key=seconds.__getitem__, reverse=not least)[:_LISTED]:
        longest = max(people[name], key=lambda each: each.end - each.start)
        said = speech_in(context.tools.graph, Span(longest.video_id, longest.start, longest.end))
        own = [line for line in said if line.speaker == longest.name] or said
        time = f"{clock(round(seconds[name]))} ({seconds[name] / total:.0%})"
        most = f"{name} talks {'least' if least else 'most'}: {time}."
        text = f"- {name}: {time}" if parts or context.question.is_chinese else most
        parts += [(text, line) for line in own[:1]]
    count = (
        f"共 {len(people)} 人发言。" if context.question.is_chinese else f"Speakers: {len(people)}."
    )
    return cited_answer(context, parts, mode, count)


def _who_said(context: AnswerContext, words: str, mode: Mode) -> Answer | None:
    """Quote each speaker whose own sentence has most of the words, or else the closest match."""
    hits = [hit for hit in context.search(words, HITS, "speech,keywords") if not hit.weak]
    context.step("search", words, f"{len(hits)} places")
    if not (lines := quotations.best_lines(context, from_hits(hits), words)):
        context.is_weak = True
        return writing.no_answer(context, mode)
    wanted = set(stems(words)) - set(stems(" ".join(context.named_videos.values())))
    shares = {line: len(wanted & set(stems(line.text))) / (len(wanted) or 1) for line in lines}
    close = [line for line in lines if shares[line] >= max(0.6, *shares.values())]
    by_speaker = {line.speaker: line for line in reversed(close or lines[:1])}
    if "" in by_speaker:
        return None
    parts = [
        (
            f"{line.speaker}, at {clock(line.start)} in {line.video}: “{shorten(line.text, 300)}”",
            line,
        )
        for line in sorted(by_speaker.values(), key=lines.index)[:_QUOTED]
    ]
    doubt = "" if close else "Nobody says those words. This is the closest in meaning."
    return cited_answer(context, parts, mode, doubt).model_copy(update={"unsure": not close})
