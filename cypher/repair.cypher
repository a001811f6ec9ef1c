// Finding what is wrong with a video, and marking it for the stages. Nodes are found by their
// ids, which also finds those that have been cut off from the tree.

// name: node_issues
// $fields has, for each level, the summary's field and then the required ones.
MATCH (node:L1|L2|L3) WHERE node.id STARTS WITH $video_id + '_'
LET fields = $fields[node.level - 1], is_written = node.card_model IS NOT NULL
LET blank = [
  field IN CASE WHEN node.card_prompt IS NULL THEN fields[..1] ELSE fields END
  WHERE NOT field IN coalesce(node.left_blank, []) AND (
    node[field] IS NULL OR node[field] = [] OR trim(toStringOrNull(node[field])) = ''
    OR (field = fields[0] AND trim(coalesce(node.summary, '')) = '')
  )
]
LET lacks_text = node.text <> '' AND (node.embedding IS NULL OR node.awaits_vector IS NOT NULL),
    lacks_image = node.image_embedding IS NULL AND CASE node.level
      WHEN 3 THEN node.frame IS NOT NULL
      WHEN 2 THEN EXISTS { (node)-[:HAS_CHILD]->() }
        AND NOT EXISTS { (node)-[:HAS_CHILD]->(frame) WHERE frame.image_embedding IS NULL }
      ELSE false
    END
UNWIND [
  CASE WHEN NOT is_written THEN ['pending_card', 'it has no Card'] END,
  CASE WHEN is_written AND node.stale THEN ['pending_card', 'its Card is stale'] END,
  CASE WHEN is_written AND node:L2 AND node.mentions_model IS NULL
    THEN ['pending_card', 'its entities have not been found'] END,
  CASE WHEN is_written AND blank <> []
    THEN ['empty_field', reduce(all = blank[0], field IN blank[1..] | all + ', ' + field)] END,
  CASE WHEN lacks_text AND lacks_image THEN ['missing_vector', 'of its text and its image']
    WHEN lacks_text THEN ['missing_vector', 'of its text']
    WHEN lacks_image THEN ['missing_vector', 'of its image'] END
] AS issue
FILTER issue IS NOT NULL
RETURN collect([node.id, node.level, node.start, node.end] + issue) AS issues;

// name: video_issues
MATCH (video:Video {id: $video_id})
CALL (video) {
  FILTER video.card_model IS NULL OR video.stale OR trim(coalesce(video.overview, '')) = ''
  RETURN [video.id, 0, 0, video.duration] + CASE
    WHEN video.card_model IS NULL THEN ['pending_card', 'it has no overview']
    WHEN video.stale THEN ['pending_card', 'its overview is stale']
    ELSE ['empty_field', 'overview']
  END AS issue
  UNION
  MATCH (video)-[:SAYS|HAS_NOTE]->(text)
  WHERE text.text IS NOT NULL AND (text.embedding IS NULL OR text.awaits_vector IS NOT NULL)
  RETURN [text.id, 0, text.start, text.end, 'missing_vector', 'of its text'] AS issue
  UNION
  MATCH (:VectorSpace {name: 'sound'}), (video {has_audio: true})-[:HAS_CHILD]->{2}(event)
  WHERE event.sound_embedding IS NULL AND event.silent IS NULL
  RETURN [event.id, 2, event.start, event.end, 'missing_vector', 'of its sound'] AS issue
  UNION
  MATCH (video)-[:HAS_CHILD]->{2}(event)
  WHERE EXISTS {
    (event)-[:MENTIONS]->()-[:NAMED]->(name) WHERE name.todo IS NOT NULL AND NOT EXISTS { (name)-[:ALIAS_OF]->() }
  }
  RETURN [event.id, 2, event.start, event.end, 'pending_card', 'its mentions have no entity'] AS issue
}
RETURN collect(issue) AS issues;

// name: tree_issues
// Children should tile their parent, to within $tolerance seconds. A `leaf` has no picture.
CALL () {
  MATCH (video:Video {id: $video_id})
  RETURN video AS parent, 0.0 AS start, video.duration AS end
  UNION
  MATCH (parent:L1|L2) WHERE parent.id STARTS WITH $video_id + '_' AND parent.leaf IS NULL
  RETURN parent, parent.start AS start, parent.end AS end
}
LET spans = COLLECT {
  MATCH (parent)-[:HAS_CHILD]->(child) RETURN [child.start, child.end] ORDER BY child.start, child.end
}
LET ends = [start] + [span IN spans | span[1]], starts = [span IN spans | span[0]] + [end]
UNWIND CASE WHEN spans = [] THEN [[start, end, 'no_children', 'nothing is below it']] ELSE [
  i IN range(0, size(spans)) WHERE abs(starts[i] - ends[i]) > $tolerance |
  CASE WHEN starts[i] > ends[i] THEN [ends[i], starts[i], 'time_gap', 'no child covers this span']
    ELSE [starts[i], ends[i], 'time_gap', 'children overlap here, or reach beyond it'] END
] END AS issue
RETURN collect([parent.id, coalesce(parent.level, 0)] + issue) AS issues;

// name: contents
// For what Cypher cannot tell: whether a summary makes sense, and whether a JPEG is there.
// A user's own summary is not judged.
CALL () {
  MATCH (video:Video {id: $video_id})
  RETURN [video.id, 0, 0, video.duration, video.overview, null, null] AS node
  UNION ALL
  MATCH (node:L1|L2|L3) WHERE node.id STARTS WITH $video_id + '_'
  LET field = $fields[node.level - 1][0]
  LET is_judged = node.written IS NULL
    OR NOT EXISTS { (node)<-[:ABOUT]-({kind: 'correction', field: field}) }
  RETURN [
    node.id, node.level, node.start, node.end, CASE WHEN is_judged THEN node[field] END,
    CASE WHEN is_judged AND node.summary <> node[field] THEN node.summary END, node.frame
  ] AS node
}
RETURN collect(node) AS nodes;

// name: nodes
MATCH (node:L1|L2|L3) WHERE node.id STARTS WITH $video_id + '_'
RETURN node.id AS id, head(COLLECT { MATCH (parent)-[:HAS_CHILD]->(node) RETURN parent.id }) AS parent_id,
       node.level AS level, node.start AS start, node.end AS end, node.timestamp AS timestamp,
       node.leaf AS leaf;

// name: mark_cards
// The Cards stage takes a blank summary for a missing Card. A language model's Card is marked stale, which
// travels upward, only if this run has a model to write those above it.
UNWIND $rows AS row
MATCH (node:L1|L2|L3 {id: row.id})
SET node.stale = CASE WHEN $has_model OR node.card_prompt IS NULL THEN true ELSE node.stale END
FILTER row.summary_is_bad
SET node.summary = '', node[$fields[node.level - 1][0]] = '';

// name: mark_vectors
MATCH (node:Passage|L1|L2|L3|Note)
WHERE node.id IN $ids AND node.text <> '' AND node.embedding IS NULL
SET node.awaits_vector = $video_id;

// name: mark_span
// The frames of a span that $model did not describe, and the events there that have no frames.
MATCH (:Video {id: $video_id})-[:HAS_CHILD]->{2,3}(node)
WHERE node.start < $end AND node.end > $start AND (node:L3 OR node.leaf)
  AND coalesce(node.card_model, '') <> CASE WHEN node:L3 THEN $model ELSE $text_model END
  AND ($text_model IS NOT NULL OR node.card_prompt IS NULL)
CALL (node) {
  FILTER NOT $dry_run AND node.card_model IS NOT NULL
  SET node.stale = true
}
RETURN node.id AS id, node.level AS level, node.start AS start, node.end AS end,
       node.card_model AS model
ORDER BY start, level;

// name: videos
CALL () {
  WHEN $ids IS NULL THEN MATCH (video:Video) RETURN video
  ELSE UNWIND coll.distinct($ids) AS id MATCH (video:Video {id: id}) RETURN video
}
RETURN video.id AS id, video.name AS name, video.imported IS NOT NULL AS is_imported
ORDER BY name, id;

// name: awaits_vectors
MATCH (node:L1|L2 {awaits_vector: $video_id})
RETURN node.id AS id
LIMIT 1;
