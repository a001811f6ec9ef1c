"""Choosing the evidence that fits a prompt: an outline, and what surrounds each candidate."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from vtgraph.answer.candidates import CandidateSpan, is_broad, videos_meant
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.counting import count
from vtgraph.answer.lines import Entry, Line
from vtgraph.answer.reading import Span, outline_lines, span_lines, video_heading
from vtgraph.answer.toolbox import as_view
from vtgraph.text import token_count

_MARGIN = 15
_CANDIDATES_OUTLINED, _OUTLINE_SHARE = 3, 0.15
_OUTLINE_ORDER = ("overview", "scene", "event")


def counted(context: AnswerContext, candidates: Sequence[CandidateSpan]) -> list[Entry]:
    """Return the exact count that the question asks for, since a model cannot make one."""
    question = context.question
    if not (phrase := question.counted) or not any(map(str.isalnum, phrase)):
        return []
    counts = count(context.tools.graph, phrase, context.video_ids)
    said, shown = sum(each.said for each in counts), sum(each.shown for each in counts)
    is_discussed = " " in phrase and any(not each.is_weak for each in candidates)
    if not (said or shown or question.quotes_what_it_counts) and is_discussed:
        return []  # the words were a paraphrase of what is said
    total = f"said {said} times" + f" and on screen {shown} times" * bool(shown)
    context.step("count", phrase, total)
    title = f"Exact count of {phrase!r}: {total} in {len(counts)} video(s)"
    return [title, *as_view(counts).rows[:40]]


def evidence_rows(
    context: AnswerContext,
    candidates: Sequence[CandidateSpan],
    room: int,
    first: Sequence[Line] = (),
) -> list[Entry]:
    """Return what fits in `room` tokens, by video and in time order. `first` has priority."""
    graph, question = context.tools.graph, context.question
    rows = counted(context, candidates)
    picker = _Picker(room - sum(map(_cost, rows)))
    picker.take(first)

    is_overall = question.wants_summary and not question.names_a_time
    outlined = [candidate.video_id for candidate in candidates[:_CANDIDATES_OUTLINED]]
    if broad := is_broad(context, candidates):
        outlined = videos_meant(context, candidates)
        candidates = [each for each in candidates if each.video_id in outlined]
        if len(outlined) < len(context.videos):
            rows.append(f"These are {len(outlined)} of the {len(context.videos)} videos.")
    outline = [
        line if broad else line.shortened(300)
        for video_id in dict.fromkeys(outlined)
        for line in outline_lines(graph, context.videos[video_id], 2 if is_overall else 1)
    ]
    share = 0.8 if broad else 2 * _OUTLINE_SHARE if is_overall else _OUTLINE_SHARE
    by_kind = (evenly([line for line in outline if line.kind == k]) for k in _OUTLINE_ORDER)
    picker.take(chain(*by_kind), share * room)

    spans = [candidate.span.widened(_MARGIN) for candidate in candidates]
    branches = span_lines(graph, spans, question.text)
    ranked: list[tuple[float, Line]] = []
    for rank, (candidate, lines) in enumerate(zip(candidates, branches, strict=False)):
        if candidate.is_named and candidate.span.end > candidate.span.start:
            ranked += [(place / 4, line) for place, line in enumerate(evenly(lines))]
            continue
        # The better the candidate, the further from its peak lines are still included.
        peak = candidate.peak
        nearest = sorted(lines, key=lambda x: max(x.start - peak, (peak - x.end) * 1.5))
        ranked += [((place + 1) * (rank + 2) / 2, line) for place, line in enumerate(nearest)]
    picker.take(line for _, line in sorted(ranked, key=lambda pair: pair[0]))

    # Short videos fit whole, and then nothing depends on the search.
    short = [v for v in dict.fromkeys(outlined) if context.videos[v]["duration"] * 5 < picker.room]
    if len(context.videos) == 1 or context.named_videos or broad:
        wholes = [Span(video_id, 0, context.videos[video_id]["duration"]) for video_id in short]
        picker.take(evenly([*chain(*span_lines(graph, wholes, question.text))]))

    context.announce(nearest_lines(candidates, [*chain(*picker.by_video.values())]))
    for video_id, lines in picker.by_video.items():
        rows.append(video_heading(context.videos[video_id]))
        rows += sorted(lines, key=lambda x: (x.kind not in ("overview", "scene"), x.start, -x.end))
    return rows


def nearest_lines(candidates: Sequence[CandidateSpan], lines: Sequence[Line]) -> list[Line]:
    """Return the line at each candidate's peak or, with no candidates, each video's first."""
    if not candidates:
        return list({line.video_id: line for line in reversed(lines)}.values())[::-1]
    found = []
    for (video_id, start, end), peak, *_ in candidates:
        there = (x for x in lines if x.video_id == video_id and x.start <= end and x.end >= start)
        found += sorted(there, key=lambda x: (x.kind in _OUTLINE_ORDER, abs(x.middle - peak)))[:1]
    return found


class _Picker:
    """The lines that have been chosen, without repeats, and the tokens that are left."""

    def __init__(self, room: float) -> None:
        self.room = room
        self.by_video: dict[str, list[Line]] = defaultdict(list)

    def take(self, lines: Iterable[Line], at_most: float = float("inf")) -> None:
        for line in lines:
            known = self.by_video.get(line.video_id, [])
            cost = _cost(line) + (0 if known else 20 + token_count(line.video))
            if cost <= min(self.room, at_most) and not any(_repeats(line, x) for x in known):
                self.by_video[line.video_id].append(line)
                self.room, at_most = self.room - cost, at_most - cost


def _repeats(line: Line, other: Line) -> bool:
    if line.kind != other.kind or line.start >= other.end or line.end <= other.start:
        return line == other
    return line.text in other.text or (line.kind != "said" and line.node_id == other.node_id)


def _cost(row: Entry) -> int:
    return 4 + token_count(row.shown() if isinstance(row, Line) else str(row))


def evenly(lines: Sequence[Line]) -> list[Line]:
    """Return the lines in bit-reversed order, so that any prefix is spread over the whole."""
    return [lines[i] for i in sorted(range(len(lines)), key=lambda i: f"{i:020b}"[::-1])]
