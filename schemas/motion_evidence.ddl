-- What dedup has found by motion so far. See evidence.ddl. A hash is of the file's digest.
video_a STRING
video_b STRING
hash_a BIGINT
hash_b BIGINT
method STRING
offset DOUBLE  -- a's time = offset + speed * b's time
speed DOUBLE
b_start DOUBLE
b_end DOUBLE
nats DOUBLE
is_reframed BOOLEAN  -- one is cropped, padded, inset or mirrored
