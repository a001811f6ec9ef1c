"""Answering one question in the chosen mode, and recording the steps, usage and time."""

import time
from collections.abc import Callable, Sequence
from typing import get_args

from vtgraph.answer import agent, quotations, thorough, writing
from vtgraph.answer.candidates import find_candidates
from vtgraph.answer.context import AnswerContext, ignore
from vtgraph.answer.evidence import evidence_rows
from vtgraph.answer.question import Question
from vtgraph.answer.result import Answer, Mode, Step
from vtgraph.answer.tools import Tools
from vtgraph.errors import ModelError, UsageError
from vtgraph.models.meter import BudgetSpent, Meter, counting
from vtgraph.models.roles import ChatModel
from vtgraph.store.nodes import frames_at


def ask(
    tools: Tools,
    question: str,
    mode: Mode = "fast",
    options: Sequence[str] = (),
    after: Answer | None = None,
    on_text: Callable[[str], object] | None = None,
    on_step: Callable[[Step], object] | None = None,
    meter: Meter | None = None,
) -> Answer:
    """Return the answer to a question. Pass a `meter` to have several share one budget."""
    started, settings = time.perf_counter(), tools.settings
    model = answering_model(tools, mode)
    context = AnswerContext(
        tools, Question.parse(question, options), after, on_text or ignore, on_step or ignore
    )
    meter = meter or Meter(settings.parsed_budget)
    try:
        with meter.charging(None), counting(context.tally):
            if not model or not context.videos:
                answer = quotations.answer(context)
            elif mode == "fast":
                rows = evidence_rows(context, find_candidates(context), writing.room(context))
                answer = writing.write(context, model, rows, mode)
            else:
                answer = (thorough if mode == "thorough" else agent).answer(context, model)
    except BudgetSpent:
        raise ModelError(f"The next call could pass the budget of {settings.budget}.") from None
    keys = frames_at(tools.graph, [(each.video_id, each.middle) for each in answer.citations])
    record = {
        "citations": tuple(
            each.model_copy(update={"frame": key and tools.store.location(key)})
            for each, key in zip(answer.citations, keys, strict=True)
        ),
        "trace": tuple(context.trace),
        "earlier": context.earlier,
        "usage": context.tally.usage,
        "seconds": round(time.perf_counter() - started, 3),
    }
    return answer.model_copy(update=record)


def answering_model(tools: Tools, mode: str) -> ChatModel | None:
    """Return the model that answers, if one is named. Raise if the mode cannot be used."""
    if mode not in get_args(Mode):
        raise UsageError(f"The mode is one of {', '.join(get_args(Mode))}.")
    if not (model := tools.models.chat("answer", tools.settings)) and mode != "fast":
        raise UsageError(f"The {mode} mode needs a language model. Name one with --llm.")
    if model and not tools.settings.speech_in_prompts:
        raise UsageError(
            f"To answer, {model.name} has to be shown the speech, and speech_in_prompts is off. "
            "Set VTGRAPH_SPEECH_IN_PROMPTS=1 to allow that."
        )
    return model
