"""Keeps entities and their relations in step with the mentions, at the cost of what changes."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from vtgraph.store.graph import Row, Transaction
from vtgraph.tree.entities import SYMMETRIC, UNTYPED
from vtgraph.tree.ids import VIDEO_ID_LENGTH, event_and_key

DESCRIPTION_CHARACTERS = 400
_NAMES_SHOWN, _DESCRIPTIONS_KEPT = 30, 12


class _Mention(NamedTuple):
    id: str
    name: str
    type: str
    description: str | None
    confidence: float | None


@dataclass
class _Tally:
    """Of one entity's mentions. Those of different videos add up."""

    counts: Counter[str]
    """Of mentions, events and videos."""
    names: Counter[str]
    types: Counter[str]
    best: dict[str, float]
    """The first few descriptions, each with its highest confidence."""

    @classmethod
    def of(cls, mentions: Sequence[_Mention]) -> Self:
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

    def replace_share(self, old: Self, new: Self) -> bool:
        """False if what is left cannot be told without reading every mention."""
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
            **({"name": names[0], "type": types[0]} if names else {}),  # or it is about to go
            "aliases": names[1:_NAMES_SHOWN],
            "mentions": self.counts["events"],
            "videos": self.counts["videos"],
            "description": description,
            "is_long": sum(len(text) + 1 for text in self.best) > DESCRIPTION_CHARACTERS,
            "tally": json.dumps(parts, ensure_ascii=False, sort_keys=True),
        }


def count_in(transaction: Transaction, ids: Sequence[str], stating: Sequence[str]) -> None:
    """After mentions of one video have been added, and statements to those in `stating`."""
    _recount(transaction, _shift(transaction, ids, leaving=False))
    _place_statements(transaction, mention_ids=stating)


def drop(transaction: Transaction, rows: Sequence[Row]) -> None:
    """Delete mentions of one video, with all that they gave."""
    if ids := [row["id"] for row in rows]:
        unsure = _shift(transaction, ids, leaving=True)
        (dropped,) = transaction.run("mentions.drop", ids=ids)
        _recount(transaction, unsure)
        _relate(transaction, dropped["relations"])


def bring_up_to_date(transaction: Transaction, entity_ids: Sequence[str]) -> None:
    """Derive anew those whose names have changed, or whose tally has missed a change."""
    due = [
        row["id"]
        for row in transaction.run("tallies.sizes", ids=entity_ids)
        if not row["tally"]
        or {row["named"], row["referring"]} != {_Tally.stored(row["tally"]).counts["mentions"]}
    ]
    if due:
        transaction.run("tallies.begin_again", ids=due)
        _recount(transaction, due)
        _place_statements(transaction, entity_ids=due)


def _shift(transaction: Transaction, ids: Sequence[str], *, leaving: bool) -> list[str]:
    """Returns the entities that have to be counted again."""
    if not ids:
        return []
    changing, rows, unsure = set(ids), [], []
    for row in transaction.run("tallies.in_video", video_id=ids[0][:VIDEO_ID_LENGTH], ids=ids):
        if not row["tally"]:
            continue  # it is derived when its name is settled
        mentions, tally = list(map(_Mention._make, row["mentions"])), _Tally.stored(row["tally"])
        shares = _Tally.of([m for m in mentions if m.id not in changing]), _Tally.of(mentions)
        if tally.replace_share(*(shares[::-1] if leaving else shares)):
            rows.append({"id": row["id"], **tally.properties()})
        else:
            unsure.append(row["id"])
    if rows:
        transaction.run("tallies.store", rows=rows)
    return unsure


def _recount(transaction: Transaction, entity_ids: Sequence[str]) -> None:
    if entity_ids:
        rows = [
            {"id": row["id"], **_Tally.of(list(map(_Mention._make, row["mentions"]))).properties()}
            for row in transaction.stream("tallies.everywhere", ids=entity_ids)
        ]
        transaction.run("tallies.store", rows=rows)


def _place_statements(
    transaction: Transaction, mention_ids: Sequence[str] = (), entity_ids: Sequence[str] = ()
) -> None:
    if mention_ids or entity_ids:
        given = {"mention_ids": mention_ids, "entity_ids": entity_ids, "symmetric": SYMMETRIC}
        _relate(transaction, transaction.run("tallies.place_statements", **given)[0]["relations"])


def _relate(transaction: Transaction, relation_ids: Sequence[str]) -> None:
    if relation_ids:
        transaction.run("tallies.unrelate", ids=relation_ids)
        transaction.run("tallies.relate", ids=relation_ids)


def _best(descriptions: Iterable[tuple[str, float]]) -> dict[str, float]:
    best: dict[str, float] = {}
    for text, confidence in sorted(descriptions, key=lambda d: (-d[1], -len(d[0]), d[0])):
        if text and len(best) < _DESCRIPTIONS_KEPT:
            best.setdefault(text, float(confidence))
    return best
