// One builder for a video at a time. Writing `_lock` first makes Neo4j lock the Video before
// the lease is read, so two takers cannot both find it free.

// name: take
MATCH (video:Video {id: $video_id})
SET video._lock = true
REMOVE video._lock
WITH video
CALL (video) {
  FILTER video.lease_owner IS NULL
      OR video.lease_until < datetime.realtime()
      OR video.lease_owner = $dead_owner
  SET video.lease_owner = $owner,
      video.lease_until = datetime.realtime() + duration({seconds: $seconds})
}
RETURN video.lease_owner AS holder;

// name: renew
// Begins every write. No row means that the lease is lost.
MATCH (video:Video {id: $video_id})
SET video._lock = true
REMOVE video._lock
WITH video WHERE video.lease_owner = $owner
SET video.lease_until = datetime.realtime() + duration({seconds: $seconds})
RETURN true AS held;

// name: release
MATCH (video:Video {id: $video_id})
SET video._lock = true
REMOVE video._lock
WITH video WHERE video.lease_owner = $owner
REMOVE video.lease_owner, video.lease_until;
