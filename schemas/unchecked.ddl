-- Videos in which dedup would find no copy, unless its file were identical.
video_id STRING
reason STRING
