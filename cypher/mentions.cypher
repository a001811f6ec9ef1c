// Writing mentions. Each is NAMED by a Name, which all videos share unless it has a `video_id`.
//
// A Name's `todo` is the step that it waits for: 'vector', then 'links', then 'entity'.

// name: lock
// Begins every change to mentions, names or entities, so that they are made one at a time.
MATCH (library:VtgraphLibrary {id: 'library'})
SET library._lock = true
REMOVE library._lock;

// name: reopen
// Returns the mentions that these events have had, less those that stand for their speakers.
MATCH (event:L2) WHERE event.id IN $event_ids
REMOVE event.mentions_model, event.gleanings, event.gleaned_out, event.set_aside
WITH event
MATCH (event)-[:MENTIONS]->(mention WHERE mention.speaks IS NULL)
RETURN mention.id AS id;

// name: strays
// The mentions whose event was deleted: by a new plan, with its video, or by hand.
MATCH (mention:Mention WHERE mention.id STARTS WITH $video_id + '_')
WHERE NOT EXISTS { (mention)<-[:MENTIONS]-() }
RETURN mention.id AS id;

// name: drop
// A summary may repeat what these mentions said, so it goes with them. Returns the relations
// that they stated. An entity whose Names were deleted by hand goes with its last mention.
UNWIND $ids AS id
MATCH (mention:Mention {id: id})
CALL (mention) {
  MATCH (mention)-[:NAMED]->(name)
  SET name.todo = coalesce(name.todo, 'entity')
}
CALL (mention) {
  MATCH (mention)-[:REFERS_TO]->(entity)
  REMOVE entity.summary, entity.summary_mentions
}
WITH collect(mention) AS mentions, collect([(mention)-[stated:RELATES]-() | stated.relation]) AS stated,
     collect([(mention)-[:REFERS_TO]->(entity) WHERE NOT EXISTS { (entity)<-[:ALIAS_OF]-() } | entity]) AS nameless
FOREACH (mention IN mentions | DETACH DELETE mention)
CALL (nameless) {
  UNWIND coll.distinct(coll.flatten(nameless)) AS entity
  FILTER NOT EXISTS { (entity)<-[:REFERS_TO]-() }
  DETACH DELETE entity
}
RETURN [id IN coll.distinct(coll.flatten(stated)) WHERE id IS NOT NULL] AS relations;

// name: drop_own_names
// Releases the Names of a video that is being removed. Names merged with them are derived again.
MATCH (name:Name {video_id: $video_id})
SET name.todo = 'entity'
WITH name
MATCH (name)-[decision:DECIDED]-(other)
SET other.todo = coalesce(other.todo, 'entity')
DELETE decision;

// name: drop_new_names
// Releases the Names that lost their mentions before a build had linked them.
MATCH (name:Name) WHERE name.todo IN ['vector', 'links'] AND NOT EXISTS { (name)-[:NAMED|DECIDED]-() }
SET name.todo = 'entity';

// name: add
// A video that has a Name of its own for a key, as after a split, goes on using it.
UNWIND $rows AS row
MATCH (event:L2 {id: row.event_id})
WHERE NOT EXISTS { (:Mention {id: row.id}) }
LET own_id = row.key + '@' + $video_id
LET is_own = row.generic OR EXISTS { (:Name {id: own_id})-[:DECIDED {same: false}]-() }
MERGE (name:Name {id: CASE WHEN is_own THEN own_id ELSE row.key END})
ON CREATE SET name.text = row.key, name.folded = row.folded,
              name.video_id = CASE WHEN is_own THEN $video_id END,
              name.initials = CASE WHEN NOT is_own THEN row.initials END,
              name.todo = CASE WHEN is_own THEN 'entity' ELSE 'vector' END
ON MATCH SET name.todo = coalesce(name.todo, 'entity')
CREATE (event)-[:MENTIONS]->(mention:Mention {id: row.id, video_id: $video_id})-[:NAMED]->(name)
SET mention += row.properties,
    mention.start = coalesce(row.start, event.start),
    mention.end = coalesce(row.end, event.end)
WITH mention, name
CALL (mention, name) {
  MATCH (name)-[alias:ALIAS_OF]->(entity)
  CREATE (mention)-[:REFERS_TO {how: alias.how, score: alias.score}]->(entity)
}
RETURN mention.id AS id;

// name: relate
UNWIND $rows AS row
MATCH (source:Mention {id: row.source}), (target:Mention {id: row.target})
MERGE (source)-[relates:RELATES {type: row.type}]->(target)
ON CREATE SET relates.description = row.description, relates.strength = row.strength;

// name: record
UNWIND $events AS row
MATCH (event:L2 {id: row.id})
SET event.mentions_model = row.model;

// name: find_again
// The mentions that were taken from these scenes' words are due again, since their concepts change.
MATCH (scene:L1 WHERE scene.id IN $ids)-[:HAS_CHILD]->(event {mentions_model: 'local'})
REMOVE event.mentions_model;

// name: of_event
MATCH (event:L2 {id: $id})
RETURN COLLECT { MATCH (event)-[:MENTIONS]->(mention) RETURN mention.name ORDER BY mention.id } AS names,
       COLLECT {
         MATCH (event)-[:MENTIONS]->(source)-[relates:RELATES]->(target)
         RETURN [source.name, relates.type, target.name] AS statement ORDER BY statement
       } AS statements;

// name: count_gleaning
MATCH (event:L2 {id: $id})
SET event.gleanings = coalesce(event.gleanings, 0) + 1,
    event.gleaned_out = $before = COUNT { (event)-[:MENTIONS]->()-[:RELATES]->{0,1}() };

// name: material
// What the local extractor reads, besides the speech.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->(scene)-[:HAS_CHILD]->(event)
WITH scene, event ORDER BY event.start
RETURN scene.concepts AS concepts, event {
         .id, .start, .end, .card_model, .card_prompt, .mentions_model, .entities, .written
       } AS event,
       COLLECT {
         MATCH (event)-[:HAS_CHILD]->(frame)
         RETURN frame {.start, .end, .summary, .visible_entities, .visible_text} ORDER BY frame.start
       } AS frames;
