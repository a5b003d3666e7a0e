-- Videos that no single other holds, but that several hold between them.
video_id STRING
coverage DOUBLE
sources ARRAY<STRING>
