import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vtgraph.answer.citations import Checker, Evidence
from vtgraph.answer.lines import Line


def checked(pieces):
    evidence, shown = Evidence(), []
    texts = ["Penguins huddle together for warmth.", "Then read items[3] aloud."]
    place = {"video": "talk.mp4", "video_id": "v", "kind": "said", "node_id": "n"}
    evidence.show(Line(**place, start=60 * i, end=60 * i + 9, text=t) for i, t in enumerate(texts))
    checker = Checker(evidence, shown.append)
    for piece in pieces:
        checker.feed(piece)
    checker.close()
    assert "".join(shown) == checker.text
    return checker.text, [line.start for line in checker.cited]


@pytest.mark.parametrize(
    ("reply", "text", "starts"),
    [
        ("Yes [e2], and [e1][e2].", "Yes [1], and [2][1].", [60, 0]),
        ("Yes [e1, e99] (e2).", "Yes [1] [2].", [0, 60]),
        ("是的【e1-e2】。", "是的[1][2]。", [0, 60]),
        ("Yes [talk.mp4 1:05].", "Yes [1].", [60]),
        ('They "huddle together for warmth" [e1].', 'They "huddle together for warmth" [1].', [0]),
        ('They "fly south in winter" [e1].', 'They "fly south in winter".', []),
        ("No [e3] [e0] [c1] [s2] [1] [^1] [2, 3].", "No.", []),
        ("No [talk.mp4 0:30] [other.mp4 0:05] (ghost.mp4 at 1:05) [0:05] [ghost.mp4].", "No.", []),
        ("No [[e9]1].", "No […1].", []),
        ("A ` alone\nhides nothing [7].", "A ` alone\nhides nothing.", []),
        ("No [e1", "No [1]", [0]),
        ("Use items[3] or `x[1]` [sic] (at 12:30) [a(b).", None, []),
    ],
)
def test_only_what_the_evidence_holds_is_shown_as_a_citation(reply, text, starts):
    assert checked([reply]) == checked(reply) == (text or reply, starts)


PARTS = [*"[]()【】 \n,a", "e1", "e7", "1", "2", "c1", "ghost.mp4 ", "0:05", "[9]", "[e9]"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PARTS), max_size=14))
def test_any_reply_reads_the_same_in_pieces_and_shows_no_unchecked_number(pieces):
    text, starts = checked(pieces)
    assert (text, starts) == checked(["".join(pieces)])
    assert set(starts) <= {0}
    assert {int(n) for n in re.findall(r"\[(\d+)\]", text)} <= set(range(1, len(starts) + 1))
