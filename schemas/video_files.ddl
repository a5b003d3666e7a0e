-- The file behind each video. A row counts only if `videos` has its id and content_hash, and of
-- those the latest batch holds. Format 1 recorded nothing after `batch`.
video_id STRING
digest STRING  -- of the file's size and samples of its bytes
content_hash BIGINT
batch BIGINT
path STRING       -- absolute and through no link, or a URI
bytes BIGINT
length_ms INT
width INT         -- of the picture as a player shows it
height INT
gone BOOLEAN      -- the last scan of its folder did not find it
checksum STRING   -- SHA-256 of all its bytes, once dedup has had to compare it with another
frame_rate DOUBLE
sound_hz INT      -- the sample rate of its best sound; 0 if it has none
