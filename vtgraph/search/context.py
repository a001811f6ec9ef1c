"""Scoring each candidate by its surroundings too, since an answer seldom lies in one node."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from vtgraph.folding import fold
from vtgraph.search.candidates import Candidate
from vtgraph.search.channels import channel_names
from vtgraph.search.words import Words
from vtgraph.text import has_phrase, word_count
from vtgraph.tree.speech import passage_sentences

STEMS_NEARBY, PAIRS_NEARBY = (1.6, 120), (1.8, 30)
"""The score for having all the query's stems, or its pairs, nearby; and the seconds of "nearby"."""
RARE_STEMS_NEARBY, _FEW = (1.0, 30), 5
"""The same for stems that are rare in this video, if it has more than a few passages to tell by."""
VERY_WORD = 1.5
"""The score for having a query's only word as it was typed, and not only its stem or meaning."""
HEARD_AT_A_FRAME = 0.3
"""How much the speech nearby counts for a frame, relative to the frame's own words."""
SUPPORT = 0.3
"""A candidate gets this share of what another channel gives to a node that overlaps it."""
BROAD_NODE = 0.7
"""The factor for a scene or an event, which repeats the words of its more precise parts."""
LONE_WORD, ENOUGH_WORDS = 0.3, 5
"""The factor for a passage of next to no words, which matches perfectly and says nothing; and the
words from which a passage counts in full."""
TRIMMED_TO = 0.4
"""A part with this share of its scene's or event's score replaces that node."""
OWN_WORDS = 0.5
"""Unless the node has this much more of the query's words than any part, as a corrected one may."""
CAPTION, _UNSEEN, _SEEN = 0.6, 0.05, 0.12
"""The factor for a small model's caption that the picture bears out, and the picture's cosines
between which it rises to that from a fifth of it."""
OTHER_SPEAKER, _SPEAKER_NEARBY, _ENOUGH_SHARE = 0.25, 30, 1 / 3
"""The factor where the speaker whom a query names is silent, the seconds that count as near, and
the share of the speech there that earns the whole score."""


def in_context(candidates: Sequence[Candidate], words: Words) -> list[Candidate]:
    """Return one video's candidates, with what their neighbours add to their evidence."""
    channels = channel_names()
    starts, ends = np.array([[c.start, c.end] for c in candidates]).T
    middles = (starts + ends) / 2
    kinds = np.array([c.kind for c in candidates])
    is_broad = np.isin(kinds, ("L1", "L2"))
    own = np.array([[c.evidence.get(name, 0) for name in channels] for c in candidates], float)

    overlaps = (starts[:, None] < ends) & (starts < ends[:, None])
    supports = overlaps & (kinds[:, None] != kinds) & (kinds != "L1")
    best_near = np.stack([np.where(supports, column, 0).max(axis=1) for column in own.T], axis=1)
    evidence = np.where(own > 0, own, own + SUPPORT * best_near)

    distances = np.abs(middles[:, None] - middles)
    # A frame's Card repeats the last one's, and a broad Card its parts', so only speech adds up.
    heard = np.where(kinds == "P", 1, np.where(is_broad, 0, HEARD_AT_A_FRAME))
    counted = np.maximum(np.outer(heard, kinds == "P"), np.eye(len(candidates)))
    evidence[:, channels.index("keywords")] *= words.known
    of_stems, of_pairs = words.counts([c.text for c in candidates])
    said = of_stems[kinds == "P"] > 0
    rare_here = (1 - np.log1p(said.sum(axis=0)) / np.log(2 + len(said))) * (len(said) > _FEW)
    for counts, shares, (weight, seconds) in (
        (of_stems, words.stem_shares, STEMS_NEARBY),
        (of_stems, words.stem_shares * rare_here, RARE_STEMS_NEARBY),
        (of_pairs, words.pair_shares, PAIRS_NEARBY),
    ):
        nearby = (np.exp(-distances / seconds) * counted) @ counts
        evidence[:, channels.index("keywords")] += weight * (nearby / (nearby + 1)) @ shares

    if words.only_word:
        has_it = [has_phrase(fold(each.text), words.only_word) for each in candidates]
        evidence[:, channels.index("keywords")] += VERY_WORD * np.array(has_it)

    is_textual = np.isin(channels, ("cards", "keywords", "graph"))
    evidence[:, is_textual] *= np.array([[_trust(each, words)] for each in candidates])
    evidence[is_broad] *= BROAD_NODE
    shares = (of_stems > 0) @ words.stem_shares
    lengths = np.array([min(word_count(c.text[:200]), ENOUGH_WORDS) for c in candidates])
    evidence *= np.where(kinds == "P", LONE_WORD + (1 - LONE_WORD) * lengths / ENOUGH_WORDS, 1)[
        :, None
    ]
    scores = evidence.sum(axis=1)
    is_kept = scores > 0
    for kind, is_finer in (("L1", kinds != "L1"), ("L2", ~is_broad)):
        for broad in np.flatnonzero(kinds == kind).tolist():
            inside = is_finer & (starts[broad] <= middles) & (middles < ends[broad])
            part = int(np.where(inside, scores, -np.inf).argmax())
            is_its_own = not candidates[broad].row.get("is_guessed") and (
                shares[broad] - shares[inside].max(initial=0) > OWN_WORDS
            )
            if inside.any() and scores[part] >= TRIMMED_TO * scores[broad] and not is_its_own:
                is_kept[broad] = False
                if scores[broad] > scores[part]:
                    evidence[part], scores[part] = evidence[broad], scores[broad]
    return [
        replace(candidate, evidence=dict(zip(channels, parts.tolist(), strict=True)))
        for candidate, parts, kept in zip(candidates, evidence, is_kept, strict=True)
        if kept or candidate.kind == "P"  # a moment may grow across it
    ]


def _trust(candidate: Candidate, words: Words) -> float:
    """Return the factor for a match of a Card's text: less, the more of it rests on a caption."""
    if not candidate.row.get("is_guessed") or candidate.picture is None:
        return 1
    seen = min(max((candidate.picture - _UNSEEN) / (_SEEN - _UNSEEN), 0.2), 1)
    written, anywhere = words.shares([candidate.screen, candidate.text]).tolist()
    return float(CAPTION * seen + (1 - CAPTION * seen) * (written / anywhere if anywhere else 0))


def by_speakers(candidates: Sequence[Candidate], speakers: Collection[str]) -> list[Candidate]:
    """Return one video's candidates, with less evidence where these speakers say little."""
    said = {s for c in candidates if c.kind == "P" for s in passage_sentences(c.row)}
    distances = np.abs(np.array([[c.middle] for c in candidates]) - [s.middle for s in said])
    spoken = np.exp(-distances / _SPEAKER_NEARBY) * [len(each.text) for each in said]
    shares = spoken @ [each.speaker in speakers for each in said] / (spoken.sum(axis=1) + 1e-9)
    factors = OTHER_SPEAKER + (1 - OTHER_SPEAKER) * np.minimum(shares / _ENOUGH_SHARE, 1)
    return [
        replace(each, evidence={name: part * factor for name, part in each.evidence.items()})
        for each, factor in zip(candidates, factors.tolist(), strict=True)
    ]
