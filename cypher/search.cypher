// The channels of a search, and reading what they found. Most return one row, which is quicker.
//
// Each vector query has a _within variant that filters inside the index: a filter outside SEARCH
// would apply after the limit and lose hits. The index ranks by quantized vectors, so the
// cosine is computed again. A null $video_ids or $node_ids filters nothing. $hidden lists the Notes
// that were made for a question being scored, and is otherwise empty.

// name: speech
MATCH (node:Passage)
  SEARCH node IN (VECTOR INDEX vtgraph_speech FOR $vector LIMIT $reach) SCORE AS rough
WITH node ORDER BY rough DESC LIMIT $limit
RETURN collect([node.id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1]) AS scores;

// name: speech_within
MATCH (node:Passage)
  SEARCH node IN (
    VECTOR INDEX vtgraph_speech FOR $vector
    WHERE node.video_id IN $video_ids AND node.start < $end AND node.end > $start LIMIT $reach
  ) SCORE AS rough
FILTER $node_ids IS NULL OR node.id IN $node_ids
WITH node ORDER BY rough DESC LIMIT $limit
RETURN collect([node.id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1]) AS scores;

// name: cards
MATCH (node)
  SEARCH node IN (VECTOR INDEX vtgraph_cards FOR $vector LIMIT $reach) SCORE AS rough
WITH node ORDER BY rough DESC LIMIT $limit
FILTER NOT node.id IN $hidden
RETURN collect([node.id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1]) AS scores;

// name: cards_within
MATCH (node)
  SEARCH node IN (
    VECTOR INDEX vtgraph_cards FOR $vector
    WHERE node.video_id IN $video_ids AND node.start < $end AND node.end > $start
      AND node.level IN $levels LIMIT $reach
  ) SCORE AS rough
FILTER $node_ids IS NULL OR node.id IN $node_ids
WITH node ORDER BY rough DESC LIMIT $limit
FILTER NOT node.id IN $hidden
RETURN collect([node.id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1]) AS scores;

// name: image
MATCH (node)
  SEARCH node IN (VECTOR INDEX vtgraph_images FOR $vector LIMIT $reach) SCORE AS rough
WITH node ORDER BY rough DESC LIMIT $limit
RETURN collect([node.id, 2 * vector.similarity.cosine(node.image_embedding, $vector) - 1]) AS scores;

// name: image_within
MATCH (node)
  SEARCH node IN (
    VECTOR INDEX vtgraph_images FOR $vector
    WHERE node.video_id IN $video_ids AND node.start < $end AND node.end > $start LIMIT $reach
  ) SCORE AS rough
FILTER $node_ids IS NULL OR node.id IN $node_ids
WITH node ORDER BY rough DESC LIMIT $limit
RETURN collect([node.id, 2 * vector.similarity.cosine(node.image_embedding, $vector) - 1]) AS scores;

// name: sound
MATCH (node:L2)
  SEARCH node IN (VECTOR INDEX vtgraph_sounds FOR $vector LIMIT $reach) SCORE AS rough
WITH node ORDER BY rough DESC LIMIT $limit
RETURN collect([node.id, 2 * vector.similarity.cosine(node.sound_embedding, $vector) - 1]) AS scores;

// name: sound_within
MATCH (node:L2)
  SEARCH node IN (
    VECTOR INDEX vtgraph_sounds FOR $vector
    WHERE node.video_id IN $video_ids AND node.start < $end AND node.end > $start LIMIT $reach
  ) SCORE AS rough
FILTER $node_ids IS NULL OR node.id IN $node_ids
WITH node ORDER BY rough DESC LIMIT $limit
RETURN collect([node.id, 2 * vector.similarity.cosine(node.sound_embedding, $vector) - 1]) AS scores;

// name: exactly
// Score the listed nodes one by one, without an index, for any vector channel.
UNWIND $node_ids AS id
MATCH (node:Passage|L2|L3 {id: id})
WHERE node[$property] IS NOT NULL AND (node:Passage) = $of_speech
WITH id, 2 * vector.similarity.cosine(node[$property], $vector) - 1 AS score
ORDER BY score DESC LIMIT $limit
RETURN collect([id, score]) AS scores;

// name: keywords
// The index streams its matches best first, so filtering before the limit loses none.
CALL db.index.fulltext.queryNodes('vtgraph_keywords', $lucene) YIELD node, score
WHERE NOT node.id IN $hidden AND ($video_ids IS NULL OR (
  node.video_id IN $video_ids AND node.start < $end AND node.end > $start
  AND ($node_ids IS NULL OR node.id IN $node_ids)
))
WITH node, score LIMIT $reach
// The index knows only stems, and to it "declarative" is "declare".
LET boosted = score * CASE WHEN toLower(node.text) CONTAINS $word THEN 1.5 ELSE 1 END
WITH node, boosted ORDER BY boosted DESC LIMIT $limit
RETURN collect([node.id, boosted]) AS scores;

// name: rarity
// Each term's best score in the keyword index, which is higher the rarer the term is.
UNWIND $terms AS term
CALL db.index.fulltext.queryNodes('vtgraph_keywords', term[1], {limit: 1 + size($hidden)})
YIELD node, score
WHERE NOT node.id IN $hidden
RETURN term[0] AS term, max(score) AS score;

// name: texts
CALL db.index.fulltext.queryNodes('vtgraph_keywords', $lucene, {limit: $limit}) YIELD node
RETURN node.text AS text;

// name: motion
// For each video, in time order, the Notes on things of one kind, or of any, that enter or leave.
MATCH (note:Note) WHERE note.action IN $actions
FILTER ($mover IS NULL OR note.mover = $mover) AND (NOT $empties OR note.text ENDS WITH 'empty.')
  AND ($video_ids IS NULL OR (note.video_id IN $video_ids AND note.start < $end AND note.end > $start))
  AND ($node_ids IS NULL OR note.id IN $node_ids)
WITH note ORDER BY note.start
RETURN note.video_id AS video_id, collect([note.id, note.text]) AS notes
ORDER BY video_id LIMIT $limit;

// name: named
// The entities that have one of these names.
MATCH (name:Name)-[:ALIAS_OF]->(entity)
WHERE name.text IN $keys OR name.folded IN $keys
RETURN entity.id AS id, name.text AS key, name.folded AS folded, name.video_id IS NULL AS is_shared;

// name: named_alike
// The entities that have a name whose vector is close to the query's.
MATCH (name:Name)
  SEARCH name IN (VECTOR INDEX vtgraph_names FOR $vector LIMIT 8)
LET cosine = 2 * vector.similarity.cosine(name.embedding, $vector) - 1
FILTER cosine > $floor
MATCH (name)-[:ALIAS_OF]->(entity)
RETURN entity.id AS id, cosine;

// name: events_of
// The mentions of these entities, and of the closest neighbours of each that are rare enough to
// tell something. A mention's id holds its event's and its name.
MATCH (origin:Entity) WHERE origin.id IN $ids
CALL (origin) {
  RETURN origin AS entity
  UNION
  FILTER origin.mentions <= $most
  MATCH (origin)-[related:RELATED]-(entity)
  WHERE entity.mentions <= $limit
  RETURN entity ORDER BY related.weight DESC, entity.id LIMIT $neighbours
}
RETURN collect([origin.id, entity = origin, entity.mentions, COLLECT {
  MATCH (entity)<-[:REFERS_TO]-(mention)
  WHERE $video_ids IS NULL
     OR (mention.video_id IN $video_ids AND mention.start < $end AND mention.end > $start)
  FILTER $node_ids IS NULL OR EXISTS { (event)-[:MENTIONS]->(mention) WHERE event.id IN $node_ids }
  RETURN [mention.id, mention.start, mention.end] LIMIT $most
}]) AS entities;

// name: where_mentioned
// The events that mention an entity, with their frames and their speech.
MATCH (:Entity {id: $id})<-[:REFERS_TO]-()<-[:MENTIONS]-(event)
WHERE $video_ids IS NULL OR event.video_id IN $video_ids
CALL (event) {
  MATCH (event)-[:HAS_CHILD]->{0,1}(node) RETURN node
  UNION
  MATCH (event)<-[:DURING]-(node) RETURN node
}
FILTER node.start < $end AND node.end > $start
RETURN collect(DISTINCT node.id) AS node_ids, collect(DISTINCT node.video_id) AS video_ids;

// name: read
// The nodes in $ids, the passages that start in $windows, and the $videos that they are of.
CALL () {
  UNWIND $ids AS id
  MATCH (node:Passage|L1|L2|L3|Note {id: id}) RETURN node
  UNION
  UNWIND $windows AS window
  MATCH (node:Passage {video_id: window.video_id})
  WHERE window.start <= node.start <= window.end AND node.start < $end AND node.end > $start
    AND ($node_ids IS NULL OR node.id IN $node_ids)
  RETURN node
}
WITH collect(CASE
  WHEN node:Passage THEN node {
    .id, .start, .end, .text, .cuts, .starts, .ends, .speakers,
    cosine: 2 * vector.similarity.cosine(node.embedding, $vector) - 1
  }
  ELSE node {
    .id, .start, .end, .text, .timestamp, .summary, .visible_text, .title, .action, cosine: null,
    picture: 2 * vector.similarity.cosine(node.image_embedding, $picture) - 1,
    is_guessed: node.card_model IS NOT NULL AND node.card_prompt IS NULL AND node.written IS NULL
                AND node.summarised_by IS NULL AND node.stated_title IS NULL
  }
END) AS nodes
RETURN nodes, COLLECT {
  MATCH (video:Video) WHERE video.id IN $videos
  RETURN video {.id, .name, .duration, .title, .url, .cuts, scenes: COLLECT {
    MATCH (video)-[:HAS_CHILD]->(scene)
    RETURN [scene.start, scene.end] ORDER BY scene.start
  }}
} AS videos, head(COLLECT {
  MATCH (space:VectorSpace {name: 'text'}) RETURN space.unrelated
}) AS unrelated;

// name: places
// For each moment: the events that it overlaps, the frame nearest its peak, and the node of
// $level there.
UNWIND $moments AS moment
LET events = COLLECT {
  MATCH (:Video {id: moment.video_id})-[:HAS_CHILD]->(scene)
  WHERE scene.start <= moment.end AND scene.end >= moment.start
  MATCH (scene)-[:HAS_CHILD]->(event)
  WHERE (event.start < moment.end AND event.end > moment.start)
     OR event.start <= moment.peak < event.end
  RETURN event ORDER BY event.start
}
LET frame = head(COLLECT {
  UNWIND events AS event
  MATCH (event)-[:HAS_CHILD]->(frame)
  WHERE frame.image_embedding IS NOT NULL
  RETURN frame ORDER BY frame.start <= moment.peak < frame.end DESC, abs(frame.timestamp - moment.peak)
  LIMIT 1
})
LET event = coalesce(head([event IN events WHERE event.end > moment.peak]), last(events))
LET node = CASE $level
  WHEN 1 THEN head(COLLECT { MATCH (scene)-[:HAS_CHILD]->(event) RETURN scene })
  WHEN 2 THEN event
  WHEN 3 THEN frame
END
RETURN [event IN events | event.id] AS events, frame.frame AS frame,
       node {.id, .start, .end, .summary, .visible_text, .title, .text} AS node;

// name: channels_in_use
// Whether the library has anything for a channel to search. One that is not listed always has.
RETURN EXISTS { (:Passage) } AS speech, EXISTS { (:L2) } AS cards, EXISTS { (:L3) } AS image,
       EXISTS { (:Entity) } AS graph, EXISTS { MATCH (note:Note) WHERE note.action IS NOT NULL } AS motion,
       EXISTS { (:VectorSpace {name: 'sound', state: 'ready'}) } AS sound;
