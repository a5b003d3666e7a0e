video_a STRING
video_b STRING
a_start DOUBLE
a_end DOUBLE
b_start DOUBLE
b_end DOUBLE
speed DOUBLE  -- seconds of a for each second of b
evalue DOUBLE
face_evalue DOUBLE  -- what each kind of evidence gives by itself, where both videos have motion
motion_evalue DOUBLE
