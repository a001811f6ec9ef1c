// Linking names that may mean one thing, and deriving entities from the links and the mentions.
//
// LIKE is what the names' forms and vectors suggest, with a language model's verdict in `same`.
// DECIDED is a user's decision. Both point from the lower id to the higher.

// name: waiting
MATCH (name:Name {todo: $step})
RETURN name.id AS id, name.text AS text
LIMIT $limit;

// name: any_waiting
MATCH (name:Name) WHERE name.todo IS NOT NULL
RETURN name.id AS id
LIMIT 1;

// name: set_vectors
UNWIND $rows AS row
MATCH (name:Name {id: row.id})
SET name.todo = 'links'
REMOVE name.next_embedding
WITH name, row
CALL db.create.setNodeVectorProperty(name, 'embedding', row.vector);

// name: candidates
// For each name, the nearest names by vector and those that match by initials, never all pairs.
UNWIND $ids AS id
MATCH (name:Name {id: id})
WHERE name.embedding IS NOT NULL
CALL (name) {
  MATCH (other:Name)
    SEARCH other IN (VECTOR INDEX vtgraph_names FOR name.embedding LIMIT $nearest)
  RETURN other, false AS by_initials
  UNION
  MATCH (other:Name {initials: name.id}) RETURN other, true AS by_initials
  UNION
  MATCH (other:Name {id: name.initials}) RETURN other, true AS by_initials
}
LET cosine = round(2 * vector.similarity.cosine(name.embedding, other.embedding) - 1, 3)
FILTER other <> name AND cosine >= CASE WHEN by_initials THEN -1 ELSE $floor END
RETURN name.id AS a, other.id AS b, cosine;

// name: link
CALL () {
  UNWIND $links AS link
  MATCH (a:Name {id: link.a}), (b:Name {id: link.b})
  MERGE (a)-[like:LIKE]->(b)
  SET like.how = link.how, like.score = link.score
}
UNWIND $ids AS id
MATCH (name:Name {id: id})
SET name.todo = CASE name.todo WHEN 'links' THEN 'entity' ELSE name.todo END;

// name: neighbours
// For each name, what decides its entity: the links that count, and its entity's other names.
UNWIND $ids AS id
MATCH (name:Name {id: id})
RETURN name.id AS id, name.text AS key,
       EXISTS { (name)<-[:NAMED]-() } AS is_used,
       head(COLLECT { MATCH (name)-[:ALIAS_OF]->(entity) RETURN entity.id }) AS entity_id,
       COLLECT { MATCH (name)-[:ALIAS_OF]->()<-[:ALIAS_OF]-(other) RETURN other.id } AS siblings,
       COLLECT {
         MATCH (name)-[link:LIKE|DECIDED]-(other)
         WHERE link.how <> 'close' OR link.same IS NOT NULL
         RETURN {
           a: startNode(link).id, b: endNode(link).id, score: coalesce(link.score, 1.0), same: link.same,
           how: CASE WHEN link:DECIDED THEN 'user' WHEN link.same IS NULL THEN link.how ELSE 'model' END
         }
       } AS links;

// name: drop_unused
// `todo` is removed first, or the index would still give the name to `waiting` in this transaction.
UNWIND $ids AS id
MATCH (name:Name {id: id})
REMOVE name.todo
DETACH DELETE name;

// name: assign
// A name whose entity, or whose reason for it, has changed loses its mentions' links. They are
// made again with the entity's tally.
UNWIND $members AS member
MATCH (name:Name {id: member.name_id})
SET name.todo = CASE WHEN name.todo <> 'entity' THEN name.todo END
CALL (name, member) {
  MATCH (name)-[alias:ALIAS_OF]->(entity)
  WHERE member.entity_id IS NULL OR entity.id <> member.entity_id
     OR alias.how <> member.how OR alias.score <> member.score
  DELETE alias
  WITH name
  MATCH (name)<-[:NAMED]-()-[refers:REFERS_TO]->()
  DELETE refers
}
FILTER member.entity_id IS NOT NULL AND NOT EXISTS { (name)-[:ALIAS_OF]->() }
MERGE (entity:Entity {id: member.entity_id})
CREATE (name)-[:ALIAS_OF {how: member.how, score: member.score}]->(entity);

// name: reset_entities
// An entity that has gained or lost a name loses what was derived from the others.
UNWIND $ids AS id
MATCH (entity:Entity {id: id})
REMOVE entity.summary, entity.summary_mentions, entity.tally
FILTER NOT EXISTS { (entity)<-[:ALIAS_OF]-() }
DETACH DELETE entity;

// name: close_calls
// Undecided pairs with a name that this video uses, each name with two of its mentions.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{2}()-[:MENTIONS]->()-[:NAMED]->(name)
WITH DISTINCT name
MATCH (name)-[like:LIKE WHERE like.same IS NULL AND like.how IN ['close', 'initials']]-(other)
WHERE NOT EXISTS { (name)-[:DECIDED]-(other) }
WITH DISTINCT startNode(like) AS a, endNode(like) AS b
RETURN a.id AS a, b.id AS b, COLLECT {
         UNWIND [a, b] AS side
         RETURN COLLECT {
           MATCH (side)<-[:NAMED]-(mention)
           RETURN mention {.name, .type, .description} ORDER BY mention.confidence DESC, mention.id LIMIT 2
         }
       } AS sides
ORDER BY a, b;

// name: set_verdicts
UNWIND $verdicts AS verdict
MATCH (a:Name {id: verdict.a})-[like:LIKE]->(b:Name {id: verdict.b})
SET like.same = coalesce(like.same, verdict.same),
    a.todo = coalesce(a.todo, 'entity'), b.todo = coalesce(b.todo, 'entity');

// name: to_summarise
// This video's entities with more description than fits, again each time their mentions double.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{2}()-[:MENTIONS]->()-[:REFERS_TO]->(entity)
WHERE entity.is_long AND entity.mentions >= 2 * coalesce(entity.summary_mentions, 0)
WITH DISTINCT entity
RETURN entity.id AS id, entity.name AS name, entity.mentions AS mentions, COLLECT {
         MATCH (entity)<-[:REFERS_TO]-(mention)
         WHERE mention.description <> ''
         WITH mention.description AS description, max(mention.confidence) AS confidence
         RETURN description ORDER BY confidence DESC, description LIMIT 12
       } AS descriptions
ORDER BY id;

// name: set_summaries
// A summary is skipped if a video has been removed since, as it might hold that video's words.
UNWIND $rows AS row
MATCH (entity:Entity {id: row.id})
WHERE entity.mentions >= row.mentions
SET entity.summary = row.summary, entity.summary_mentions = row.mentions;

// name: of_entity
MATCH (:Entity {id: $id})<-[:ALIAS_OF]-(name)
RETURN name.id AS id, name.text AS key,
       EXISTS { (name)<-[:NAMED]-({video_id: $video_id}) } AS in_video,
       EXISTS { (name)<-[:NAMED]-(mention) WHERE mention.video_id <> $video_id } AS elsewhere
ORDER BY id;

// name: give_to_video
// Moves a video's mentions of a name to a Name of that video's own.
MATCH (shared:Name {id: $id})
MERGE (own:Name {id: shared.text + '@' + $video_id})
SET own.text = shared.text, own.folded = shared.folded, own.video_id = $video_id
WITH shared, own
CALL (shared, own) {
  MATCH (shared)<-[named:NAMED]-(mention {video_id: $video_id})
  OPTIONAL MATCH (mention)-[refers:REFERS_TO]->()
  DELETE named, refers
  CREATE (mention)-[:NAMED]->(own)
}
RETURN own.id AS id;

// name: decide
UNWIND $pairs AS pair
MATCH (a:Name {id: pair[0]}), (b:Name {id: pair[1]})
MERGE (a)-[decision:DECIDED]->(b)
SET decision.same = $same, a.todo = coalesce(a.todo, 'entity'), b.todo = coalesce(b.todo, 'entity');
