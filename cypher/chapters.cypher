// Titles of key phrases, for the scenes whose Cards have none.

// name: untitled
CALL () {
  WHEN $ids IS NULL THEN MATCH (video:Video) RETURN video
  ELSE UNWIND coll.distinct($ids) AS id MATCH (video:Video {id: id}) RETURN video
}
MATCH (video)-[:HAS_CHILD]->(scene)
WHERE scene.card_model IS NOT NULL AND coalesce(scene.title, '') = ''
RETURN video.id AS video_id, scene.id AS id
ORDER BY video_id, id;

// name: material
// What each scene says and shows. A model-free summary only repeats its speech and captions.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->(scene)
LET events = COLLECT { MATCH (scene)-[:HAS_CHILD]->(event) RETURN event ORDER BY event.start }
RETURN scene.id AS id,
       [event IN events | coalesce(event.speech, '')] AS speech,
       COLLECT { UNWIND events AS event UNWIND event.visible_text AS line RETURN line } AS screen,
       COLLECT {
         MATCH (scene)-[:HAS_CHILD]->{0,2}(node)
         WHERE node.summary <> '' AND (node:L3 OR node.card_prompt IS NOT NULL)
         RETURN node.summary ORDER BY node.level, node.start, node.id
       } AS described
ORDER BY scene.start, id;

// name: set_key_phrases
// They are the title wherever no model, file or person has given one. The Card's text and its
// vector stay as they are.
UNWIND $rows AS row
MATCH (scene:L1 {id: row.id})
WHERE scene.card_model IS NOT NULL AND coalesce(scene.title, '') IN ['', scene.key_phrases]
SET scene.title = row.title, scene.key_phrases = row.title;
