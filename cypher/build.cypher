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
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{1,3}(node)
WITH collect(node) AS nodes
UNWIND nodes AS node
MATCH (node)<-[link:HAS_CHILD|NEXT]-()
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
WITH node ORDER BY node.start
WITH node.level AS level, collect(node) AS nodes
UNWIND range(0, size(nodes) - 2) AS i
WITH nodes[i] AS node, nodes[i + 1] AS next
MERGE (node)-[:NEXT]->(next);

// name: mark_stale
MATCH (node:L1|L2|L3)
WHERE node.id IN $ids AND node.card_model IS NOT NULL
SET node.stale = true;

// name: unseen_frames
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{3}(frame)
WHERE frame.image_embedding IS NULL
RETURN frame {.*, embedding: null} AS node
ORDER BY frame.start;

// name: pending
// The nodes of one level whose Card is missing or stale, or not from the $model that the user named.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{1,3}(node {level: $level})
WHERE node.card_model IS NULL OR node.stale OR node.card_model <> $model
RETURN node {.*, embedding: null, image_embedding: null} AS node
ORDER BY node.start;

// name: write_cards
// A Card and its vectors land together. The parent's Card was drawn from the old one.
UNWIND $rows AS row
MATCH (parent)-[:HAS_CHILD]->(node:L1|L2|L3 {id: row.id})
SET node += row.properties
CALL (node, row) {
  UNWIND keys(row.vectors) AS property
  CALL db.create.setNodeVectorProperty(node, property, row.vectors[property])
}
WITH parent WHERE parent.card_model IS NOT NULL
SET parent.stale = true;
