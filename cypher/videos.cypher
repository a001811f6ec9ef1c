// Videos and the files they came from.

// name: list
// Null parameters filter nothing. The state is derived, so it cannot disagree with the nodes.
LET has_sounds = EXISTS { (:VectorSpace {name: 'sound'}) },
    has_new_names = EXISTS { MATCH (name:Name) WHERE name.todo IS NOT NULL }
CALL () {
  WHEN $ids IS NULL THEN MATCH (video:Video) RETURN video
  ELSE UNWIND coll.distinct($ids) AS id MATCH (video:Video {id: id}) RETURN video
}
CALL (video, has_sounds, has_new_names) {
  MATCH (video)-[:HAS_CHILD]->{1,3}(node)
  RETURN count(CASE WHEN node:L1 THEN 1 END) AS scenes,
         count(CASE WHEN node:L2 THEN 1 END) AS events,
         count(CASE WHEN node:L3 THEN 1 END) AS frames,
         count(CASE WHEN node.frame IS NOT NULL AND node.image_embedding IS NULL THEN 1 END) AS unseen,
         count(CASE WHEN node.card_model IS NULL OR node.stale THEN 1 END) AS unwritten,
         count(node.awaits_vector) AS awaiting,
         count(CASE WHEN node:L2 AND node.mentions_model IS NULL THEN node.card_model END) AS unmined,
         count(CASE WHEN has_sounds AND video.has_audio AND node:L2
           AND node.sound_embedding IS NULL AND node.silent IS NULL THEN 1 END) AS unheard,
         count(CASE WHEN has_new_names AND node:L2 THEN CASE WHEN EXISTS {
           (node)-[:MENTIONS]->()-[:NAMED]->(name) WHERE name.todo IS NOT NULL AND NOT EXISTS { (name)-[:ALIAS_OF]->() }
         } THEN 1 END END) AS unlinked,
         collect(DISTINCT node.card_model) AS card_models
}
CALL (video) {
  MATCH (video)-[:SAYS|HAS_NOTE]->(text)
  RETURN count(CASE WHEN text:Passage THEN 1 END) AS passages, count(text.awaits_vector) AS unembedded
}
RETURN video {
  .*, scenes, events, frames, passages, awaiting: awaiting + unembedded,
  draft_inputs: head(COLLECT {
    MATCH (video)-[:HAS_TRANSCRIPT]->(draft {source: 'draft'}) WHERE draft.texts <> [] RETURN draft.inputs
  }),
  card_models: coll.sort(card_models),
  state: CASE
    WHEN NOT video.speech_ready OR unembedded > 0 THEN 'new'
    WHEN video.plan IS NULL OR unseen > 0 THEN 'speech'
    WHEN unwritten + awaiting + unheard + unmined + unlinked > 0
      OR video.card_model IS NULL OR video.stale THEN 'frames'
    ELSE 'complete'
  END
} AS video
ORDER BY video.name, video.id;

// name: filter
// The videos that have all of $tags and were recorded between two dates, both included.
MATCH (video:Video)
WHERE ($with_replaced OR video.replaced_by IS NULL) AND all(tag IN $tags WHERE tag IN video.tags)
  AND ($recorded_from IS NULL OR video.recorded >= $recorded_from)
  AND ($recorded_to IS NULL OR video.recorded <= $recorded_to)
RETURN video.id AS id;

// name: find
// By id, by name or by path.
CALL () {
  MATCH (video:Video {id: $text}) RETURN video
  UNION
  MATCH (video:Video {name: $text}) RETURN video
  UNION
  MATCH (video:Video {original_name: $text}) RETURN video
  UNION
  MATCH (video:Video)-[:STORED_AT]->(:SourceFile {path: $path}) RETURN video
}
RETURN video.id AS id, video.path AS path, video.replaced_by AS replaced_by
ORDER BY path, id;

// name: with_content
// An imported video has an id of its own, and learns its content's when its file is added.
CALL () {
  MATCH (video:Video {id: $content_id}) RETURN video
  UNION
  MATCH (video:Video {content_id: $content_id}) RETURN video
}
RETURN video.id AS id;

// name: awaiting_file
CALL () {
  MATCH (video:Video {id: $id}) RETURN video
  UNION
  MATCH (video:Video) WHERE video.original_name IN $names AND $id IS NULL RETURN video
}
FILTER video.imported IS NOT NULL AND video.content_id IS NULL AND video.kind <> 'text'
RETURN video.id AS id, video.name AS name, video.duration AS duration
ORDER BY id;

// name: attach
MATCH (video:Video {id: $video_id})
SET video.content_id = $content_id, video.has_audio = $has_audio,
    video.kind = CASE WHEN video.kind = 'video' THEN 'video' ELSE $kind END,
    video.subtitle_inputs = CASE WHEN video.speech_sources <> [] THEN video.subtitle_inputs END;

// name: names
MATCH (video:Video)
RETURN DISTINCT video.name AS name;

// name: files
MATCH (file:SourceFile)
RETURN file.path AS path;

// name: file
MATCH (video)-[:STORED_AT]->(file:SourceFile {path: $path})
RETURN file.size AS size, file.modified_ns AS modified_ns, video.id AS video_id;

// name: guess
// Without hashing it: the video of a file, wherever that has moved, or an imported one of its name.
CALL () {
  MATCH (video)-[:STORED_AT]->(:SourceFile {modified_ns: $modified_ns, size: $size}) RETURN video
  UNION
  MATCH (video:Video) WHERE video.original_name IN $names AND video.content_id IS NULL RETURN video
}
RETURN video.id AS id
LIMIT 1;

// name: files_of
MATCH (video:Video {id: $video_id})-[:STORED_AT]->(file)
RETURN file.path AS path, file.size AS size, file.modified_ns AS modified_ns,
       coalesce(video.content_id, video.id) AS content_id
ORDER BY path;

// name: with_files
// An imported video that has never had a file is left out.
MATCH (video:Video) WHERE video.imported IS NULL OR video.content_id IS NOT NULL
RETURN video.id AS id,
       COLLECT { MATCH (video)-[:STORED_AT]->(file) RETURN file {.path, .folder_id} } AS files;

// name: create
// A backup that is under way holds this lock.
MATCH (library:VtgraphLibrary {id: 'library'})
SET library._lock = true
REMOVE library._lock
MERGE (video:Video {id: $video_id})
ON CREATE SET video += $properties, video.tags = [], video.speech_ready = false,
              video.added_at = datetime();

// name: forget_files
// For paths that are gone, or hold other content now. Returns the videos left with no file.
MATCH (video:Video)-[:STORED_AT]->(file:SourceFile)
WHERE file.path IN $paths
DETACH DELETE file
WITH DISTINCT video
WHERE video.path IN $paths
OPTIONAL MATCH (video)-[:STORED_AT]->(other:SourceFile)
WITH video, min(other.path) AS path
SET video.path = path
WITH video WHERE path IS NULL
RETURN video.id AS id;

// name: move_files
MATCH (video)-[:STORED_AT]->(file:SourceFile) WHERE file.path STARTS WITH $old
LET path = $new + substring(file.path, size($old))
SET video.path = CASE video.path WHEN file.path THEN path ELSE video.path END
SET file.path = path;

// name: record_file
// A video is named after its first file, until that one has gone.
MATCH (video:Video {id: $video_id})
MERGE (file:SourceFile {path: $path})
SET file.size = $size, file.modified_ns = $modified_ns, file.folder_id = $folder_id
REMOVE video.replaced_by, video.to_be_replaced_by
MERGE (video)-[:STORED_AT]->(file)
WITH video WHERE video.path IS NULL
SET video.path = $path, video.name = $name;

// name: label
// An empty $title goes back to the publisher's.
MATCH (video:Video {id: $video_id})
SET video.tags = [tag IN video.tags WHERE NOT tag IN $add + $remove] + $add,
    video.recorded = coalesce($recorded, video.recorded),
    video.title = CASE $title WHEN IS NULL THEN video.title WHEN = '' THEN video.stated_title ELSE $title END
SET video.tags = COLLECT { UNWIND video.tags AS tag RETURN DISTINCT tag ORDER BY tag };

// name: state
// The publisher's title and date stand until the user gives others.
MATCH (video:Video {id: $video_id})
SET video.title = CASE WHEN video.title IS NULL OR video.title = video.stated_title
                       THEN $title ELSE video.title END,
    video.recorded = CASE WHEN video.recorded IS NULL OR video.recorded = video.stated_date
                          THEN $day ELSE video.recorded END
SET video.stated_title = $title, video.stated_date = $day;

// name: seize
// Takes the video from whoever is building it.
MATCH (video:Video {id: $video_id})
SET video.lease_owner = 'remove';

// name: remove
// Its mentions are left for mentions.strays. By id, so that nodes cut off by hand go too.
CALL () {
  MATCH (node:L1|L2|L3) WHERE node.id STARTS WITH $video_id + '_'
  DETACH DELETE node
}
CALL () {
  MATCH (older:Video {replaced_by: $video_id})
  REMOVE older.replaced_by
}
MATCH (video:Video {id: $video_id})
OPTIONAL MATCH (video)-[:SAYS|HAS_TRANSCRIPT|HAS_SPEAKER|HAD_SPEAKER|HAS_NOTE|HAS_QUESTION|HAS_ORIGINAL
  |STORED_AT]->(part)
DETACH DELETE part, video;

// name: add_usage
MATCH (video:Video {id: $video_id})
UNWIND keys($usage) AS name
SET video['usage_' + name] = coalesce(video['usage_' + name], 0) + $usage[name];

// name: frames_owner
// The id under which this library claims videos in a shared frame store.
MATCH (library:VtgraphLibrary {id: 'library'})
CALL (library) {
  FILTER library.frames_owner IS NULL
  SET library.frames_owner = coalesce(library.frames_owner, $new_id), library.place = $place
}
RETURN library.frames_owner AS id, library.place AS place;

// name: set_frames_owner
MATCH (library:VtgraphLibrary {id: 'library'})
SET library.frames_owner = $id, library.place = $place;

// name: set_leftovers
// What a removed video has left outside the graph: its id, for its frames, and uploaded files.
MATCH (library:VtgraphLibrary {id: 'library'})
LET all = [each IN coalesce(library.leftovers, []) WHERE NOT each IN $done] + $add
SET library.leftovers = CASE WHEN all <> [] THEN all END;

// name: leftovers
// `is_back` if it has been added again since.
MATCH (library:VtgraphLibrary {id: 'library'})
UNWIND library.leftovers AS name
RETURN name, EXISTS { (:Video {id: name}) } OR EXISTS { (:SourceFile {path: name}) } AS is_back;
