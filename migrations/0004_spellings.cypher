// vtgraph/store/spellings.py then fills in `spellings` and `folded`, and makes the keyword index.
CREATE INDEX vtgraph_name_folded IF NOT EXISTS FOR (n:Name) ON (n.folded);
CREATE INDEX vtgraph_video_replaced IF NOT EXISTS FOR (n:Video) ON (n.replaced_by);
CREATE INDEX vtgraph_video_awaited IF NOT EXISTS FOR (n:Video) ON (n.to_be_replaced_by);
CREATE INDEX vtgraph_note_action IF NOT EXISTS FOR (n:Note) ON (n.action);
