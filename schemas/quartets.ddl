-- One person's pulse series in one video. A row counts only if `videos` has its video_id and batch.
person BIGINT
video_id STRING
batch BIGINT
start_ms ARRAY<INT>  -- inline(arrays_zip(start_ms, end_ms, confidence)) gives flat rows
end_ms ARRAY<INT>
confidence ARRAY<FLOAT>
bucket INT  -- the partition: person modulo the catalogue's number of buckets
