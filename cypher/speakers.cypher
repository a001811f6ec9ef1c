// A Speaker is one person in one video. Its turns are in `starts` and `ends`, each with its label
// in `labels`. HAD_SPEAKER leads to one whom the user named, and who matches nobody at present.

// name: of_video
MATCH (:Video {id: $video_id})-[link:HAS_SPEAKER|HAD_SPEAKER]->(speaker)
RETURN speaker.name AS name, speaker.source AS source, speaker.is_named AS is_named,
       type(link) = 'HAS_SPEAKER' AS is_present,
       speaker.starts AS starts, speaker.ends AS ends, speaker.labels AS labels;

// name: set
MATCH (video:Video {id: $video_id})
CALL (video) {
  MATCH (video)-[:HAS_SPEAKER|HAD_SPEAKER]->(old)
  DETACH DELETE old
}
UNWIND $rows AS row
CREATE (video)-[:$(row.link)]->(speaker:Speaker)
SET speaker = row.properties, speaker.video_id = $video_id;

// name: set_sentences
// The vectors stay, since the words do.
UNWIND $rows AS row
MATCH (passage:Passage {id: row.id})
SET passage += row;

// name: list
CALL () {
  WHEN $video_ids IS NULL THEN MATCH (video:Video) RETURN video
  ELSE UNWIND coll.distinct($video_ids) AS id MATCH (video:Video {id: id}) RETURN video
}
MATCH (video)-[:HAS_SPEAKER]->(speaker)
RETURN video.name AS video, video.id AS video_id, speaker.name AS name, speaker.seconds AS seconds,
       coll.distinct(speaker.labels) AS labels, speaker.start AS start, speaker.end AS end
ORDER BY video, video_id, seconds DESC, name;

// name: names
CALL () {
  WHEN $video_ids IS NULL THEN MATCH (video:Video) RETURN video
  ELSE UNWIND coll.distinct($video_ids) AS id MATCH (video:Video {id: id}) RETURN video
}
MATCH (video)-[:HAS_SPEAKER]->(speaker)
RETURN DISTINCT speaker.name AS name;

// name: passages
// Those in which any of these people speak.
CALL () {
  WHEN $video_ids IS NULL THEN MATCH (video:Video) RETURN video
  ELSE UNWIND coll.distinct($video_ids) AS id MATCH (video:Video {id: id}) RETURN video
}
MATCH (video)-[:HAS_SPEAKER]->(speaker) WHERE speaker.name IN $names
MATCH (video)-[:SAYS]->(node)
WHERE speaker.name IN node.speakers AND node.start < $end AND node.end > $start
  AND ($node_ids IS NULL OR node.id IN $node_ids)
RETURN collect(DISTINCT node.id) AS node_ids, collect(DISTINCT video.id) AS video_ids;

// name: mentions
// Those that stand for someone who speaks in an event.
MATCH (mention:Mention WHERE mention.id STARTS WITH $video_id + '_')
WHERE mention.speaks
RETURN mention.id AS id;

// name: maybe_labelled
MATCH (video:Video)-[:HAS_TRANSCRIPT]->(transcript)
WHERE any(text IN transcript.texts WHERE text CONTAINS ':' OR text CONTAINS '：')
RETURN DISTINCT video.id AS id;

// name: possible
// The videos that have speakers, or may get them from their voices.
CALL () {
  WHEN $ids IS NULL THEN MATCH (video:Video) RETURN video
  ELSE UNWIND coll.distinct($ids) AS id MATCH (video:Video {id: id}) RETURN video
}
FILTER (video.has_audio AND video.voice_inputs IS NULL) OR EXISTS { (video)-[:HAS_SPEAKER]->() }
RETURN video.id AS video_id;
