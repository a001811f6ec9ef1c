// Backing up and restoring the whole graph. A null $labels means every node of the database.

// name: freeze
// Every write takes one of these locks first, so the copy is of one moment.
MATCH (node:Video|VectorSpace|VtgraphLibrary)
WITH node ORDER BY node:VtgraphLibrary, node:VectorSpace, node.id
SET node._lock = true
REMOVE node._lock;

// name: counts
RETURN COUNT { (:Video) } AS videos, COUNT { (:VectorSpace) } AS spaces,
       COUNT { (node) WHERE NOT node:VtgraphLibrary AND (
         $labels IS NULL OR any(label IN labels(node) WHERE label IN $labels)
       ) } AS nodes;

// name: nodes
MATCH (node)
WHERE NOT node:VtgraphLibrary AND ($labels IS NULL OR any(label IN labels(node) WHERE label IN $labels))
RETURN elementId(node) AS key, labels(node) AS labels, properties(node) AS properties;

// name: relationships
MATCH (a)-[link]->(b)
RETURN elementId(a) AS a, type(link) AS type, elementId(b) AS b, properties(link) AS properties;

// name: begin_restore
MERGE (library:VtgraphLibrary {id: 'library'})
SET library.restoring = true;

// name: clear
MATCH (node)
WHERE NOT node:VtgraphLibrary AND ($labels IS NULL OR any(label IN labels(node) WHERE label IN $labels))
CALL (node) { DETACH DELETE node } IN TRANSACTIONS OF 2000 ROWS;

// name: add_nodes
// Vectors are set by the procedure that stores them as float32.
UNWIND $rows AS row
CREATE (node:$all($labels))
SET node = row.properties
WITH node, row
CALL (node, row) {
  UNWIND keys(row.vectors) AS name
  CALL db.create.setNodeVectorProperty(node, name, row.vectors[name])
}
RETURN row.number AS number, elementId(node) AS key;

// name: add_relationships
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.a
MATCH (b) WHERE elementId(b) = row.b
CREATE (a)-[link:$($type)]->(b)
SET link = row.properties;

// name: end_restore
MATCH (library:VtgraphLibrary {id: 'library'})
REMOVE library.restoring;
