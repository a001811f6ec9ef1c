// Reading nodes. Vectors stay out unless $vectors is true.

// name: below
// A video's nodes, or a node and all below it.
MATCH (root:Video|L1|L2|L3 {id: $id})-[:HAS_CHILD]->{0,3}(node)
MATCH (parent)-[:HAS_CHILD]->(node)
RETURN node {
  .*, parent_id: parent.id, embedding: null, image_embedding: null, sound_embedding: null,
  vector: CASE WHEN $vectors THEN node.embedding END
} AS node;
