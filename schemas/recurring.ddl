-- Titles, adverts and idents: one row for each, with one place at which to watch it.
video_id STRING
start DOUBLE
end DOUBLE
videos BIGINT  -- how many videos it was found in
