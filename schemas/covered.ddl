-- Videos that no single other holds, but that several hold between them. No source is listed itself.
video_id STRING
coverage DOUBLE
sources ARRAY<STRING>
path STRING
bytes BIGINT
