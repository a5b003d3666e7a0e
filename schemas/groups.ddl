group_id STRING  -- the id of the video to keep
video_id STRING
keep BOOLEAN
