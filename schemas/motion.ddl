-- How each video's picture changes. A row counts only if `video_files` gives the video this digest,
-- and of those the latest batch holds.
video_id STRING
digest STRING
batch BIGINT
length_ms INT
aspect FLOAT          -- the picture's width over its height
blocks ARRAY<BINARY>  -- a minute each: see signature/motion.py
surges BINARY         -- a bit for each sample, by which copies of one work are told from other works
