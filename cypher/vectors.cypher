// Giving nodes their vectors, and changing the model that makes them.
//
// A node whose text is new has `awaits_vector` set to its video's id. Until then, its old vector
// goes on serving. $live and $next name the properties of one space.

// name: awaited
MATCH (node:Passage|L1|L2|L3|Note {awaits_vector: $video_id})
RETURN node.id AS id, node.text AS text
ORDER BY id;

// name: guard
// Begins every write of vectors. No row means that the space has changed hands.
MATCH (space:VectorSpace {name: $space})
SET space._lock = true
REMOVE space._lock
WITH space WHERE space.stamp = $stamp AND space.state = 'ready'
RETURN true AS held;

// name: set_text
UNWIND $rows AS row
MATCH (node:Passage|L1|L2|L3|Note {id: row.id})
WHERE node.text = row.text
REMOVE node.awaits_vector, node.next_embedding
WITH node, row
CALL db.create.setNodeVectorProperty(node, 'embedding', row.vector);

// name: to_replace
MATCH (:Video {id: $video_id})-[:HAS_CHILD|SAYS|HAS_NOTE]->{1,3}(node)
WHERE node[$live] IS NOT NULL AND node[$next] IS NULL
RETURN node.id AS id, node.text AS text, node.frame AS frame, node.start AS start, node.end AS end
ORDER BY start, id;

// name: names_to_replace
MATCH (name:Name)
WHERE name.embedding IS NOT NULL AND name.next_embedding IS NULL
RETURN name.id AS id, name.text AS text
ORDER BY id;

// name: set_next
MATCH (:VectorSpace {name: $space, next_stamp: $stamp})
UNWIND $rows AS row
MATCH (node:Passage|L1|L2|L3|Note|Name {id: row.id})
WHERE $space <> 'text' OR node.text = row.text
CALL db.create.setNodeVectorProperty(node, $next, row.vector);

// name: drop_next
MATCH (node:Passage|L1|L2|L3|Note|Name)
WHERE node[$next] IS NOT NULL
CALL (node) { REMOVE node[$next] } IN TRANSACTIONS OF 2000 ROWS;

// name: drop_live
// A node that was written meanwhile has no new vector yet, and so awaits one.
MATCH (node:Passage|L1|L2|L3|Note|Name)
WHERE node[$live] IS NOT NULL
CALL (node) {
  REMOVE node[$live]
  FILTER node[$next] IS NULL AND $live = 'embedding'
  SET node.awaits_vector = node.video_id, node.todo = CASE WHEN node:Name THEN 'vector' END
} IN TRANSACTIONS OF 2000 ROWS;

// name: promote_next
MATCH (node:Passage|L1|L2|L3|Note|Name)
WHERE node[$next] IS NOT NULL
CALL (node) {
  CALL db.create.setNodeVectorProperty(node, $live, node[$next])
  REMOVE node[$next]
} IN TRANSACTIONS OF 2000 ROWS;
