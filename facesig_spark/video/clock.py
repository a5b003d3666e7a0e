"""When a video is looked at. Times count from its first frame."""

SAMPLE_MS = 200
# A window's frames are held in memory, and its result depends on no other window's.
WINDOW_MS = 5000
