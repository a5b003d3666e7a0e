-- What nightly runs found. See matches.ddl.
query_id STRING
video_id STRING
rank INT
accepted BOOLEAN
offset DOUBLE
speed DOUBLE
query_start DOUBLE
query_end DOUBLE
video_start DOUBLE
video_end DOUBLE
similarity DOUBLE
evalue DOUBLE
reason STRING
evidence DOUBLE
file STRING
run BIGINT
rechecked BOOLEAN  -- an earlier night's query, against a reference added since
outcome STRING
face_evalue DOUBLE
motion_evalue DOUBLE
query_footage STRING
query_frame_rate DOUBLE
