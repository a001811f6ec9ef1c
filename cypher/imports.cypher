// Writing a tree that came in a file, all of it in one transaction.

// name: state
MATCH (video:Video {id: $video_id})
RETURN video.tree_digest AS tree, video.speech_digest AS speech, video.name AS name,
       COUNT { (other:Video {original_name: video.original_name}) } +
       COUNT { (other:Video {name: video.original_name}) WHERE other.imported IS NULL } - 1 AS namesakes;

// name: cards_written_here
MATCH (node:L1|L2|L3) WHERE node.id STARTS WITH $video_id + '_' AND node.card_model <> 'imported'
RETURN count(node) AS count;

// name: clear
MATCH (:Video {id: $video_id})-[:HAS_ORIGINAL]->(original)
DETACH DELETE original;

// name: tree
// Each level is in time order. $scene_of and $event_of give each node's parent by its index.
MATCH (video:Video {id: $video_id})
CALL (video) {
  UNWIND $scenes AS row
  CREATE (video)-[:HAS_CHILD]->(scene:L1)
  SET scene = row
  RETURN collect(scene) AS scenes
}
CALL (scenes) {
  UNWIND range(0, size($events) - 1) AS i
  WITH scenes[$scene_of[i]] AS scene, $events[i] AS row
  CREATE (scene)-[:HAS_CHILD]->(event:L2)
  SET event = row
  RETURN collect(event) AS events
}
CALL (events) {
  UNWIND range(0, size($frames) - 1) AS i
  WITH events[$event_of[i]] AS event, $frames[i] AS row
  CREATE (event)-[:HAS_CHILD]->(frame:L3)
  SET frame = row
  RETURN collect(frame) AS frames
}
UNWIND [scenes, events, frames] AS nodes
UNWIND range(0, size(nodes) - 2) AS i
WITH nodes[i] AS node, nodes[i + 1] AS next
CREATE (node)-[:NEXT]->(next);

// name: keep_original
// What the file held that the nodes do not, as compressed JSON.
MATCH (video:Video {id: $video_id})
UNWIND range(0, size($parts) - 1) AS i
CREATE (video)-[:HAS_ORIGINAL]->(:Original {id: $video_id + '_O_' + i, json: $parts[i]});

// name: original
MATCH (:Video {id: $video_id})-[:HAS_ORIGINAL]->(original)
RETURN original.json AS json;

// name: set_questions
// No index holds them, so neither a search nor a model ever sees an answer.
MATCH (video:Video {id: $video_id})
CALL (video) {
  MATCH (video)-[:HAS_QUESTION]->(old)
  DETACH DELETE old
}
UNWIND range(0, size($questions) - 1) AS i
CREATE (video)-[:HAS_QUESTION]->(question:Question)
SET question = $questions[i], question.id = $video_id + '_Q_' + i, question.place = i;

// name: questions
MATCH (video:Video)-[:HAS_QUESTION]->(question)
WITH video, question ORDER BY video.name, video.id, question.place
RETURN question.original_id AS id, [video.id] AS videos, false AS is_collection,
       question.question AS question, question.options AS options, question.key AS key,
       question.task_types AS task_types;
