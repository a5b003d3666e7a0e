-- All that reviewers have said of uploads. Of one footage and video, the latest holds.
query_footage STRING
video_id STRING     -- null for an upload in which nothing was found
video_batch BIGINT  -- a verdict lapses when its video is replaced
query_id STRING     -- under which it was reviewed
verdict STRING      -- copy, not a copy, or undecided, which takes the one before back
reviewer STRING
note STRING
decided BIGINT      -- when it was recorded, in microseconds
