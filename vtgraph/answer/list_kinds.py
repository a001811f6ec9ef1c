"""The kinds of list that a question can ask for, and the wording that marks their items."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vtgraph.answer.context import AnswerContext
from vtgraph.answer.lines import Line
from vtgraph.answer.support import claim_terms
from vtgraph.entities.phrases import is_role
from vtgraph.text import has_phrase, language_of, script

_LATER = (
    r"next (?:meeting|time|week|month|step)s?|(?:an)?other meeting|meet again|after (?:this|lunch)"
    r"|tomorrow|tonight|(?:mon|tues|wednes|thurs|fri)day|this (?:week|afternoon)|deadline|send"
    r"|e-?mail|work on|look into|follow up|get back|actions?|take (?:it |that )?away|write up"
)
_HEDGE = re.compile(r"(?i)^(?:\w+ ){0,4}(?:could|might|can)\b|\b(?:maybe|perhaps|I think)\b")
_TAKES_ON = re.compile(
    r"\bI(?: ?['’]ll| will| can| ?['’]m (?:going|gonna))\b|\b[Mm]y (?:job|task)|我"
)


class Kind(NamedTuple):
    asked_by: str
    """The pattern of a question that asks for this list."""
    task: str
    sign: str = ""
    """The pattern of the English words that speech has near such an item."""
    plain_sign: str = ""
    """The same for the words that mark one by themselves."""


_KINDS = (
    Kind(
        r"action (?:item|point)s?|to-?dos?\b|next steps|follow-ups|(?:what|which|the) tasks"
        r"|who (?:has|needs|is going|will|should|agreed|was asked)(?: to)? do what|行动项|待办",
        "List each task that somebody is given, or takes on, for after the meeting, as the owner's "
        'name, a colon and the task. Write "No owner" if nobody is named. Leave out ideas and '
        "what is done in the meeting itself.",
        r"\w+ ?['’]ll|will|going to|gonna|(?:can|could|would) you|(?:have|has|needs?|got) to"
        r"|please|action|task|job",
        r"(?:can|could) you|action (?:item|point)|you(?:['’]ll| will) (?:\w+ )?(?:work|do|send)"
        r"|i(?:['’]ll| will) (?:send|write|check|look|ask|email|prepare|find|make|do|put|talk|get)",
    ),
    Kind(
        r"\bdecisions?\b|what (?:was|were|has been|got) (?:\w+ly )?(?:decided|agreed)"
        r"|what (?:did|have) (?:\w+ ){1,2}(?:decided?|agreed?)|决定|决议",
        "List each thing that the speakers finally decide or agree on. Leave out what is only "
        "suggested, reported or discussed.",
        r"deci[ds]\w+|agree\w*|go(?:ing)? (?:with|for)|let ?['’]s|we ?['’]ll|settled|approved?"
        r"|we(?: ?['’]re| are) (?:not )?(?:going|gonna)|stick (?:with|to)|carried|so (?:we|no|just)"
        r"|we (?:will|won['’]t|don['’]t|do not|have to|need|want|keep|use|choose|chose)",
        r"we(?:['’]ve| have)? (?:decided|agreed)|(?:let['’]s|we['’]ll|we will) (?:go|use|keep)"
        r"|we(?:['’]re| are) going (?:with|for)|decision is",
    ),
    Kind(
        r"(?:open|unresolved|unanswered|outstanding) (?:question|issue|point|item)s?"
        r"|left (?:open|unresolved|undecided)|still (?:open|undecided)|未解决|遗留问题",
        "List each question that is raised and left open, or put off until later.",
        r"don['’]t know|not sure|later|next (?:time|meeting|week)|find out|open|unclear|come back"
        r"|wonder|question|yet|look into|think about",
        r"come back to|open question|(?:have|need) to (?:find out|look into)|(?:know|decided) yet",
    ),
    Kind(
        r"^\W*(?:please |can you )?(?:list|enumerate|name|give|show|find) (?:me )?"
        r"(?:every|all|each)\b|what are all\b|列出(?:所有|全部|每)",
        "List each thing in this part that the question asks for, and nothing else.",
    ),
)
ACTIONS, _DECISIONS, _, _ANYTHING = _KINDS
_NOT_A_SUBJECT = claim_terms(
    """list made taken take reached final main key agreed decided decision decisions action items
    item points owners owner todo todos next steps tasks assigned open unresolved unanswered
    outstanding questions issues left still undecided follow ups needs end today everything every"""
)


def kind_asked_for(context: AnswerContext) -> Kind | None:
    """Return the list that the question asks for. A question about one decision asks for none."""
    question = context.question
    found = (
        kind for kind in _KINDS if re.search(kind.asked_by, question.text[:500], re.IGNORECASE)
    )
    if question.options or question.names_a_time or not (kind := next(found, None)):
        return None
    names = claim_terms(" ".join(context.speakers))
    subject = subject_of(context) - names
    is_listing = re.search(_ANYTHING.asked_by, question.text[:500], re.IGNORECASE)
    if not subject or (question.is_chinese and len(question.text) < 16):
        return kind if kind.sign or is_listing else None
    return _ANYTHING if is_listing else None


def sounds_like(kind: Kind, item: str, near: Sequence[Line]) -> bool:
    """True if the item, and the speech near it, have the wording of this kind."""
    if kind in (ACTIONS, _DECISIONS) and _HEDGE.search(item):
        return False
    text = " ".join(line.text for line in near)
    is_english = script(text) == "LATIN" and language_of(text * 4) in ("en", None)
    signs = [kind.sign, *[_LATER] * (kind is ACTIONS)]
    return not is_english or all(re.search(rf"(?i)\b(?:{sign})\b", text) for sign in signs)


def may_own(owner: str, lines: Sequence[Line], near: Sequence[Line], *, is_small: bool) -> bool:
    """True if the speech names the owner, or they take the task on. A large model may infer it."""
    said = " ".join(line.text for line in near).lower()
    own = " ".join(line.text for line in lines if line.speaker == owner)
    names = [owner, *([] if is_role(owner) else owner.split()[:1])]
    is_named = "owner" not in owner and any(x and has_phrase(said, x.lower()) for x in names)
    is_present = bool(owner) and any(line.speaker == owner for line in near)
    return is_named or bool(owner and _TAKES_ON.search(own)) or (is_present and not is_small)


def subject_of(context: AnswerContext) -> set[str]:
    """Return the stems that say what is to be listed."""
    return claim_terms(" ".join(context.subject)) - _NOT_A_SUBJECT
