"""Checked quartets: what every reader yields, and what is packed into signatures."""

import pyarrow as pa

# Times are int32 milliseconds, so the difference of two must fit as well.
MAX_SECONDS = 7 * 24 * 3600
MAX_QUARTETS_PER_VIDEO = 2_000_000

# A row with a null person only says that its video exists: a video may show nobody.
QUARTETS = pa.schema(
    [
        ("video_id", pa.dictionary(pa.int32(), pa.string())),
        ("person", pa.dictionary(pa.int32(), pa.string())),
        ("per_video", pa.bool_()),  # the label means nothing outside its own video
        ("start_ms", pa.int32()),
        ("end_ms", pa.int32()),
        ("confidence", pa.float32()),
    ]
)
