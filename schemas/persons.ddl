-- The only table that holds names.
person BIGINT  -- a hash of the normalised name and the scope
name STRING    -- as it was first ingested
scope STRING   -- the one video in which the name holds, or null for all
batch BIGINT
