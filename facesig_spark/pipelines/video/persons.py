"""Who each track shows: tracks and the catalogue's looks to quartets."""

from collections.abc import Iterator, Mapping
from hashlib import blake2b

import numpy as np
import pyarrow as pa

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.faces.identities import STRANGER, Looks, admit, recognise, settle
from facesig_spark.faces.sightings import DIMENSIONS
from facesig_spark.faces.tracking import Tracks, quartets
from facesig_spark.pipelines.video import gallery
from facesig_spark.pipelines.video.strangers import STRANGER_PREFIX
from facesig_spark.signature.packed import binary_values
from facesig_spark.signature.persons import person_key
from facesig_spark.signature.quartets import QUARTETS


def label(tag: int) -> str:
    """Negative tags are the strangers of one query."""
    return f"{STRANGER_PREFIX} {-tag}" if tag < 0 else f"face-{tag:016x}"


def looks_of(catalogue: Catalogue) -> Iterator[Looks]:
    """Their persons are tags."""
    for block in gallery.committed(catalogue, "number", "tag", "embedding"):
        block = block.filter(block["number"].is_valid())
        yield Looks(block["number"].to_numpy(), block["tag"].to_numpy(), embeddings_of(block))


def embeddings_of(rows: pa.Table) -> np.ndarray:
    return binary_values(rows["embedding"], np.int8).reshape(-1, DIMENSIONS)


def recognised(videos: Mapping[str, Tracks], catalogue: Catalogue) -> pa.Table:
    """The quartets of queries. Each one's strangers are told apart, and match nobody."""
    tags = recognise(_embeddings(videos), looks_of(catalogue))
    return _quartets(
        videos, np.concatenate([*map(_apart, videos.values(), _of_each(videos, tags))])
    )


def _apart(tracks: Tracks, tags: np.ndarray) -> np.ndarray:
    """A track with any known face stays that person's. The others group as an ingest would."""
    is_strange = ~np.isin(tracks.track, tracks.track[tags != STRANGER])
    persons, _ = admit(tracks.embeddings[is_strange], [], 1)
    tags = tags.copy()
    tags[is_strange] = STRANGER - persons
    return tags


def admitted(
    videos: Mapping[str, Tracks], catalogue: Catalogue
) -> tuple[pa.Table, pa.Table, pa.Table]:
    """The quartets of videos to ingest, their new looks, and the looks that each one needs."""
    first_number = gallery.greatest(catalogue, "looks", "number") + 1
    claims, new = settle(_embeddings(videos), looks_of(catalogue), first_number)
    founders = new.number == new.person
    tags = dict(zip(new.number[founders].tolist(), map(_tag, new.embedding[founders]), strict=True))
    of_faces, of_looks = (
        [tags.get(person, person) for person in some.tolist()]
        for some in (claims.person, new.person)
    )
    looks = {
        "number": new.number,
        "tag": of_looks,
        "person": [person_key(label(tag)) for tag in of_looks],
        "embedding": [embedding.tobytes() for embedding in new.embedding],
    }
    numbers = pa.array(map(np.unique, _of_each(videos, claims.look)), pa.list_(pa.int64()))
    needs = pa.table({"video_id": list(videos), "numbers": numbers})
    return _quartets(videos, np.array(of_faces, np.int64)), pa.table(looks), needs


def _tag(first_look: np.ndarray) -> int:
    """Not the look's number: an export would then pass for other persons in another catalogue."""
    return int.from_bytes(blake2b(first_look.tobytes(), digest_size=8).digest()) >> 1


def _embeddings(videos: Mapping[str, Tracks]) -> np.ndarray:
    return np.concatenate([tracks.embeddings for tracks in videos.values()])


def _of_each(videos: Mapping[str, Tracks], faces: np.ndarray) -> list[np.ndarray]:
    return np.split(faces, np.cumsum([len(tracks.embeddings) for tracks in videos.values()])[:-1])


def _quartets(videos: Mapping[str, Tracks], tags: np.ndarray) -> pa.Table:
    rows: list[tuple] = []
    for (video_id, tracks), own in zip(videos.items(), _of_each(videos, tags), strict=True):
        found = quartets(tracks, own)
        if not len(found.person):
            rows.append((video_id, None, False, 0, 0, 0.0))
        for tag, start, end, confidence in zip(*(part.tolist() for part in found), strict=True):
            # Three decimals survive an export.
            rows.append((video_id, label(tag), False, start, end, round(confidence, 3)))
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=QUARTETS)
