// Writing a video's tree and its Cards. All of it runs under the video's lease.

// name: set_video
MATCH (video:Video {id: $video_id})
SET video += $properties;

// name: outline
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{0,2}(parent)-[:HAS_CHILD]->(node)
RETURN node.id AS id, parent.id AS parent_id, node.level AS level, node.start AS start,
       node.end AS end, node.timestamp AS timestamp
ORDER BY start, level;

// name: clear_tree
// Drops the nodes that a new plan lacks, and every link, which the plan makes again.
MATCH (node:L1|L2|L3) WHERE node.id STARTS WITH $video_id + '_'
WITH collect(node) AS nodes
UNWIND nodes AS node
OPTIONAL MATCH (node)<-[link:HAS_CHILD|NEXT]-()
DELETE link
WITH DISTINCT node WHERE NOT node.id IN $keep
DETACH DELETE node;

// name: add_scenes
MATCH (video:Video {id: $video_id})
UNWIND $rows AS row
MERGE (scene:L1 {id: row.id})
SET scene += row.properties
MERGE (video)-[:HAS_CHILD]->(scene);

// name: add_events
UNWIND $rows AS row
MATCH (scene:L1 {id: row.parent_id})
MERGE (event:L2 {id: row.id})
SET event += row.properties
MERGE (scene)-[:HAS_CHILD]->(event);

// name: add_frames
UNWIND $rows AS row
MATCH (event:L2 {id: row.parent_id})
MERGE (frame:L3 {id: row.id})
SET frame += row.properties
MERGE (event)-[:HAS_CHILD]->(frame);

// name: link_in_order
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{1,3}(node)
WITH node ORDER BY node.start, node.id
WITH node.level AS level, collect(node) AS nodes
UNWIND range(0, size(nodes) - 2) AS i
WITH nodes[i] AS node, nodes[i + 1] AS next
MERGE (node)-[:NEXT]->(next);

// name: mark_stale
MATCH (node:Video|L1|L2|L3)
WHERE node.id IN $ids AND node.card_model IS NOT NULL
SET node.stale = true;

// name: is_unverified
MATCH (node:L1|L2 {id: $id, unverified: true})
RETURN node.id AS id, node.unverified AS unverified;

// name: mark_verified
MATCH (node:L1|L2) WHERE node.id IN $ids
REMOVE node.unverified;

// name: frames
// Those that have been through OCR and the image model, with their image vectors.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{3}(frame)
WHERE frame.image_embedding IS NOT NULL AND frame.frame IS NOT NULL
RETURN frame {.*, embedding: null} AS node
ORDER BY frame.timestamp, frame.id;

// name: write_seen
// Until a frame has a Card, what was seen in it stands in for one.
UNWIND $rows AS row
MATCH (frame:L3 {id: row.id})
REMOVE frame.next_image_embedding
WITH frame, row
CALL (frame, row) {
  FILTER row.card IS NOT NULL
  SET frame += row.card, frame.ocr_text = row.card.visible_text,
      frame.awaits_vector = CASE WHEN row.card.text <> '' THEN $video_id END
}
CALL db.create.setNodeVectorProperty(frame, 'image_embedding', row.vector);

// name: with_writing
// The frames with writing that the model for $script has not read, and no vision model either.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{3}(frame)
WHERE (frame.has_unread_text OR frame.ocr_text <> []) AND frame.card_prompt IS NULL
  AND coalesce(frame.ocr_script, '') <> $script
RETURN frame {.id, .start, .end, .frame, .has_unread_text, .ocr_script} AS node
ORDER BY frame.start;

// name: set_writing
UNWIND $rows AS row
MATCH (frame:L3 {id: row[0]})
SET frame.ocr_text = row[1], frame.ocr_script = $script;

// name: provenance
// Each node's place and what made its Card, in time order, and last of all the Video.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{0,3}(node)
WITH node ORDER BY node.start, node.level
RETURN node {
  .id, .level, .start, .end, .timestamp, .frame, .card_model, .card_prompt, .card_language,
  .card_inputs, .stale, .mentions_model, .gleanings, .gleaned_out, .unverified, .summarised_by,
  .stated_title,
  concepts: left(node.concepts, 1),
  summary: left(node.summary, 1), written: left(node.written, 1),
  parent_id: head([(parent)-[:HAS_CHILD]->(node) | parent.id]),
  has_image_vector: node:L3 AND node.image_embedding IS NOT NULL,
  has_sound_vector: node.silent IS NOT NULL OR node.sound_embedding IS NOT NULL,
  has_frames: EXISTS { (node)-[:HAS_CHILD]->{0,3}(:L3) },
  has_speech: EXISTS { (node)-[:HAS_CHILD]->{0,2}(event:L2) WHERE event.speech <> '' }
} AS node;

// name: family
// A node, or the Video, and its children.
MATCH (node:Video|L1|L2 {id: $id})
RETURN node {
  .*, embedding: null, image_embedding: null, sound_embedding: null,
  has_frames: EXISTS { (node)-[:HAS_CHILD]->{0,3}(:L3) },
  has_speech: EXISTS { (node)-[:HAS_CHILD]->{0,2}(event:L2) WHERE event.speech <> '' }
} AS node,
       COLLECT {
         MATCH (node)-[:HAS_CHILD]->(child)
         RETURN child {.*, embedding: null} ORDER BY child.start
       } AS children;

// name: write_cards
// Stale travels upward: from a node that was marked, and to a Card that was drawn from this one.
// A Card that only had this one's place as context stays as it is. Mentions that were found
// in a frame's old Card are found again.
UNWIND $rows AS row
MATCH (parent)-[:HAS_CHILD]->(node:L1|L2|L3 {id: row.id})
CALL (parent, node) {
  FILTER parent.card_model IS NOT NULL AND (node.stale OR node.id IN parent.card_inputs)
  SET parent.stale = true
}
SET node += row.properties, node.awaits_vector = $video_id
REMOVE node.stale, node.mentions_model
FILTER parent.mentions_model = 'local'
REMOVE parent.mentions_model;

// name: pool_images
// An event's image vector is the mean of its frames', each counted for as long as it lasts.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{2}(event)
LET frames = COLLECT {
  MATCH (event)-[:HAS_CHILD]->(frame)
  RETURN {vector: frame.image_embedding, seconds: frame.end - frame.start + 0.001} ORDER BY frame.start
}
FILTER frames <> [] AND all(frame IN frames WHERE frame.vector IS NOT NULL)
CALL db.create.setNodeVectorProperty(event, 'image_embedding', [
  i IN range(0, size(frames[0].vector) - 1) |
  reduce(sum = 0.0, frame IN frames | sum + frame.vector[i] * frame.seconds) / (event.end - event.start)
]);

// name: write_sounds
UNWIND $rows AS row
MATCH (event:L2 {id: row.id})
REMOVE event.next_sound_embedding
SET event.silent = CASE WHEN row.vector IS NULL THEN true END
FILTER row.vector IS NOT NULL
CALL db.create.setNodeVectorProperty(event, 'sound_embedding', row.vector);
