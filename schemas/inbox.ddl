-- Each version of each inbox file that a run dealt with.
file STRING
size BIGINT
modified_ns BIGINT
reason STRING  -- why it was set aside; null if it was matched
run BIGINT
read_with STRING  -- a digest of the reading options. With others, a file set aside is tried again
