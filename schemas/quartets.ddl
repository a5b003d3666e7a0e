-- One person's pulse series in one video. A row counts only if `videos` has its video_id and batch.
person BIGINT
video_id STRING
batch BIGINT
pulses ARRAY<STRUCT<start_ms: INT, end_ms: INT, confidence: FLOAT>>
bucket INT  -- the partition: person modulo the catalogue's number of buckets
