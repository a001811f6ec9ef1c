"""Answering one question in the chosen mode, and recording the steps, usage and time."""

import time
from collections.abc import Callable, Sequence
from typing import get_args

from vtgraph.answer import agent, brief, composed, lists, quotations, thorough, who, writing
from vtgraph.answer.candidates import find_candidates, is_broad, videos_meant
from vtgraph.answer.context import AnswerContext, ignore
from vtgraph.answer.evidence import counted, evidence_rows
from vtgraph.answer.lines import Line
from vtgraph.answer.list_kinds import Kind, kind_asked_for
from vtgraph.answer.question import Question
from vtgraph.answer.result import Answer, Mode, Step
from vtgraph.answer.tools import Tools
from vtgraph.errors import ModelError, UsageError
from vtgraph.keeper.chat import KeeperChat
from vtgraph.models.local import hub, language
from vtgraph.models.meter import BudgetSpent, Meter, counting
from vtgraph.models.registry import Choice
from vtgraph.models.roles import ChatModel
from vtgraph.progress import Reporter
from vtgraph.search.speakers import find_speaker
from vtgraph.store.nodes import frames_at

_FALLBACK = "Quoting, since the local model cannot run. {}"


def ask(
    tools: Tools,
    question: str,
    mode: Mode = "fast",
    options: Sequence[str] = (),
    after: Answer | None = None,
    on_text: Callable[[str], object] | None = None,
    on_step: Callable[[Step], object] | None = None,
    on_sources: Callable[[Sequence[Line]], object] | None = None,
    meter: Meter | None = None,
    report: Reporter | None = None,
    speaker: str | None = None,
) -> Answer:
    """Return the answer to a question. Pass a `meter` to have several share one budget."""
    started, settings = time.perf_counter(), tools.settings
    model = answering_model(tools, mode)
    callbacks = on_text or ignore, on_step or ignore, on_sources or ignore
    context = AnswerContext(tools, Question.parse(question, options), after, *callbacks)
    if speaker is not None:
        context.only_speakers = find_speaker(tools.graph, speaker, tools.video_ids)
    meter = meter or Meter(settings.parsed_budget)
    try:
        with meter.charging(None), counting(context.tally):
            answer = _answer(context, model, mode, report or Reporter())
    except BudgetSpent:
        raise ModelError(f"The next call could pass the budget of {settings.budget}.") from None
    keys = frames_at(tools.graph, [(each.video_id, each.middle) for each in answer.citations])
    record = {
        "citations": tuple(
            each.model_copy(update={"frame": key and tools.store.location(key)})
            for each, key in zip(answer.citations, keys, strict=True)
        ),
        "sources": tuple(context.sources),
        "trace": tuple(context.trace),
        "earlier": context.earlier,
        "usage": context.tally.usage,
        "seconds": round(time.perf_counter() - started, 3),
    }
    return answer.model_copy(update=record)


def _answer(context: AnswerContext, choice: Choice | None, mode: Mode, report: Reporter) -> Answer:
    tools, question = context.tools, context.question
    if not context.videos:
        return writing.no_answer(context, mode if choice else "quotations")
    if found := who.answer(context, mode if choice else "quotations"):
        return found
    if kind := kind_asked_for(context):
        return _listed(context, kind, choice, mode, report)
    if choice and mode != "fast":
        model = tools.models.load(choice, tools.settings)
        return (thorough.answer if mode == "thorough" else agent.answer)(context, model)
    mode = mode if choice else "quotations"
    if question.wants_first and not question.options:
        return composed.first_explained(context, mode)
    candidates = find_candidates(context)
    is_local = not choice or choice.role == "local_llm"
    is_measure = question.wants_a_measure and is_local and not question.options
    if is_measure and (found := composed.cannot_measure(context, candidates, mode)):
        return found
    if choice and not is_local:
        rows = evidence_rows(context, candidates, writing.room(context))
        return writing.write(context, tools.models.load(choice, tools.settings), rows, mode)
    is_summary = is_broad(context, candidates) and not question.wants_comparison
    meant = videos_meant(context, candidates) if is_summary and not question.options else []
    if choice and meant and (found := composed.summary(context, meant, mode)):
        return found
    counts = counted(context, candidates)
    if choice and not counts and brief.is_worth_asking(context, candidates):
        try:
            return brief.answer(context, _local_model(context, choice, report), candidates)
        except ModelError as error:
            context.step("fallback", _FALLBACK.format(error))
    return quotations.answer(context, candidates, counts)


def _listed(
    context: AnswerContext, kind: Kind, choice: Choice | None, mode: Mode, report: Reporter
) -> Answer:
    if choice and choice.role != "local_llm":
        model = context.tools.models.load(choice, context.tools.settings)
        return lists.answer(context, kind, model, mode, is_small=False)
    try:
        model = _local_model(context, choice, report) if choice else None
        return lists.answer(context, kind, model, mode, is_small=True)
    except ModelError as error:
        context.step("fallback", _FALLBACK.format(error))
    return lists.answer(context, kind, None, mode, is_small=True)


def _local_model(context: AnswerContext, choice: Choice, report: Reporter) -> ChatModel:
    """Return the keeper's model. A download is made here, where its progress can be shown."""
    tools = context.tools
    if not choice.is_local:
        own: ChatModel = tools.models.load(choice, tools.settings)
        return own
    if choice.must_download:
        size = f" ({hub.MEGABYTES[choice.name]:,} MB)" if choice.name in hub.MEGABYTES else ""
        context.step("download", f"To download, once: {choice.name}{size}.")
        language.prepare(choice.name, tools.settings.device, report)
    return KeeperChat(tools.embed.keeper, choice.name)


def answering_model(tools: Tools, mode: str) -> Choice | None:
    """Return the model that answers, if any does. Raise if the mode cannot be used."""
    if mode not in get_args(Mode):
        raise UsageError(f"The mode is one of {', '.join(get_args(Mode))}.")
    choice = None if mode == "quotations" else tools.models.choose("answer", tools.settings)
    if not choice or choice.role == "local_llm":
        if mode in ("thorough", "agent"):
            raise UsageError(f"The {mode} mode needs a larger language model. Name one with --llm.")
    elif not tools.settings.speech_in_prompts:
        raise UsageError(
            f"To answer, {choice.name} has to be shown the speech, and speech_in_prompts is off. "
            "Set VTGRAPH_SPEECH_IN_PROMPTS=1 to allow that."
        )
    return choice
