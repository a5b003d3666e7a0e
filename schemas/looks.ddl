-- The only table that holds embeddings, which are biometric data.
-- A row counts only if `videos` has its batch or a later one.
number BIGINT     -- in order of arrival, never used twice; null for an enrolled portrait
tag BIGINT        -- in the person's label, face-<tag in hexadecimal>; null for a portrait
person BIGINT     -- the key of that label, or of the portrait's name
embedding BINARY  -- 128 int8; null, like the tag and person, if its batch was abandoned
model STRING
batch BIGINT      -- 0 for a portrait
