-- What users have said about pairs. The two ids are in ascending order.
video_a STRING
video_b STRING
duplicates BOOLEAN
reviewer STRING
note STRING
decided BIGINT  -- when it was recorded, in microseconds
