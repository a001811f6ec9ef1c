// Giving an older library's texts and names the other spellings by which they are found.

// name: texts
MATCH (:Video {id: $id})-[:HAS_CHILD|SAYS|HAS_NOTE]->{1,3}(node)
WHERE node.text IS NOT NULL
RETURN node.id AS id, node.text AS text;

// name: set
UNWIND $rows AS row
MATCH (node:Passage|L1|L2|L3|Note {id: row.id})
SET node.spellings = row.spellings;

// name: names
MATCH (name:Name)
RETURN name.id AS id, name.text AS text;

// name: set_names
UNWIND $rows AS row
MATCH (name:Name {id: row.id})
SET name.folded = row.folded;

// name: are_indexed
SHOW FULLTEXT INDEXES YIELD name, properties
WHERE name = 'vtgraph_keywords' AND 'spellings' IN properties
RETURN name;

// name: drop_index
DROP INDEX vtgraph_keywords IF EXISTS;

// name: make_index
// This analyzer stems English and cuts Chinese into single characters. Searching for each pair
// of characters as a phrase then does what the `cjk` analyzer would, in the same index.
CREATE FULLTEXT INDEX vtgraph_keywords IF NOT EXISTS
FOR (n:Passage|L1|L2|L3|Note) ON EACH [n.text, n.spellings]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}};
