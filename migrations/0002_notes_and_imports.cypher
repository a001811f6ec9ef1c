CREATE CONSTRAINT vtgraph_question IF NOT EXISTS FOR (n:Question) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_original IF NOT EXISTS FOR (n:Original) REQUIRE n.id IS UNIQUE;
CREATE INDEX vtgraph_l1_original IF NOT EXISTS FOR (n:L1) ON (n.original_id);
CREATE INDEX vtgraph_l2_original IF NOT EXISTS FOR (n:L2) ON (n.original_id);
CREATE INDEX vtgraph_l3_original IF NOT EXISTS FOR (n:L3) ON (n.original_id);
CREATE INDEX vtgraph_video_original IF NOT EXISTS FOR (n:Video) ON (n.original_name);
CREATE INDEX vtgraph_file_modified IF NOT EXISTS FOR (n:SourceFile) ON (n.modified_ns);
CREATE INDEX vtgraph_video_content IF NOT EXISTS FOR (n:Video) ON (n.content_id);
CREATE INDEX vtgraph_statement_relation IF NOT EXISTS FOR ()-[r:RELATES]-() ON (r.relation);
CREATE INDEX vtgraph_relation IF NOT EXISTS FOR ()-[r:RELATED]-() ON (r.id);

// Format 1 did not record which gaps were meant, and `repair` should not take them for damage.
MATCH (event:L2) WHERE NOT EXISTS { (event)-[:HAS_CHILD]->() }
CALL (event) { SET event.leaf = true } IN TRANSACTIONS OF 5000 ROWS;

MATCH (node:L1|L2|L3) WHERE node.card_prompt IS NOT NULL
LET required = [['main_setting', 'key_entities'], ['entities'], ['visible_entities', 'spatial_layout']]
LET blank = [field IN required[node.level - 1] WHERE isEmpty(coalesce(node[field], ''))]
FILTER blank <> []
CALL (node, blank) { SET node.left_blank = blank } IN TRANSACTIONS OF 5000 ROWS;
