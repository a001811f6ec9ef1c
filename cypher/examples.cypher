// Queries that run as pasted into Neo4j Browser. `vtgraph browser NAME` opens one there.
// Where a query has '', it takes whatever comes first; put part of a name between the quotes.

// name: tree
// A video's scenes, events and frames.
MATCH (video:Video) WHERE video.name CONTAINS '' AND EXISTS { (video)-[:HAS_CHILD]->() }
WITH video ORDER BY video.name LIMIT 1
MATCH path = (video)-[:HAS_CHILD*1..3]->(node)
RETURN path ORDER BY node.level, node.start LIMIT 100;

// name: videos
// What the library holds.
MATCH (video:Video)
RETURN video.name AS video, round(video.duration / 60, 1) AS minutes,
       COUNT { (video)-[:HAS_CHILD*3]->() } AS frames, video.overview AS overview
ORDER BY video;

// name: chapters
// A video's chapters in order.
MATCH (video:Video) WHERE video.name CONTAINS ''
WITH video ORDER BY video.name LIMIT 1
MATCH (video)-[:HAS_CHILD]->(scene)
RETURN scene.start AS start, scene.title AS title, scene.summary AS summary
ORDER BY start;

// name: outline
// A video's events in order.
MATCH (video:Video) WHERE video.name CONTAINS ''
WITH video ORDER BY video.name LIMIT 1
MATCH (video)-[:HAS_CHILD*2]->(event)
RETURN event.start AS start, event.summary AS summary, event.entities AS entities
ORDER BY start;

// name: at_time
// What is seen and said at a time, in seconds.
WITH 30 AS time
MATCH (video:Video)-[:HAS_CHILD*2]->(event)-[:HAS_CHILD]->(frame)
WHERE video.name CONTAINS '' AND frame.start <= time < frame.end
RETURN video.name AS video, frame.summary AS seen, frame.visible_text AS on_screen, event.speech AS said
LIMIT 25;

// name: keywords
// Passages and Cards by their words, in Lucene's syntax.
CALL db.index.fulltext.queryNodes('vtgraph_keywords', 'talk OR welcome', {limit: 25}) YIELD node, score
MATCH (video:Video {id: node.video_id})
RETURN video.name AS video, node.start AS start, node.text AS text, score;

// name: on_screen
// Frames with a piece of text on screen.
MATCH (video:Video)-[:HAS_CHILD*3]->(frame)
WHERE any(line IN frame.visible_text WHERE toLower(line) CONTAINS '')
RETURN video.name AS video, frame.timestamp AS time, frame.visible_text AS lines
LIMIT 50;

// name: frames_like_this
// The frames that look most like one, given by its id.
CYPHER 25
MATCH (this:L3) WHERE this.id STARTS WITH '' AND this.image_embedding IS NOT NULL
WITH this LIMIT 1
MATCH (other)
  SEARCH other IN (VECTOR INDEX vtgraph_images FOR this.image_embedding WHERE other.level = 3 LIMIT 50)
  SCORE AS score
MATCH (video:Video {id: other.video_id}) WHERE other <> this
RETURN this.summary AS this, video.name AS video, other.timestamp AS time, other.summary AS other, score
ORDER BY score DESC LIMIT 10;

// name: entities
// The most mentioned.
MATCH (entity:Entity)
RETURN entity.name AS entity, entity.type AS type, entity.mentions AS events, entity.videos AS videos,
       entity.aliases AS aliases
ORDER BY events DESC, entity LIMIT 50;

// name: timeline
// Where an entity comes up, across the videos.
MATCH (entity:Entity) WHERE toLower(entity.name) CONTAINS ''
WITH entity ORDER BY entity.mentions DESC LIMIT 1
MATCH (entity)<-[:REFERS_TO]-(mention)
MATCH (video:Video {id: mention.video_id})
RETURN entity.name AS entity, video.name AS video, mention.start AS time, mention.description AS there
ORDER BY video, time;

// name: neighbours
// An entity and those related to it.
MATCH (entity:Entity) WHERE toLower(entity.name) CONTAINS '' AND EXISTS { (entity)-[:RELATED]-() }
WITH entity ORDER BY entity.mentions DESC LIMIT 1
MATCH path = (entity)-[related:RELATED]-()
RETURN path ORDER BY related.weight DESC LIMIT 40;

// name: shared
// What two videos have in common.
MATCH (entity:Entity) WHERE entity.videos > 1
WITH entity ORDER BY entity.mentions DESC LIMIT 500
MATCH (entity)<-[:REFERS_TO]-(mention)
WITH DISTINCT entity, mention.video_id AS id
MATCH (video:Video {id: id})
WITH entity, collect(video) AS videos
UNWIND [video IN videos WHERE video.name CONTAINS ''][..20] AS one
UNWIND [video IN videos WHERE video.name CONTAINS ''][..20] AS other
WITH * WHERE one <> other
RETURN one.name AS video, other.name AS other, collect(entity.name) AS shared
ORDER BY size(shared) DESC, video LIMIT 25;

// name: aliases
// The names that were joined into one entity, and why.
MATCH (name:Name)-[alias:ALIAS_OF]->(entity) WHERE alias.how <> 'name'
RETURN entity.name AS entity, name.text AS alias, alias.how AS how, alias.score AS score
ORDER BY entity LIMIT 100;

// name: unsupported
// The claims that `verify` took off their Cards.
MATCH (video:Video)-[:HAS_CHILD*1..2]->(node)
UNWIND ['unsupported_entities', 'unsupported_key_entities', 'unsupported_visible_text'] AS field
WITH * WHERE node[field] IS NOT NULL
RETURN video.name AS video, node.id AS node, field, node[field] AS claims
LIMIT 200;

// name: notes
// Corrections and supplements, on their nodes.
MATCH path = (:Video)-[:HAS_NOTE]->()-[:ABOUT]->()
RETURN path LIMIT 100;

// name: models
// Which model wrote how many Cards. Null is for those that are pending.
MATCH (node:L1|L2|L3)
RETURN node.card_model AS model, node.level AS level, count(*) AS cards, count(node.stale) AS stale
ORDER BY model, level;

// name: cost
// What hosted models have been paid for each video.
MATCH (video:Video) WHERE video.usage_calls > 0
RETURN video.name AS video, video.usage_calls AS calls, video.usage_images AS images,
       video.usage_input_tokens + video.usage_output_tokens AS tokens, video.usage_cost AS cost,
       round(video.usage_cost / video.duration * 3600, 4) AS cost_an_hour
ORDER BY cost DESC, tokens DESC;

// name: talk_time
// Who talks most, across the videos.
MATCH (video:Video)-[:HAS_SPEAKER]->(speaker:Speaker)
RETURN speaker.name AS speaker, round(sum(speaker.seconds)) AS seconds, collect(video.name) AS videos
ORDER BY seconds DESC LIMIT 20;
