-- A match is allowed where all of one row holds. Null sets no bound.
conditions MAP<STRING, STRING>  -- what the query's metadata must say
source STRING  -- a video_id. The row outlasts `remove`, in case that video is ingested again
start DOUBLE   -- seconds of the source
end DOUBLE
first_day DATE
last_day DATE
note STRING
