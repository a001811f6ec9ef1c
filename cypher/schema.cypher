// The library's format and its vector spaces.

// name: server_version
CALL dbms.components() YIELD name, versions
WHERE name = 'Neo4j Kernel'
RETURN versions[0] AS version;

// name: state
// A database is ours if it has the marker, and free if none of our labels is in use.
OPTIONAL MATCH (library:VtgraphLibrary)
RETURN library.format AS format, library.restoring AS restoring,
       any(label IN $labels WHERE EXISTS { (:$(label)) }) AS labels_in_use;

// name: record_format
MERGE (library:VtgraphLibrary {id: 'library'})
SET library.format = $format;

// name: await_indexes
CALL db.awaitIndexes(3600);

// name: spaces
MATCH (space:VectorSpace)
RETURN space {.*} AS space;

// name: claim_space
// The first model to ask gets the space. Its state goes from 'building' to 'ready', and on a
// switch to another model, through 'dropping' first.
MERGE (space:VectorSpace {name: $space})
ON CREATE SET space += $properties, space.state = 'building'
RETURN space {.*} AS space;

// name: set_space
MATCH (space:VectorSpace {name: $space})
SET space += $properties
RETURN space {.*} AS space;

// name: vector_indexes
SHOW VECTOR INDEXES YIELD name, options
RETURN name, options.indexConfig AS settings;

// name: drop_speech
DROP INDEX vtgraph_speech IF EXISTS;

// name: drop_cards
DROP INDEX vtgraph_cards IF EXISTS;

// name: drop_images
DROP INDEX vtgraph_images IF EXISTS;

// name: drop_names
DROP INDEX vtgraph_names IF EXISTS;

// name: drop_sounds
DROP INDEX vtgraph_sounds IF EXISTS;

// name: index_speech
CREATE VECTOR INDEX vtgraph_speech IF NOT EXISTS FOR (n:Passage) ON n.embedding
WITH [n.video_id, n.start, n.end]
OPTIONS {indexConfig: $settings};

// name: index_cards
CREATE VECTOR INDEX vtgraph_cards IF NOT EXISTS FOR (n:L1|L2|L3|Note) ON n.embedding
WITH [n.video_id, n.level, n.start, n.end]
OPTIONS {indexConfig: $settings};

// name: index_images
CREATE VECTOR INDEX vtgraph_images IF NOT EXISTS FOR (n:L1|L2|L3) ON n.image_embedding
WITH [n.video_id, n.level, n.start, n.end]
OPTIONS {indexConfig: $settings};

// name: index_names
CREATE VECTOR INDEX vtgraph_names IF NOT EXISTS FOR (n:Name) ON n.embedding
OPTIONS {indexConfig: $settings};

// name: index_sounds
CREATE VECTOR INDEX vtgraph_sounds IF NOT EXISTS FOR (n:L2) ON n.sound_embedding
WITH [n.video_id, n.start, n.end]
OPTIONS {indexConfig: $settings};
