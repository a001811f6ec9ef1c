// What people and questions add. A correction or a supplement is ABOUT a node; when a new plan
// takes that node away, `node_level` and the time `at` find it another.
//
// A correction is also written into its Card, so it has no `text` of its own to be indexed.

// name: read
// The Note with $id, or else those that were added to $video_ids, or to any video.
CALL () {
  WHEN $id IS NOT NULL THEN MATCH (video)-[:HAS_NOTE]->(note:Note {id: $id}) RETURN video, note
  WHEN $video_ids IS NULL THEN MATCH (video:Video)-[:HAS_NOTE]->(note) RETURN video, note
  ELSE MATCH (video:Video)-[:HAS_NOTE]->(note) WHERE video.id IN $video_ids RETURN video, note
}
FILTER NOT note.id IN $hidden AND ($id IS NOT NULL OR note.kind IN ['correction', 'supplement', 'inspection'])
WITH note ORDER BY video.name, video.id, note.start, note.id
RETURN note {
  .id, .video_id, .start, .end, .kind, .field, .value, .category, .questions, .model,
  text: coalesce(note.text, note.says),
  node_id: head(COLLECT { MATCH (note)-[:ABOUT]->(node) RETURN node.id })
} AS note;

// name: add
// A second question that needs the same fact joins the first. If the text model has just changed,
// the Note waits for its video's next `add` for a vector.
MATCH (video:Video {id: $note.video_id})
MERGE (note:Note {id: $note.id})
LET questions = coll.distinct(coalesce(note.questions, []) + $note.questions)
SET note += $note, note.level = 0, note.awaits_vector = video.id, note.questions = questions
MERGE (video)-[:HAS_NOTE]->(note)
WITH note
CALL (note) {
  MATCH (node:L2|L3 {id: note.node_id})
  MERGE (note)-[:ABOUT]->(node)
}
REMOVE note.node_id
WITH note
MATCH (space:VectorSpace {name: 'text'})
SET space._lock = true
REMOVE space._lock
FILTER space.stamp = $stamp AND space.state = 'ready'
REMOVE note.awaits_vector, note.next_embedding
WITH note
CALL db.create.setNodeVectorProperty(note, 'embedding', $vector);

// name: set_of_kind
// Makes these the video's Notes of one kind. One whose words are unchanged keeps its vector.
MATCH (video:Video {id: $video_id})
CALL (video) {
  MATCH (video)-[:HAS_NOTE]->(old {kind: $kind})
  WHERE NOT old.id IN $ids
  DETACH DELETE old
}
UNWIND $notes AS row
MERGE (note:Note {id: row.id})
ON CREATE SET note += row, note.kind = $kind, note.video_id = $video_id, note.level = 0,
              note.questions = [], note.awaits_vector = $video_id
MERGE (video)-[:HAS_NOTE]->(note);

// name: motion_material
// The frames, if any has the view of the one before it, and the Notes that were made of them.
MATCH (video:Video {id: $video_id})
RETURN COLLECT {
         FILTER EXISTS { (video)-[:HAS_CHILD]->{3}({is_same_view: true}) }
         MATCH (video)-[:HAS_CHILD]->{3}(frame)
         RETURN [frame.start, coalesce(frame.summary, ''), frame.is_same_view IS NOT NULL] ORDER BY frame.start
       } AS views,
       COLLECT { MATCH (video)-[:HAS_NOTE]->(note {kind: 'motion'}) RETURN note.id } AS ids;

// name: correct
// One Note for each field, which replaces an earlier one.
MATCH (video:Video {id: $video_id}), (node:L1|L2|L3 {id: $id})
UNWIND $notes AS row
CALL (node, row) {
  MATCH (node)<-[:ABOUT]-(old {kind: 'correction', field: row.field})
  DETACH DELETE old
}
CREATE (video)-[:HAS_NOTE]->(note:Note)-[:ABOUT]->(node)
SET note = row, note.kind = 'correction', note.video_id = video.id, note.level = 0,
    note.start = node.start, note.end = node.end, note.node_level = node.level,
    note.at = coalesce(node.timestamp, (node.start + node.end) / 2);

// name: withdraw
MATCH (note:Note) WHERE note.id IN $ids
DETACH DELETE note;

// name: withdraw_question
// A supplement stays while another question needs it.
MATCH (video:Video {id: $video_id})
SET video.supplemented = [done IN video.supplemented WHERE NOT done STARTS WITH $key]
WITH video
MATCH (video)-[:HAS_NOTE]->(note) WHERE note.id IN $ids
SET note.questions = [question IN note.questions WHERE NOT question IN $questions]
FILTER note.questions = []
DETACH DELETE note;

// name: supplemented
MATCH (video:Video) WHERE video.supplemented IS NOT NULL
RETURN video.id AS id, video.supplemented AS marks;

// name: mark_supplemented
MATCH (video:Video) WHERE video.id IN $video_ids
SET video.supplemented = coll.sort(coll.distinct(coalesce(video.supplemented, []) + $mark));

// name: reattach
// Returns the nodes that have gained a correction.
MATCH (video:Video {id: $video_id})-[:HAS_NOTE]->(note)
WHERE note.node_level IS NOT NULL AND NOT EXISTS { (note)-[:ABOUT]->() }
CALL (video, note) {
  MATCH (video)-[:HAS_CHILD]->{1,3}(node {level: note.node_level})
  WHERE node.start <= note.at <= node.end
  RETURN node ORDER BY node.start DESC LIMIT 1
}
CREATE (note)-[:ABOUT]->(node)
FILTER note.kind = 'correction' AND node.card_model IS NOT NULL
RETURN DISTINCT node.id AS id;

// name: users_work
// What only a person could make again: corrections, speakers' names, and decisions on this video's
// own names.
MATCH (video:Video) WHERE video.id IN $video_ids
RETURN video.id AS id,
       COUNT { (video)-[:HAS_NOTE]->({kind: 'correction'}) } +
       COUNT { (video)-[:HAS_SPEAKER|HAD_SPEAKER]->({is_named: true}) } +
       COUNT { MATCH (name:Name {video_id: video.id}) WHERE EXISTS { (name)-[:DECIDED]-() } } AS count;
