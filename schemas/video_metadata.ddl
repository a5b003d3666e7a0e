-- One cell of the metadata of a video of the catalogue.
video_id STRING
name STRING  -- frame_rate is the --fps that a table was ingested with
value STRING
is_from_table BOOLEAN  -- from --metadata, which an .info.json doesn't override
