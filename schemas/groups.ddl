group_id STRING  -- the id of the video to keep
video_id STRING
keep BOOLEAN
reason STRING
path STRING      -- null, like the next three, for a video whose file is unknown
bytes BIGINT     -- also null if the file is gone
width INT
height INT
seconds DOUBLE
own_seconds DOUBLE  -- that were found in no other video
