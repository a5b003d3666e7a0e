"""What a scan runs over: the videos, and which probes may be compared with which of them."""

from typing import NamedTuple

import numpy as np

from facesig_spark.signature.arrays import Ints, Records, Signatures


class Videos(NamedTuple):
    signatures: Signatures
    extent: Records  # [video] of `lanes.EXTENT`
    slot: Ints  # [lane]: its person's number among the queries' persons, from 1; or else 0
    is_unnamed: np.ndarray  # [video]
    is_unknown: np.ndarray  # [slot]: no video shows this person


class Scope(NamedTuple):
    """A probe meets the videos numbered below its `before`, if it or the video is fresh."""

    before: Ints
    fresh_probe: np.ndarray
    fresh_video: np.ndarray
    is_part: np.ndarray  # [probe]: other probes cover more of its query
    is_unnamed: np.ndarray  # [probe]
    first_probe: Ints  # [video]: none below this one meets it
