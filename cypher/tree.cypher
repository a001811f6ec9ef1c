// Reading nodes. Vectors stay out unless $vectors is true. Supplements come as `additions`.

// name: subtree
// A video's nodes, or a node and all below it.
MATCH (root:Video|L1|L2|L3 {id: $id})-[:HAS_CHILD]->{0,3}(node)
MATCH (parent)-[:HAS_CHILD]->(node)
RETURN node {
  .*, parent_id: parent.id, embedding: null, image_embedding: null, sound_embedding: null,
  vector: CASE WHEN $vectors THEN node.embedding END,
  additions: COLLECT {
    MATCH (node)<-[:ABOUT]-(note {kind: 'supplement'})
    WHERE NOT note.id IN $hidden
    RETURN [note.field, note.value] ORDER BY note.start, note.id
  }
} AS node;

// name: by_original_id
MATCH (node:L1|L2|L3 {original_id: $id})
WHERE $video_ids IS NULL OR node.video_id IN $video_ids
RETURN node.id AS id
LIMIT 2;

// name: frames_at
// For each pair of a video and a time, the key of the frame then, or else of the event's nearest.
UNWIND $moments AS moment
RETURN head(COLLECT {
  MATCH (:Video {id: moment[0]})-[:HAS_CHILD]->(scene WHERE scene.start <= moment[1] <= scene.end)
  MATCH (scene)-[:HAS_CHILD]->(event WHERE event.start <= moment[1] <= event.end)-[:HAS_CHILD]->(frame)
  RETURN frame.frame
  ORDER BY frame.start <= moment[1] < frame.end DESC, abs(frame.timestamp - moment[1]) LIMIT 1
}) AS key;
