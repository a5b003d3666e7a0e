video_id STRING
person STRING  -- null, like the rest, for a video in which nobody appears
start DOUBLE
end DOUBLE
confidence DOUBLE
scope STRING   -- global, or video
