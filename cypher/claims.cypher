// The layers of a Card: what was written, the claims that nothing below supports, and corrections.

// name: layers
UNWIND $ids AS id
MATCH (node:L1|L2|L3 {id: id})
RETURN node {
  .*, embedding: null, image_embedding: null, sound_embedding: null, speech: null,
  corrections: COLLECT {
    MATCH (node)<-[:ABOUT]-(note {kind: 'correction'})
    RETURN [note.field, note.value] ORDER BY note.at, note.id
  }
} AS node;

// name: sources
// The scenes and events at or below $id, events first, with what their frames say. A Card can be
// checked once all below it is written.
MATCH (:Video|L1|L2 {id: $id})-[:HAS_CHILD]->{0,2}(node:L1|L2)
WITH node ORDER BY node.level DESC, node.start
RETURN node {
         .*, embedding: null, image_embedding: null, sound_embedding: null,
         corrections: COLLECT {
           MATCH (node)<-[:ABOUT]-(note {kind: 'correction'})
           RETURN [note.field, note.value] ORDER BY note.at, note.id
         }
       } AS node,
       COLLECT { MATCH (node)<-[:DURING]-(said) UNWIND said.speakers AS name RETURN DISTINCT name } AS speakers,
       COLLECT { MATCH (node)-[:HAS_CHILD]->(event:L2) RETURN event.id } AS events,
       COLLECT {
         MATCH (node)-[:HAS_CHILD]->(frame:L3)
         RETURN {
           is_written: frame.card_model IS NOT NULL AND trim(frame.summary) <> '',
           screen: coalesce(frame.visible_text, []),
           lines: [frame.frame_summary, frame.spatial_layout, frame.speech] +
                  coalesce(frame.visible_entities, []) + coalesce(frame.ongoing_actions, []),
           extras: frame.card_extras
         }
       } AS frames;

// name: revise
// With $cascade, the Card above is to be written again.
UNWIND $rows AS row
MATCH (parent)-[:HAS_CHILD]->(node:L1|L2|L3 {id: row.id})
CALL (parent, node, row) {
  FILTER coalesce(node.text, '') <> row.properties.text
  SET node.awaits_vector = CASE WHEN row.properties.text <> '' THEN $video_id END
  FILTER $cascade AND parent.card_model IS NOT NULL
  SET parent.stale = true
}
SET node += row.properties
FILTER $cascade AND node:L3 AND parent.mentions_model = 'local'
REMOVE parent.mentions_model;

// name: mentions
UNWIND $ids AS id
MATCH (event:L2 {id: id})
WHERE event.mentions_model IS NOT NULL
RETURN id, event.mentions_model AS model, event.set_aside AS set_aside,
       COLLECT {
         MATCH (event)-[:MENTIONS]->(mention)-[:NAMED]->(name)
         RETURN [
           mention.name, mention.type, mention.description, mention.confidence,
           name.video_id IS NOT NULL AND NOT EXISTS { (name)-[:DECIDED {same: false}]-() },
           [mention.start, mention.end]
         ] ORDER BY mention.id
       } AS mentions,
       COLLECT {
         MATCH (event)-[:MENTIONS]->(source)-[relates:RELATES]->(target)
         RETURN [source.name, relates.type, target.name, relates.description, relates.strength]
         ORDER BY source.id, relates.type, target.id
       } AS statements;

// name: set_aside
// Mentions wait on their event in case their claim is restored. Returns those that are to go.
UNWIND $rows AS row
MATCH (event:L2 {id: row.id})
SET event.set_aside = row.set_aside
WITH event, row
MATCH (event)-[:MENTIONS]->(mention WHERE mention.name IN row.names)
RETURN mention.id AS id;
