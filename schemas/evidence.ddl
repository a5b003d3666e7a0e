-- What dedup has found so far, before any decision. A row with no video_a says that b was searched,
-- and has the nats that an exact copy of it would give.
video_a STRING  -- the longer video
video_b STRING
hash_a BIGINT
hash_b BIGINT
method STRING   -- evidence from another method is searched again
a_start DOUBLE
a_end DOUBLE
b_start DOUBLE
b_end DOUBLE
speed DOUBLE
nats DOUBLE
strangers FLOAT  -- the share of its pulses whose persons the other side does not show
guest TINYINT  -- a short code for the foremost of them in a
is_sharp BOOLEAN  -- its cuts agree to a tenth of a second
