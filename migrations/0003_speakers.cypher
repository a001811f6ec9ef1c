// vtgraph/store/speakers.py then gives each video the speakers that its cues name.
CREATE CONSTRAINT vtgraph_speaker IF NOT EXISTS FOR (n:Speaker) REQUIRE n.id IS UNIQUE;
