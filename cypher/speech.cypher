// A Transcript holds cues as they came: all of a subtitle file, or a few minutes of Whisper.
// Passages, and the speech on events and frames, derive from the Transcripts.

// name: transcripts
// With $drafts, the parts of a transcription that is not finished, and otherwise the video's speech.
MATCH (:Video {id: $video_id})-[:HAS_TRANSCRIPT]->(t)
WHERE (t.source = 'draft') = $drafts
RETURN t.source AS source, t.start AS start, t.end AS end, t.language AS language,
       t.inputs AS inputs, t.gaps AS gaps,
       [i IN range(0, size(t.texts) - 1) |
         [t.starts[i], t.ends[i], t.texts[i], coalesce(t.speakers[i], '')]] AS cues
ORDER BY t.id;

// name: drop_transcripts
MATCH (:Video {id: $video_id})-[:HAS_TRANSCRIPT]->(transcript)
WHERE (transcript.source = 'draft') = $drafts
DETACH DELETE transcript;

// name: add_transcript
MATCH (video:Video {id: $video_id})
MERGE (transcript:Transcript {id: $transcript.id})
SET transcript += $transcript
MERGE (video)-[:HAS_TRANSCRIPT]->(transcript);

// name: set_passages
// A passage whose words are unchanged keeps its vector.
MATCH (video:Video {id: $video_id})
CALL (video) {
  MATCH (video)-[:SAYS]->(old)
  WHERE NOT old.id IN $ids
  DETACH DELETE old
}
UNWIND $passages AS row
MERGE (passage:Passage {id: row.id})
CALL (passage, row) {
  FILTER passage.text IS NULL OR passage.text <> row.text
  SET passage.awaits_vector = $video_id
}
SET passage += row, passage.video_id = $video_id
MERGE (video)-[:SAYS]->(passage);

// name: sentences
MATCH (:Video {id: $video_id})-[:SAYS]->(passage)
RETURN passage.id AS id, passage.text AS text, passage.cuts AS cuts, passage.starts AS starts,
       passage.ends AS ends, passage.speakers AS speakers;

// name: passage
MATCH (passage:Passage {id: $id})
RETURN passage {
  .id, .video_id, .start, .end, .text,
  speakers: [name IN coll.distinct(coalesce(passage.speakers, [])) WHERE name <> '']
} AS passage;

// name: link_passages
CALL () {
  MATCH (:Video {id: $video_id})-[:SAYS]->()-[old:DURING]->()
  DELETE old
}
UNWIND $links AS link
MATCH (passage:Passage {id: link[0]}), (event:L2 {id: link[1]})
MERGE (passage)-[:DURING]->(event);

// name: share_out
// An event's Card is drawn from its speech, so new speech makes it stale. An imported one stays,
// and only its mentions are found again.
UNWIND $rows AS row
MATCH (node:L2|L3 {id: row.id})
WHERE node.speech IS NULL OR node.speech <> row.speech
SET node.speech = row.speech
WITH node WHERE $is_new AND node:L2 AND node.card_model IS NOT NULL
SET node.stale = CASE WHEN node.card_model = 'imported' THEN node.stale ELSE true END,
    node.mentions_model = CASE WHEN node.card_model <> 'imported' THEN node.mentions_model END;
