// What the tools read.

// name: videos
CALL () {
  WHEN $video_ids IS NULL THEN MATCH (video:Video) WHERE video.replaced_by IS NULL RETURN video
  ELSE UNWIND coll.distinct($video_ids) AS id MATCH (video:Video {id: id}) RETURN video
}
RETURN video.id AS id, video.name AS name, video.kind AS kind, video.duration AS duration,
       video.overview AS overview, video.tags AS tags, video.recorded AS recorded,
       video.card_model <> 'extractive' AS is_summarised,
       video.original_name AS original_name, video.title AS title
ORDER BY name, id;

// name: spans
// For each span, the events, frames, passages and Notes that overlap it.
UNWIND $spans AS span
MATCH (video:Video {id: span.video_id})
LET events = COLLECT {
  MATCH (video)-[:HAS_CHILD]->(scene WHERE scene.start <= span.end AND scene.end > span.start)
  MATCH (scene)-[:HAS_CHILD]->(event WHERE event.start <= span.end AND event.end > span.start)
  RETURN event ORDER BY event.start
}
RETURN video.name AS video, video.id AS video_id,
       [event IN events | event {.id, .start, .end, .summary, .card_prompt}] AS events,
       COLLECT {
         UNWIND events AS event
         MATCH (event)-[:HAS_CHILD]->(frame WHERE frame.start <= span.end AND frame.end > span.start)
         RETURN frame {.id, .start, .end, .timestamp, .summary, .visible_text, .frame}
         ORDER BY frame.start
       } AS frames,
       COLLECT {
         MATCH (passage:Passage {video_id: video.id})
         WHERE passage.start <= span.end AND passage.end > span.start
         RETURN passage {.id, .text, .cuts, .starts, .ends, .speakers} ORDER BY passage.start
       } AS passages,
       COLLECT {
         MATCH (video)-[:HAS_NOTE]->(note WHERE note.start <= span.end AND note.end > span.start)
         WHERE note.text IS NOT NULL AND NOT note.id IN $hidden
         RETURN note {.id, .start, .end, .text, .kind} ORDER BY note.start, note.id
       } AS notes;

// name: outline
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{1,2}(node)
WHERE node.level <= $depth
RETURN node.id AS id, node.level AS level, node.start AS start, node.end AS end,
       node.summary AS summary, node.title AS title
ORDER BY start, level;

// name: vector_of
MATCH (node:Passage|L1|L2|L3|Note {id: $id})
RETURN node.embedding AS vector;

// name: without_ancestors
// $ids is a ranking, best first. Going down it, a node is dropped once one of its descendants has
// been accepted. A dropped descendant has an accepted one of its own, so it is enough to ask
// whether any descendant ranks higher.
UNWIND range(0, size($ids) - 1) AS rank
MATCH (node:L1|L2|L3 {id: $ids[rank]})
WITH node, rank ORDER BY rank
WITH collect(node) AS nodes,
     collect(COLLECT { MATCH (node)<-[:HAS_CHILD]-{1,2}(above:L1|L2) RETURN above }) AS ancestors
UNWIND range(0, size(nodes) - 1) AS rank
WITH nodes[rank] AS node, rank
WHERE none(higher IN ancestors[..rank] WHERE node IN higher)
MATCH (video:Video {id: node.video_id})
RETURN node.id AS node_id, video.name AS video, video.id AS video_id, node.start AS start,
       node.end AS end, coalesce(node.summary, '') AS text
ORDER BY rank LIMIT $k;

// name: saying
// The passages and frames whose text contains $word, which is folded. Each passage comes
// with its $neighbours, since a phrase may run into the next passage.
CALL () {
  WHEN $video_ids IS NULL THEN MATCH (video:Video) WHERE video.replaced_by IS NULL RETURN video
  ELSE UNWIND coll.distinct($video_ids) AS id MATCH (video:Video {id: id}) RETURN video
}
LET said = COLLECT { MATCH (video)-[:SAYS]->(passage) RETURN passage ORDER BY passage.start }
LET passages = COLLECT {
      UNWIND [i IN range(0, size(said) - 1)
              WHERE toLower(said[i].text) CONTAINS $word OR said[i].spellings CONTAINS $word] AS i
      UNWIND said[coll.max([i - $neighbours, 0])..i + $neighbours + 1] AS passage
      WITH DISTINCT passage
      RETURN passage {.id, .text, .cuts, .starts, .ends, .speakers}
    },
    frames = COLLECT {
      MATCH (video)-[:HAS_CHILD]->{3}(frame)
      WHERE any(line IN frame.visible_text WHERE toLower(line) CONTAINS $word)
         OR frame.spellings CONTAINS $word
      RETURN frame {.id, .start, .end, .visible_text} ORDER BY frame.start
    }
FILTER passages <> [] OR frames <> []
WITH video, passages, frames ORDER BY video.name, video.id
RETURN video {.id, .name, .duration, .title, .url} AS video, passages, frames;

// name: contents
// All that an answer about a video can draw on, in a fixed order.
MATCH (video:Video {id: $video_id})
RETURN video.name AS name, video.overview AS overview, COLLECT {
  MATCH (video)-[:HAS_CHILD|SAYS|HAS_NOTE]->{1,3}(node)
  RETURN [
    node.id, node.start, node.end, node.text, node.starts, node.speakers, node.awaits_vector,
    node.image_embedding IS NULL, node.sound_embedding IS NULL,
    COLLECT {
      MATCH (node)-[:MENTIONS]->(mention)-[:REFERS_TO]->(entity)
      RETURN [mention.id, mention.description, entity.id] ORDER BY mention.id
    }
  ] ORDER BY node.id
} AS nodes;
