// Deriving entities' totals and relations from mentions. Each change reads one video's mentions,
// and not all those of an entity, which may be in thousands of videos.

// name: in_video
// The entities of the mentions in $ids, each with all its mentions in that video.
MATCH (mention:Mention WHERE mention.id STARTS WITH $video_id + '_')-[:REFERS_TO]->(entity)
WITH entity, collect(mention) AS mentions
WHERE any(mention IN mentions WHERE mention.id IN $ids)
RETURN entity.id AS id, entity.tally AS tally,
       [m IN mentions | [m.id, m.name, m.type, m.description, m.confidence]] AS mentions;

// name: all_mentions
UNWIND $ids AS id
MATCH (entity:Entity {id: id})
RETURN id, [(entity)<-[:REFERS_TO]-(m) | [m.id, m.name, m.type, m.description, m.confidence]] AS mentions;

// name: store
UNWIND $rows AS row
MATCH (entity:Entity {id: row.id})
SET entity += row;

// name: sizes
// Neo4j knows these counts without reading the relationships. It has to start from the entity: a
// plan that scanned relationships could meet nodes that this transaction has deleted.
UNWIND $ids AS id
MATCH (entity:Entity {id: id})
USING INDEX entity:Entity(id)
LET named = [(entity)<-[:ALIAS_OF]-(name) | COUNT { (name)<-[:NAMED]-() }]
RETURN id, entity.tally AS tally, COUNT { (entity)<-[:REFERS_TO]-() } AS referring,
       reduce(sum = 0, each IN named | sum + each) AS named;

// name: reset
UNWIND $ids AS id
MATCH (entity:Entity {id: id})
CALL (entity) { MATCH (entity)-[related:RELATED]-() DELETE related }
MATCH (entity)<-[alias:ALIAS_OF]-()<-[:NAMED]-(mention)
WHERE NOT EXISTS { (mention)-[:REFERS_TO]->() }
CREATE (mention)-[:REFERS_TO {how: alias.how, score: alias.score}]->(entity);

// name: assign_statements
// Gives each statement of these mentions, or entities, the id of the relation that it counts for.
CALL () {
  UNWIND $mention_ids AS id MATCH (mention:Mention {id: id}) RETURN mention
  UNION ALL
  UNWIND $entity_ids AS id MATCH (:Entity {id: id})<-[:REFERS_TO]-(mention) RETURN mention
}
MATCH (mention)-[statement:RELATES]-()
WITH DISTINCT statement, startNode(statement) AS source, endNode(statement) AS target
LET a = [(source)-[:REFERS_TO]->(entity) | entity.id][0], b = [(target)-[:REFERS_TO]->(entity) | entity.id][0]
LET relation = CASE
  WHEN a > b AND statement.type IN $symmetric THEN b + ' ' + statement.type + ' ' + a
  WHEN a <> b THEN a + ' ' + statement.type + ' ' + b
END
SET statement.relation = relation
RETURN collect(DISTINCT relation) AS relations;

// name: unrelate
UNWIND $ids AS id
MATCH ()-[related:RELATED {id: id}]->()
DELETE related;

// name: relate
UNWIND $ids AS id
CALL (id) {
  MATCH ()-[statement:RELATES {relation: id}]->()
  WITH statement ORDER BY statement.strength DESC, statement.description
  RETURN sum(statement.strength) AS weight, collect(statement.description)[0] AS description
}
FILTER description IS NOT NULL
LET parts = split(id, ' ')
MATCH (source:Entity {id: parts[0]})
MATCH (target:Entity {id: parts[2]})
CREATE (source)-[:RELATED {id: id, type: parts[1], description: description, weight: weight}]->(target);
