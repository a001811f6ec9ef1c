"""Choosing the evidence that fits a prompt: an outline, and the branches around the leads."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from vtgraph.answer.candidates import CandidateSpan, videos_meant
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.counting import count
from vtgraph.answer.lines import Entry, Line, heading
from vtgraph.answer.reading import Span, outline_lines, span_lines
from vtgraph.answer.toolbox import as_view
from vtgraph.text import shorten, token_count
from vtgraph.times import clock

_MARGIN = 15
_LEADS_OUTLINED, _OUTLINE_SHARE = 3, 0.15
_OUTLINE_ORDER = ("overview", "scene", "event")


def counted(inquiry: AnswerContext, leads: Sequence[CandidateSpan]) -> list[Entry]:
    """Return the exact count that the question asks for, since a model cannot make one."""
    question = inquiry.question
    if not (phrase := question.counted) or not any(map(str.isalnum, phrase)):
        return []
    counts = count(inquiry.tools.graph, phrase, inquiry.video_ids)
    said, shown = sum(each.said for each in counts), sum(each.shown for each in counts)
    is_discussed = " " in phrase and any(not lead.is_weak for lead in leads)
    if not (said or shown or question.quotes_what_it_counts) and is_discussed:
        return []  # the words were a paraphrase of what is said
    total = f"said {said} times" + f" and on screen {shown} times" * bool(shown)
    inquiry.step("count", phrase, total)
    title = f"Exact count of {phrase!r}: {total} in {len(counts)} video(s)"
    return [title, *as_view(counts).rows[:40]]


def evidence_rows(
    inquiry: AnswerContext, leads: Sequence[CandidateSpan], room: int, first: Sequence[Line] = ()
) -> list[Entry]:
    """As much as fits in `room` tokens, by video and in time order. `first` has priority."""
    graph, question = inquiry.tools.graph, inquiry.question
    rows = counted(inquiry, leads)
    picker = _Picker(room - sum(map(_cost, rows)))
    picker.take(first)

    is_overall = question.wants_summary and not question.names_a_time
    is_broad = is_overall and not (inquiry.subject and any(not x.is_weak for x in leads))
    outlined = [lead.span.video_id for lead in leads[:_LEADS_OUTLINED]]
    if is_broad:
        outlined = videos_meant(inquiry, leads)
        leads = [lead for lead in leads if lead.span.video_id in outlined]
        if len(outlined) < len(inquiry.videos):
            rows.append(f"These are {len(outlined)} of the {len(inquiry.videos)} videos.")
    outline = [
        line if is_broad else line.model_copy(update={"text": shorten(line.text, 300)})
        for video_id in dict.fromkeys(outlined)
        for line in outline_lines(graph, inquiry.videos[video_id], 2 if is_overall else 1)
    ]
    share = 0.8 if is_broad else 2 * _OUTLINE_SHARE if is_overall else _OUTLINE_SHARE
    by_kind = (_evenly([line for line in outline if line.kind == k]) for k in _OUTLINE_ORDER)
    picker.take(chain(*by_kind), share * room)

    spans = [Span(x.span.video_id, x.span.start - _MARGIN, x.span.end + _MARGIN) for x in leads]
    branches = span_lines(graph, spans, question.text)
    ranked: list[tuple[float, Line]] = []
    for rank, (lead, lines) in enumerate(zip(leads, branches, strict=False)):
        if lead.is_named and lead.span.end > lead.span.start:
            ranked += [(place / 4, line) for place, line in enumerate(_evenly(lines))]
            continue
        # The better the lead, the further from its peak its lines are still worth their room.
        nearest = sorted(lines, key=lambda x: max(x.start - lead.peak, (lead.peak - x.end) * 1.5))
        ranked += [((place + 1) * (rank + 2) / 2, line) for place, line in enumerate(nearest)]
    picker.take(line for _, line in sorted(ranked, key=lambda pair: pair[0]))

    # Short videos fit whole, and then nothing depends on the search.
    short = [v for v in dict.fromkeys(outlined) if inquiry.videos[v]["duration"] * 5 < picker.room]
    if len(inquiry.videos) == 1 or inquiry.named_videos or is_broad:
        wholes = [Span(video_id, 0, inquiry.videos[video_id]["duration"]) for video_id in short]
        picker.take(_evenly([*chain(*span_lines(graph, wholes, question.text))]))

    for video_id, lines in picker.by_video.items():
        video = inquiry.videos[video_id]
        rows.append(f"{heading(video['name'])}, {clock(video['duration'])} long")
        rows += sorted(lines, key=lambda x: (x.kind not in ("overview", "scene"), x.start, -x.end))
    return rows


class _Picker:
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


def _evenly(lines: Sequence[Line]) -> list[Line]:
    """In an order of which any first part is spread over the whole."""
    return [lines[i] for i in sorted(range(len(lines)), key=lambda i: f"{i:020b}"[::-1])]
