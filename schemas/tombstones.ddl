-- Forgotten names, which ingest drops.
salt BINARY
digest BINARY  -- SHA-256 of the salt and the name's key
batch BIGINT
