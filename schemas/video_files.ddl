-- Files that need no second extraction. A row counts only if `videos` has its id and content_hash.
video_id STRING
digest STRING  -- of the file's size and samples of its bytes
content_hash BIGINT
batch BIGINT
