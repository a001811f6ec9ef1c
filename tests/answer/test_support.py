import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph.answer.citations import Evidence
from vtgraph.answer.lines import Line
from vtgraph.answer.sentences import SentenceChecker
from vtgraph.answer.support import Support

SAID = [
    "Emperor penguins huddle together for warmth during the Antarctic winter.",
    "The remote control should cost twenty five euros.",
    "We will not use a solar battery.",
    "Run `git log. -p` to list the commits.",
]


def checked(pieces, asked="Why do penguins huddle?"):
    evidence, shown = Evidence(), []
    place = {"video": "talk-7.mp4", "video_id": "v", "kind": "said", "node_id": "n"}
    evidence.show(Line(**place, start=99 * i, end=99 * i + 9, text=t) for i, t in enumerate(SAID))

    def closeness(sentence, texts):
        return [float("企鹅" in sentence and "penguins" in text) for text in texts]

    checker = SentenceChecker(evidence, Support(evidence, asked, closeness), shown.append)
    for piece in pieces:
        checker.feed(piece)
    checker.close()
    assert "".join(shown) == checker.text
    return checker.text, [line.start // 99 for line in checker.cited]


@pytest.mark.parametrize(
    ("reply", "text", "lines"),
    [
        ("They huddle to keep warm.", "They huddle to keep warm [1].", [0]),
        ("The remote costs 25 euros [e1].", "The remote costs 25 euros [1].", [1]),
        ("For warmth. [e1] Aliens taught them [e1].", "For warmth. [1]", [0]),
        ("Aliens taught them. It is for warmth.", "It is for warmth [1].", [0]),
        ("Aliens came. However, it is for warmth.", "It is for warmth [1].", [0]),
        ("Yes. They huddle in winter.", "Yes. They huddle in winter [1].", [0]),
        ("Plans:\n1. No solar battery\n2. A laser", "Plans:\n1. No solar battery [1]", [2]),
        ("Run `git log. -p` for commits", "Run `git log. -p` for commits [1]", [3]),
        ("talk-7.mp4 gives the cost at 1:40.", "talk-7.mp4 gives the cost at 1:40 [1].", [1]),
        ("企鹅挤在一起取暖。鲸鱼会飞。", "企鹅挤在一起取暖 [1]。", [0]),
    ],
)
def test_each_sentence_gets_the_lines_that_support_it(reply, text, lines):
    assert checked([reply]) == checked(reply) == (text, lines)


@pytest.mark.parametrize(
    "reply",
    [
        "Penguins huddle to hide from sharks [e1].",
        "Yes. They hide from sharks.",
        "The remote control should cost 30 euros [e2].",
        "The remote control should cost forty euros [e2].",
        "The remote control should cost twenty five euros, says Dmitri [e2].",
        "The remote control's cost is given at 9:00 [e2].",
        "Emperor penguins do not huddle for warmth [e1].",
        "They will use a solar battery [e3].",
        "Winter commits cost battery.",
        "The excerpts do not mention a solar battery.",
    ],
)
def test_a_sentence_that_does_not_follow_is_left_out(reply):
    assert checked([reply]) == ("", [])


def test_a_false_premise_is_not_repeated_around_a_true_fact():
    subject = "fiscal policy for seniors in care homes"
    reply = f"The {subject} is that penguins huddle for warmth."
    assert checked([reply], f"What is the {subject}?") == ("", [])


PARTS = [*"[]. \n", "warmth", "sharks", "euros", "[e1]", "[e2]", "[e9]", "7"]


@given(st.lists(st.sampled_from(PARTS), max_size=12))
def test_any_reply_reads_the_same_in_pieces_and_shows_only_its_own_numbers(pieces):
    text, lines = checked(pieces)
    assert (text, lines) == checked(["".join(pieces)])
    assert {int(n) for n in re.findall(r"\[(\d+)\]", text)} == set(range(1, len(lines) + 1))
