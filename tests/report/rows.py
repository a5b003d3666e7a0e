"""A page's content, made without Spark."""

import numpy as np

from facesig_spark.reporting.content import Summary

SUMMARY = Summary("match", "Some copies", [], {})


def lane(person, name, *times):
    steps = np.diff(np.array(times) * 1000, prepend=0).tolist()
    return {
        "person": person,
        "name": name,
        "enrolled": None,
        "is_local": person < 0,
        "steps": steps,
    }


def segment(query_start=0, query_end=40, offset=100, speed=1.25, **more):
    found = {"query_start": query_start, "query_end": query_end, "offset": offset, "speed": speed}
    found |= {"video_start": offset + speed * query_start, "video_end": offset + speed * query_end}
    return found | {"evalue": 1e-9, "margin": 20} | more


def pair(query_id, video_id="film", mine=(), theirs=(), segments=None, **changes):
    """Unless changed, 0-40 s of the query are 100-150 s of the video."""
    segments = segments or [segment()]
    found = {"query_key": query_id, "query_id": query_id, "video_id": video_id, "seconds": 40}
    found |= {"outcome": "copy", "is_copy": True, "query_extent": [0, 90], "video_extent": [0, 600]}
    found |= {"segments": segments, "segment_count": len(segments), "query_footage": query_id}
    for side, lanes in (("query", mine), ("video", theirs)):
        if lanes:
            found[f"{side}_drawing"] = {"lanes": lanes, "until": None}
    return found | changes


def near_miss(query_id):
    return pair(query_id, outcome="not a copy", is_copy=False, reason="no better than chance")


def alone(query_id, outcome="unchecked", reason="too plain to identify", **changes):
    found = {"query_key": query_id, "query_id": query_id, "query_footage": query_id}
    found |= {"outcome": outcome, "is_copy": False, "reason": reason, "segments": []}
    return found | changes
