// The channels of a search, and turning their fused ranking into hits.
//
// Each vector query has a twin that filters inside the index: a filter outside SEARCH would
// apply after the limit and lose hits. The index ranks by quantized vectors, so the cosine is
// worked out again.

// name: speech
MATCH (node:Passage)
  SEARCH node IN (VECTOR INDEX vtgraph_speech FOR $vector LIMIT $limit)
RETURN node.id AS id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1 AS score;

// name: speech_in_videos
MATCH (node:Passage)
  SEARCH node IN (
    VECTOR INDEX vtgraph_speech FOR $vector WHERE node.video_id IN $video_ids LIMIT $limit
  )
RETURN node.id AS id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1 AS score;

// name: cards
MATCH (node)
  SEARCH node IN (VECTOR INDEX vtgraph_cards FOR $vector LIMIT $limit)
RETURN node.id AS id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1 AS score;

// name: cards_in_videos
MATCH (node)
  SEARCH node IN (
    VECTOR INDEX vtgraph_cards FOR $vector WHERE node.video_id IN $video_ids LIMIT $limit
  )
RETURN node.id AS id, 2 * vector.similarity.cosine(node.embedding, $vector) - 1 AS score;

// name: image
MATCH (node)
  SEARCH node IN (VECTOR INDEX vtgraph_images FOR $vector LIMIT $limit)
RETURN node.id AS id, 2 * vector.similarity.cosine(node.image_embedding, $vector) - 1 AS score;

// name: image_in_videos
MATCH (node)
  SEARCH node IN (
    VECTOR INDEX vtgraph_images FOR $vector WHERE node.video_id IN $video_ids LIMIT $limit
  )
RETURN node.id AS id, 2 * vector.similarity.cosine(node.image_embedding, $vector) - 1 AS score;

// name: keywords
// The index streams its matches best first, so filtering before the limit loses none.
CALL db.index.fulltext.queryNodes('vtgraph_keywords', $lucene) YIELD node, score
WHERE $video_ids IS NULL OR node.video_id IN $video_ids
RETURN node.id AS id, score
LIMIT $limit;

// name: hits
// $ids is the ranking, best first. Going down it, a node is dropped once one of its descendants
// has been accepted. A dropped descendant has an accepted one of its own, so it is enough to ask
// whether any descendant ranks higher. A passage descends from the events it is said during.
UNWIND range(0, size($ids) - 1) AS rank
MATCH (node:Passage|L1|L2|L3 {id: $ids[rank]})
WITH node, rank ORDER BY rank
WITH collect(node) AS nodes,
     collect(COLLECT {
       MATCH (node)<-[:HAS_CHILD]-{1,2}(above:L1|L2) RETURN above
       UNION
       MATCH (node)-[:DURING]->()<-[:HAS_CHILD]-{0,1}(above) RETURN above
     }) AS ancestors
UNWIND range(0, size(nodes) - 1) AS rank
WITH nodes[rank] AS node, rank
WHERE none(higher IN ancestors[..rank] WHERE node IN higher)
WITH node, rank ORDER BY rank LIMIT $k
MATCH (video:Video {id: node.video_id})
LET events = COLLECT { MATCH (node)-[:DURING]->(event) RETURN event ORDER BY event.start },
    middle = (node.start + node.end) / 2
CALL (node, events, middle) {
  UNWIND [node] + events AS above
  MATCH (above)-[:HAS_CHILD]->{0,2}(frame:L3)
  WHERE frame.image_embedding IS NOT NULL
  WITH frame ORDER BY frame.start <= middle < frame.end DESC, abs(frame.timestamp - middle)
  RETURN head(collect(frame.frame)) AS frame
}
RETURN node.id AS id, [node.id] + [event IN events | event.id] AS node_ids,
       video.name AS video, video.id AS video_id, node.start AS start, node.end AS end,
       coalesce(node.summary, node.text) AS summary, node.visible_text AS visible_text, frame
ORDER BY rank;
