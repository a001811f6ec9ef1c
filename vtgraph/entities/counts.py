"""Keeping entities and their relations in step with mentions, reading only what has changed."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypedDict

from vtgraph.store.graph import Row, Transaction
from vtgraph.tree.entities import SYMMETRIC, UNTYPED
from vtgraph.tree.ids import VIDEO_ID_LENGTH, event_and_key

DESCRIPTION_CHARACTERS = 400
_NAMES_SHOWN, _DESCRIPTIONS_KEPT = 30, 12


class MentionId(TypedDict):
    id: str


class _Mention(NamedTuple):
    id: str
    name: str
    type: str
    description: str | None
    confidence: float | None


@dataclass
class _Totals:
    """The totals of one entity's mentions, stored as its `tally`. Videos' totals add up."""

    counts: Counter[str]
    """The numbers of mentions, events and videos."""
    names: Counter[str]
    types: Counter[str]
    best: dict[str, float]
    """The first few descriptions, each with its highest confidence."""

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> Self:
        mentions = list(map(_Mention._make, rows))
        events = {event_and_key(mention.id)[0] for mention in mentions}
        videos = {id_[:VIDEO_ID_LENGTH] for id_ in events}
        return cls(
            Counter(mentions=len(mentions), events=len(events), videos=len(videos)),
            Counter(mention.name for mention in mentions),
            Counter(mention.type for mention in mentions),
            _best((m.description or "", m.confidence or 0) for m in mentions),
        )

    @classmethod
    def stored(cls, text: str) -> Self:
        counts, names, types, best = json.loads(text)
        return cls(Counter(counts), Counter(names), Counter(types), _best(best.items()))

    def replace_part(self, old: Self, new: Self) -> bool:
        """Swap one video's totals for new ones. False if every mention must be read instead."""
        for name in ("counts", "names", "types"):
            counter: Counter[str] = getattr(self, name)
            counter.subtract(getattr(old, name))
            if -counter:  # a mention has been edited by hand
                return False
            counter += getattr(new, name)
        ranking = _best([*self.best.items(), *new.best.items()])
        if any(text in ranking and new.best.get(text, -1) < c for text, c in old.best.items()):
            return False
        self.best = ranking
        return True

    def properties(self) -> Row:
        names = sorted(self.names, key=lambda name: (-self.names[name], -len(name), name))
        types = sorted(self.types, key=lambda kind: (kind == UNTYPED, -self.types[kind], kind))
        description, *others = list(self.best) or [""]
        for more in others:
            if len(description) + len(more) < DESCRIPTION_CHARACTERS:
                description += f" {more}"
        parts = [+self.counts, self.names, self.types, self.best]
        return {
            **({"name": names[0], "type": types[0]} if names else {}),  # none: it is being deleted
            "aliases": names[1:_NAMES_SHOWN],
            "mentions": self.counts["events"],
            "videos": self.counts["videos"],
            "description": description,
            "is_long": sum(len(text) + 1 for text in self.best) > DESCRIPTION_CHARACTERS,
            "tally": json.dumps(parts, ensure_ascii=False, sort_keys=True),
        }


def add_to_totals(transaction: Transaction, ids: Sequence[str], stating: Sequence[str]) -> None:
    """Count one video's new mentions, and the statements of the mentions in `stating`."""
    _recount(transaction, _adjust_totals(transaction, ids, removing=False))
    _assign_statements(transaction, mention_ids=stating)


def drop(transaction: Transaction, rows: Sequence[MentionId]) -> None:
    """Delete mentions of one video, and take them out of entities' totals and relations."""
    if ids := [row["id"] for row in rows]:
        unsure = _adjust_totals(transaction, ids, removing=True)
        (dropped,) = transaction.run("mentions.drop", ids=ids)
        _recount(transaction, unsure)
        _rebuild_relations(transaction, dropped["relations"])


def recount_stale(transaction: Transaction, entity_ids: Sequence[str]) -> None:
    """Recount the entities whose names have changed, or whose totals have missed a change."""
    due = [
        row["id"]
        for row in transaction.run("counts.sizes", ids=entity_ids)
        if not row["tally"]
        or {row["named"], row["referring"]} != {_Totals.stored(row["tally"]).counts["mentions"]}
    ]
    if due:
        transaction.run("counts.reset", ids=due)
        _recount(transaction, due)
        _assign_statements(transaction, entity_ids=due)


def _adjust_totals(transaction: Transaction, ids: Sequence[str], *, removing: bool) -> list[str]:
    """Add or subtract one video's mentions, and return the entities that need a recount."""
    if not ids:
        return []
    changing, rows, unsure = set(ids), [], []
    for row in transaction.run("counts.in_video", video_id=ids[0][:VIDEO_ID_LENGTH], ids=ids):
        if not row["tally"]:
            continue  # it is counted when its name gets an entity
        totals, after = _Totals.stored(row["tally"]), _Totals.of(row["mentions"])
        before = _Totals.of(mention for mention in row["mentions"] if mention[0] not in changing)
        if totals.replace_part(*((after, before) if removing else (before, after))):
            rows.append({"id": row["id"], **totals.properties()})
        else:
            unsure.append(row["id"])
    if rows:
        transaction.run("counts.store", rows=rows)
    return unsure


def _recount(transaction: Transaction, entity_ids: Sequence[str]) -> None:
    if entity_ids:
        rows = [
            {"id": row["id"], **_Totals.of(row["mentions"]).properties()}
            for row in transaction.stream("counts.all_mentions", ids=entity_ids)
        ]
        transaction.run("counts.store", rows=rows)


def _assign_statements(
    transaction: Transaction, mention_ids: Sequence[str] = (), entity_ids: Sequence[str] = ()
) -> None:
    if mention_ids or entity_ids:
        given = {"mention_ids": mention_ids, "entity_ids": entity_ids, "symmetric": SYMMETRIC}
        (assigned,) = transaction.run("counts.assign_statements", **given)
        _rebuild_relations(transaction, assigned["relations"])


def _rebuild_relations(transaction: Transaction, relation_ids: Sequence[str]) -> None:
    if relation_ids:
        transaction.run("counts.unrelate", ids=relation_ids)
        transaction.run("counts.relate", ids=relation_ids)


def _best(descriptions: Iterable[tuple[str, float]]) -> dict[str, float]:
    best: dict[str, float] = {}
    for text, confidence in sorted(descriptions, key=lambda d: (-d[1], -len(d[0]), d[0])):
        if text and len(best) < _DESCRIPTIONS_KEPT:
            best.setdefault(text, float(confidence))
    return best
