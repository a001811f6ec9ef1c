"""The mentions that stand for people who speak, as against those who are spoken of."""

from collections.abc import Iterable, Iterator, Sequence

from vtgraph.entities import counts, mentions
from vtgraph.entities.phrases import is_role
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.records import NodeRow
from vtgraph.text import without_remark
from vtgraph.tree.entities import Findings, Mention
from vtgraph.tree.speakers import Speakers, Timeline, Turn, is_unnamed, talk_time


def turns_of_people(speakers: Speakers) -> list[Turn]:
    """Return the turns of those who have a name of their own, not a number or a role."""
    people = {}
    for label in talk_time(speakers.turns):
        name = without_remark(speakers.name_of(label))
        if not is_unnamed(name) and (label in speakers.names or not is_role(name)):
            people[label] = name
    return [t._replace(speaker=people[t.speaker]) for t in speakers.turns if t.speaker in people]


def mention_rows(turns: Sequence[Turn], events: Iterable[NodeRow]) -> Iterator[Row]:
    timeline = Timeline(turns)
    for event in events:
        names = timeline.overlaps(event["start"], event["end"])
        found = Findings([Mention(name, "person", "Speaks here.", 1) for name in names], [])
        for row in mentions.mention_rows(mentions.EventFindings(event["id"], "", found)):
            # The event may also speak of them, in a mention of its own.
            own = {"id": f"{row['id']} speaks", "generic": False}
            yield row | own | {"properties": row["properties"] | {"speaks": True}}


def change(old_ids: Sequence[str], rows: Sequence[Row], transaction: Transaction) -> None:
    transaction.run("mentions.lock")
    counts.drop(transaction, [{"id": id_} for id_ in old_ids])
    added = [row["id"] for row in transaction.run("mentions.add", rows=rows)]
    counts.add_to_totals(transaction, added, [])
