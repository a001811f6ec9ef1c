// A video whose file was edited. The old version stays in search until the new one is indexed.

// name: announce
// The new version gets the tags, and the title and date that a person gave. It also follows the
// versions that the old one was to replace.
MATCH (new:Video {id: $video_id}), (old:Video {id: $old_id})
WHERE old <> new AND old.replaced_by IS NULL
SET old.to_be_replaced_by = new.id,
    new.tags = coll.sort(coll.distinct(new.tags + old.tags)),
    new.title = coalesce(new.title, CASE WHEN old.title <> coalesce(old.stated_title, '') THEN old.title END),
    new.recorded = coalesce(new.recorded, CASE WHEN old.stated_date IS NULL OR old.recorded <> old.stated_date
                                               THEN old.recorded END)
WITH new
MATCH (older:Video {to_be_replaced_by: $old_id})
WHERE older <> new
SET older.to_be_replaced_by = new.id;

// name: awaiting
MATCH (old:Video) WHERE old.to_be_replaced_by IN $video_ids
RETURN old.id AS id, old.to_be_replaced_by AS new_id,
       EXISTS { (old)-[:HAS_NOTE]->(note) WHERE note.kind IN ['inspection', 'supplement'] } AS has_notes
ORDER BY id;

// name: replace
MATCH (old:Video) WHERE old.id = $old_id OR old.replaced_by = $old_id
SET old.replaced_by = $video_id
REMOVE old.to_be_replaced_by;

// name: current
// Null if no video has been replaced, so that a search needs no filter.
RETURN CASE WHEN $always OR EXISTS { MATCH (old:Video) WHERE old.replaced_by IS NOT NULL }
  THEN COLLECT { MATCH (video:Video) WHERE video.replaced_by IS NULL RETURN video.id }
END AS video_ids;
