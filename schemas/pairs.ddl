video_a STRING
video_b STRING
relation STRING  -- duplicate, contains (a holds b) or overlaps
coverage_a DOUBLE
coverage_b DOUBLE
