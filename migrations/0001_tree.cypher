// Every statement of a migration must be safe to run twice: a crash repeats the whole file.
CREATE CONSTRAINT vtgraph_library IF NOT EXISTS FOR (n:VtgraphLibrary) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_space IF NOT EXISTS FOR (n:VectorSpace) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT vtgraph_video IF NOT EXISTS FOR (n:Video) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_source_file IF NOT EXISTS FOR (n:SourceFile) REQUIRE n.path IS UNIQUE;
CREATE CONSTRAINT vtgraph_transcript IF NOT EXISTS FOR (n:Transcript) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_passage IF NOT EXISTS FOR (n:Passage) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_l1 IF NOT EXISTS FOR (n:L1) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_l2 IF NOT EXISTS FOR (n:L2) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_l3 IF NOT EXISTS FOR (n:L3) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_mention IF NOT EXISTS FOR (n:Mention) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_name IF NOT EXISTS FOR (n:Name) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_entity IF NOT EXISTS FOR (n:Entity) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT vtgraph_note IF NOT EXISTS FOR (n:Note) REQUIRE n.id IS UNIQUE;
CREATE INDEX vtgraph_note_awaits IF NOT EXISTS FOR (n:Note) ON (n.awaits_vector);
CREATE INDEX vtgraph_name_text IF NOT EXISTS FOR (n:Name) ON (n.text);
CREATE INDEX vtgraph_name_initials IF NOT EXISTS FOR (n:Name) ON (n.initials);
CREATE INDEX vtgraph_name_video IF NOT EXISTS FOR (n:Name) ON (n.video_id);
CREATE INDEX vtgraph_name_todo IF NOT EXISTS FOR (n:Name) ON (n.todo);
CREATE INDEX vtgraph_passage_time IF NOT EXISTS FOR (n:Passage) ON (n.video_id, n.start);
CREATE INDEX vtgraph_video_name IF NOT EXISTS FOR (n:Video) ON (n.name);
CREATE INDEX vtgraph_passage_awaits IF NOT EXISTS FOR (n:Passage) ON (n.awaits_vector);
CREATE INDEX vtgraph_l1_awaits IF NOT EXISTS FOR (n:L1) ON (n.awaits_vector);
CREATE INDEX vtgraph_l2_awaits IF NOT EXISTS FOR (n:L2) ON (n.awaits_vector);
CREATE INDEX vtgraph_l3_awaits IF NOT EXISTS FOR (n:L3) ON (n.awaits_vector);

// This analyzer stems English and cuts Chinese into single characters. Searching for each pair
// of characters as a phrase then does what the `cjk` analyzer would, in the same index.
CREATE FULLTEXT INDEX vtgraph_keywords IF NOT EXISTS FOR (n:Passage|L1|L2|L3|Note) ON EACH [n.text]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}};
