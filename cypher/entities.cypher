// Questions about entities. $id and $other_id are entity ids, which `find` gives.

// name: list
// The most mentioned first. Null parameters filter nothing.
CALL () {
  WHEN $video_id IS NULL THEN
    MATCH (entity:Entity) WHERE entity.mentions > 0
    RETURN entity, entity.mentions AS mentions
  ELSE
    MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{2}(event)-[:MENTIONS]->()-[:REFERS_TO]->(entity)
    RETURN entity, count(DISTINCT event) AS mentions
}
FILTER ($type IS NULL OR entity.type = toLower($type))
   AND ($part IS NULL OR EXISTS {
     (entity)<-[:ALIAS_OF]-(name) WHERE coalesce(name.folded, name.text) CONTAINS $part
   })
RETURN entity.id AS id
ORDER BY mentions DESC, entity.name, id
LIMIT $limit;

// name: find
// By id, or by a name in its normal form: lower case, singular, and without punctuation.
CALL () {
  MATCH (entity:Entity {id: $id}) RETURN entity
  UNION
  MATCH (name:Name)-[:ALIAS_OF]->(entity) WHERE name.text IN $keys OR name.folded IN $keys RETURN entity
}
RETURN entity.id AS id,
       EXISTS { (entity)<-[:ALIAS_OF]-(name) WHERE name.text IN $keys } AS is_as_typed,
       EXISTS { (entity)<-[:ALIAS_OF]-(name) WHERE name.video_id IS NULL } AS is_shared,
       $video_ids IS NOT NULL
         AND EXISTS { (entity)<-[:REFERS_TO]-(m) WHERE m.video_id IN $video_ids } AS in_videos,
       head(COLLECT {
         MATCH (entity)<-[:REFERS_TO]-(mention)
         MATCH (video:Video {id: mention.video_id})
         RETURN video.name LIMIT 1
       }) AS video
ORDER BY video, id;

// name: read
UNWIND $ids AS id
MATCH (entity:Entity {id: id})
RETURN entity {
  .id, .name, .type, .aliases, .mentions, .videos,
  description: coalesce(entity.summary, entity.description)
} AS entity;

// name: timeline
// Videos go by their recording dates, then by name.
MATCH (:Entity {id: $id})<-[refers:REFERS_TO]-(mention)<-[:MENTIONS]-(event)
MATCH (video:Video {id: mention.video_id})
WITH * ORDER BY video.recorded, video.name, video.id, mention.start, mention.name
RETURN video.name AS video, video.id AS video_id, event.id AS event_id, mention.start AS start,
       mention.end AS end, mention.name AS name, mention.description AS description,
       mention.confidence AS confidence, refers.how AS how;

// name: relations
// Each with the events that state it. One that holds both ways is given from this entity's side,
// and is inferred if nobody stated it that way round.
MATCH (entity:Entity {id: $id})<-[:REFERS_TO]-(mention)-[statement:RELATES]-()-[:REFERS_TO]->(other)
WHERE other <> entity
LET is_outward = startNode(statement) = mention
WITH * ORDER BY statement.strength DESC, statement.description
WITH entity, other, statement.type AS type, is_outward OR statement.type IN $symmetric AS is_source,
     sum(statement.strength) AS weight, collect(statement.description)[0] AS description,
     collect(DISTINCT mention) AS mentions, any(each IN collect(is_outward) WHERE each) AS is_stated
ORDER BY type = 'occurs_with', weight DESC, other.name, type
LIMIT $limit
LET source = CASE WHEN is_source THEN entity ELSE other END,
    target = CASE WHEN is_source THEN other ELSE entity END
RETURN source.name AS source, source.id AS source_id, type, target.name AS target,
       target.id AS target_id, description, weight,
       is_source AND NOT is_stated AND type <> 'occurs_with' AS inferred, COLLECT {
         UNWIND mentions AS mention
         MATCH (event)-[:MENTIONS]->(mention), (video:Video {id: mention.video_id})
         WITH DISTINCT event, video ORDER BY video.name, event.start
         RETURN event {event_id: event.id, video: video.name, .video_id, .start, .end}
       } AS spans;

// name: transitive
// What follows from a chain of is_a, or of part_of, to or from this entity, and is not stated.
// Its spans are the first event that states each link.
MATCH (entity:Entity {id: $id})
UNWIND ['is_a', 'part_of'] AS type
CALL (entity, type) {
  MATCH chain = ANY SHORTEST (entity)-[:RELATED {type: type}]->{1,6}(:Entity) RETURN chain
  UNION
  MATCH chain = ANY SHORTEST (:Entity)-[:RELATED {type: type}]->{1,6}(entity) RETURN chain
}
LET steps = nodes(chain)
FILTER length(chain) > 1 AND steps[0] <> steps[-1]
RETURN steps[0].name AS source, steps[0].id AS source_id, type, steps[-1].name AS target,
       steps[-1].id AS target_id, true AS inferred, [step IN steps[1..-1] | step.name] AS via,
       COLLECT {
         UNWIND relationships(chain) AS link
         WITH link, startNode(link) AS a, endNode(link) AS b
         CALL (a, link, b) {
           MATCH (a)<-[:REFERS_TO]-(mention)-[:RELATES {type: link.type}]->()-[:REFERS_TO]->(b)
           MATCH (event)-[:MENTIONS]->(mention)
           RETURN event ORDER BY event.id LIMIT 1
         }
         MATCH (video:Video {id: event.video_id})
         RETURN event {event_id: event.id, video: video.name, .video_id, .start, .end}
       } AS spans
ORDER BY type, size(via), source, target
LIMIT 50;

// name: path
// A shortest chain of relations between two entities, a link to a row.
MATCH (entity:Entity {id: $id}), (other:Entity {id: $other_id})
WHERE entity <> other
MATCH chain = ANY SHORTEST (entity)-[:RELATED]-{1,6}(other)
UNWIND relationships(chain) AS link
WITH link, startNode(link) AS a, endNode(link) AS b
RETURN a.name AS source, a.id AS source_id, link.type AS type, b.name AS target, b.id AS target_id,
       link.description AS description, link.weight AS weight, COLLECT {
         MATCH (a)<-[:REFERS_TO]-(mention)-[:RELATES {type: link.type}]-()-[:REFERS_TO]->(b)
         MATCH (event)-[:MENTIONS]->(mention), (video:Video {id: mention.video_id})
         WITH DISTINCT event, video ORDER BY video.name, event.start
         RETURN event {event_id: event.id, video: video.name, .video_id, .start, .end}
       } AS spans;

// name: counts
// In how many events of each video an entity is mentioned, and when first and last.
MATCH (:Entity {id: $id})<-[:REFERS_TO]-(mention)<-[:MENTIONS]-(event)
MATCH (video:Video {id: mention.video_id})
RETURN video.name AS video, video.id AS video_id, count(DISTINCT event) AS events,
       min(mention.start) AS first, max(mention.start) AS last
ORDER BY events DESC, video;

// name: order
// In each video, the order in which the entities in $ids first come up.
MATCH (entity:Entity)<-[:REFERS_TO]-(mention)
WHERE entity.id IN $ids
MATCH (video:Video {id: mention.video_id})
RETURN video.name AS video, entity.name AS entity, min(mention.start) AS first
ORDER BY video, first, entity;

// name: together
// The entities that share events with this one, and how many.
MATCH (entity:Entity {id: $id})<-[:REFERS_TO]-()<-[:MENTIONS]-(event)
MATCH (event)-[:MENTIONS]->()-[:REFERS_TO]->(other)
WHERE other <> entity
RETURN other.name AS entity, other.id AS id, count(DISTINCT event) AS events
ORDER BY events DESC, entity
LIMIT $limit;
