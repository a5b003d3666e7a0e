-- The looks that gave a video's faces their persons. `maintain` erases those that no video needs.
-- A row counts only if `videos` has its id and batch.
video_id STRING
numbers ARRAY<BIGINT>  -- in looks.ddl
batch BIGINT
