"""Videos that several others hold between them. Those others then stay."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from facesig_spark.tasks.advice.holdings import Holding, objection

LEAST_COVERAGE = 0.85  # so that many small gaps don't add up


def covered_rows(
    videos: Mapping[str, Holding], keepers: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    """The worst go first. Of the double bills A+B, C+D, A+C and B+D, two are covered."""
    groups = defaultdict(list)
    for spare, keeper in keepers.items():
        groups[keeper].append(videos[spare])
    leaving = set(keepers)
    needed: set[str] = set()
    for video in sorted(videos.values(), key=lambda video: video.preference, reverse=True):
        name = video.video_id
        if name in leaving or name in needed or video.is_in_one_other or video.is_gone:
            continue
        replaced = [video, *groups[name]]  # its spare copies rest on it
        sources = [
            other
            for other in sorted(video.shared.keys() - leaving - {*video.duplicates})
            if not any(objection(one, videos[other]) for one in replaced)
        ]
        coverage = 1 - sum(video.gaps(sources)) / max(video.seconds, 1e-3)
        if len(sources) > 1 and video.is_whole_in(sources) and coverage >= LEAST_COVERAGE:
            leaving.add(name)
            needed.update(sources)
            yield {"video_id": name, "coverage": round(coverage, 4), "sources": sources} | {
                "path": video.path,
                "bytes": video.bytes,
            }
