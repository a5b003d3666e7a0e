query_id STRING
video_id STRING
rank INT
accepted BOOLEAN
offset DOUBLE  -- video time = offset + speed * query time
speed DOUBLE
query_start DOUBLE
query_end DOUBLE
video_start DOUBLE
video_end DOUBLE
similarity DOUBLE
evalue DOUBLE
reason STRING  -- why the row is rejected
evidence DOUBLE  -- nats; it still ranks matches whose e-value is too small for a double
assignment STRING  -- JSON: who in the video each of the query's persons is, where timing said so
outcome STRING  -- copy, not a copy, or unchecked: a copy might have been missed
face_evalue DOUBLE  -- what each kind of evidence gives by itself, for a query that has motion
motion_evalue DOUBLE
query_footage STRING  -- a key that follows the footage, whatever its id. Verdicts go by it
query_frame_rate DOUBLE
