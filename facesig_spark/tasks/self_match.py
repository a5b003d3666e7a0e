"""How much evidence an exact copy of each video would give: the most that dedup can ever find."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from facesig_spark.signature.arrays import Signatures, cut
from facesig_spark.signature.packed import unpack
from facesig_spark.tasks.columns import Columns

# Most videos show with their first quartets that they have more than any threshold asks for.
OPENING_QUARTETS, PLENTY_NATS = 32, 80.0


def self_evidence(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for videos in map(pa.table, filter(len, batches)):
        start, end, quartets = (
            videos[name].to_numpy() for name in ("start_ms", "end_ms", "quartets")
        )
        share = np.minimum(1, OPENING_QUARTETS / np.maximum(quartets, 1))
        nats = _against_itself(cut(unpack(videos), start, start + (end - start) * share))
        if len(again := np.flatnonzero((nats < PLENTY_NATS) & (share < 1))):
            nats[again] = np.maximum(nats[again], _against_itself(unpack(videos, again)))
        yield {"video_id": videos["video_id"], "nats": nats}


def _against_itself(videos: Signatures) -> np.ndarray:
    from facesig_spark.matching.search import can_count, search
    from facesig_spark.matching.shortlist.pruning import SELF_JOIN

    # With persons of its own, each video meets only itself.
    apart = videos._replace(person=np.arange(len(videos.person)))
    found = search(apart, apart, pruning=SELF_JOIN)
    segments = found.segments[can_count(found)]
    nats = np.zeros(videos.size)
    np.maximum.at(nats, segments["query"], segments["nats"])
    return nats
