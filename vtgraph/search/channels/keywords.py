"""The keywords channel: the query's words in the full-text index."""

from collections.abc import Sequence

from vtgraph.search.channels.base import Channel, Matches, Query, Tuning
from vtgraph.search.words import Words, keyword_terms, lucene_query, weighed_terms
from vtgraph.store.graph import Transaction


class KeywordChannel(Channel):
    name = "keywords"
    tuning = Tuning(weight=0.6, reach=1000)

    def match(self, query: Query) -> Matches:
        if not (terms := keyword_terms(query.text)):
            return Matches({})
        word = None if terms[1:] else terms[0]
        reach = max(query.limit, self.tuning.reach if word else 0)
        lucene = lucene_query(terms)
        return Matches(query.scores("search.keywords", lucene=lucene, word=word, reach=reach))

    def floor_and_unit(self, scores: Sequence[float], limit: int) -> tuple[float, float]:
        return 0.7 * min(scores) if len(scores) >= limit else 0, max(scores)


def weigh_words(transaction: Transaction, query: str) -> Words:
    """Return the query's words, each weighted by its best score in the index: its rarity."""
    rarity: dict[str, float] = {}
    # A common word can be rare among the other spellings, so those count only where they must.
    for others in (False, True):
        left = (term for term in weighed_terms(query) if term not in rarity)
        if terms := [[term, lucene_query([term], other_spellings=others)] for term in left]:
            rows = transaction.run("search.rarity", terms=terms)
            rarity |= {row["term"]: row["score"] for row in rows}
    return Words(query, rarity)
