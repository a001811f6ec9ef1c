"""The agent mode: the model calls the tools itself, within a limit of steps and of tokens."""

import json
from dataclasses import replace

import json_repair

from vtgraph.answer import toolbox, writing
from vtgraph.answer.candidates import find_candidates
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.evidence import evidence_rows
from vtgraph.answer.lines import View
from vtgraph.answer.result import Answer
from vtgraph.errors import AmbiguousNameError, CallError, NotFoundError, UsageError
from vtgraph.models.replies import without_thinking
from vtgraph.models.roles import ChatModel, ChatRequest, ToolCall, ToolTurn
from vtgraph.text import shorten

_METHOD = """
You get the evidence by calling tools. Search first, then read the best places with view_node or
get_subtitle. Call several tools at once where you can. You have {steps} steps; answer as soon as
you know enough."""
_CALLS_A_STEP = 6
_RESULT_TOKENS = 2500
_LAST_WORD = "No more tools can be called. Answer now, from the evidence so far."


def answer(context: AnswerContext, model: ChatModel) -> Answer:
    settings = context.tools.settings
    names = [*toolbox.READING, *["inspect"] * bool(context.tools.models.chat("vlm", settings))]
    listed = toolbox.fitting(context.tools.list_videos(), 600).rows
    request = ChatRequest(
        writing.rules(context) + _METHOD.format(steps=settings.agent_steps),
        [context.evidence.show(listed), context.asked()],
        None,
        writing.max_tokens(context),
        tools=[toolbox.schema(name) for name in names],
    )
    limit = f"the limit of {settings.agent_steps} steps"
    for _ in range(settings.agent_steps):
        # Each call resends the whole conversation, and the final call has to fit as well.
        size = request.at_most().input_tokens
        if (spare := settings.agent_tokens - context.tally.usage.tokens - 2 * size - 1000) < 200:
            limit = f"the budget of {settings.agent_tokens:,} tokens"
            break
        draft = writing.Draft(context, may_call_tools=True)
        reply = model.chat(replace(request, on_text=draft.feed))
        if not (draft.is_showing or reply.tool_calls or request.turns):
            context.step("stop", "since the model called no tool, so the search is made for it")
            rows = evidence_rows(context, find_candidates(context), writing.room(context))
            return writing.write(context, model, rows, "agent")
        if draft.is_showing or not reply.tool_calls:
            if finished := draft.finish(reply, "agent"):
                return finished
            limit = "a reply that was no answer"
            break
        if thought := without_thinking(reply.text).strip():
            context.step("think", shorten(thought, 300))
        reply = replace(reply, tool_calls=reply.tool_calls[:_CALLS_A_STEP])
        room = min(_RESULT_TOKENS, spare // len(reply.tool_calls))
        results = [_run(context, call, names, room) for call in reply.tool_calls]
        request = replace(request, turns=[*request.turns, ToolTurn(reply, results)])
    context.step("stop", f"at {limit}")
    return writing.conclude(context, model, replace(request, last_word=_LAST_WORD), "agent")


def _run(context: AnswerContext, call: ToolCall, names: list[str], room: int) -> str:
    """Return a tool's result within `room` tokens, or its error, so that the model can retry."""
    try:
        arguments = json_repair.loads(call.arguments[:5000]) or {}
    except ValueError, RecursionError:
        arguments = call.arguments
    try:
        if call.name not in names:
            raise UsageError(f"There is no tool {call.name}. The tools are {', '.join(names)}.")
        if isinstance(arguments, dict):
            arguments.pop("anchor", None)  # the evidence's labels do that job here
        view = toolbox.as_view(toolbox.call(context.tools, call.name, arguments))
    except (UsageError, NotFoundError, AmbiguousNameError, CallError) as error:
        view = View([f"Error: {error}"])
    rows = toolbox.fitting(view, room).rows
    summary = f"{len(view.lines)} lines" if view.lines else shorten(view, 200)
    context.step(call.name, shorten(json.dumps(arguments, ensure_ascii=False), 300), summary)
    return context.evidence.show(rows)
