-- The source of truth: one whole signature a row. The commit to this table makes a batch visible.
video_id STRING
batch BIGINT           -- the ingest that wrote it, as its time in microseconds
content_hash BIGINT
quartets INT           -- 0 for a video in which nobody appears
start_ms INT           -- the first start
end_ms INT             -- the last end
persons ARRAY<BIGINT>  -- ascending
counts ARRAY<INT>      -- each person's quartets, which follow in that order and then by start
starts BINARY          -- little-endian int32 milliseconds
ends BINARY
confidences BINARY     -- little-endian float32
