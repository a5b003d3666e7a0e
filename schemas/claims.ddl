-- The takedown list: one row for each upload and source. The metadata of both follows.
query_id STRING
video_id STRING
file STRING
query_start_timecode STRING  -- of the longest stretch: SMPTE, or HH:MM:SS.mmm without a frame rate
query_end_timecode STRING
video_start_timecode STRING
video_end_timecode STRING
query_start DOUBLE
query_end DOUBLE
video_start DOUBLE
video_end DOUBLE
seconds DOUBLE    -- of the upload, in all stretches
stretches STRING  -- each of them, as the upload's timecodes = the source's. None is allowed footage
speed DOUBLE
evalue DOUBLE
evidence DOUBLE
outcome STRING    -- facesig's own
verdict STRING
reviewer STRING
note STRING
decided STRING     -- in UTC, like the next two
first_seen STRING  -- the night that found the match
last_seen STRING
also_in STRING      -- other videos that hold the same footage
other_files STRING  -- in which the same upload came
query_footage STRING
