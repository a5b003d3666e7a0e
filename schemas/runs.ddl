-- A row when a nightly run starts, and one when it ends. The second makes its other rows count.
run BIGINT  -- its start, in microseconds
finished BOOLEAN
inbox STRING
settings STRING      -- JSON
newest_batch BIGINT  -- of the catalogue: every query so far has met the videos up to this one
summary STRING       -- JSON, as `nightly --json` prints it
mount STRING         -- the mount point of an inbox on a disk
