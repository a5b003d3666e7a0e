"""Reading video, a core for a core: beside vPDQ, beside decoding alone, and from a slow S3."""

import os
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from importlib.util import find_spec
from multiprocessing import get_context
from typing import NamedTuple

import av
import numpy as np
import pandas as pd
import pyarrow as pa
from av.video.reformatter import VideoReformatter
from bench import measure
from faces.zoo import zoo_models
from pyarrow.fs import LocalFileSystem
from video import slow_s3

import facesig_spark as facesig
from facesig_spark.faces.scanning import networks
from facesig_spark.signature.motion import THUMBNAIL, cell_means
from facesig_spark.sources.video_files import is_video
from facesig_spark.tasks.extraction import extract
from facesig_spark.video.decoding import samples
from facesig_spark.video.probing import Slice, probe

DISK = LocalFileSystem()
CORES = len(os.sched_getaffinity(0))
S3_DELAY_SECONDS = 0.03
CHECKED_MS = 10_000  # of six files, for each row's accuracy
# Encoding is slow, so a copy holds a few seconds from each original's middle, several times.
COPIED_SECONDS, REPEATS = 10, 4


class Format(NamedTuple):
    extension: str
    codec: str
    size: tuple[int, int]
    options: dict[str, str]
    pixels: str = "yuv420p"


FULL_HD = Format("mp4", "libx264", (1920, 1080), {"preset": "veryfast"})
LONG_GOP = {"g": "12", "bf": "2"}
XDCAM = LONG_GOP | {"b": "50M", "minrate": "50M", "maxrate": "50M", "bufsize": "17825792"}
X265 = {"preset": "ultrafast", "x265-params": "log-level=error"}
OTHER_FORMATS = {
    "MPEG-2 transport stream, 576p": Format("ts", "mpeg2video", (720, 576), LONG_GOP | {"b": "5M"}),
    "XDCAM HD422 in MXF": Format("mxf", "mpeg2video", (1920, 1080), XDCAM, "yuv422p"),
    "HEVC, 1080p": Format("mp4", "libx265", (1920, 1080), X265),
}


def run(workloads):
    if not workloads.footage.is_dir():
        print("extraction: name a folder of videos with --footage", file=sys.stderr)
        return []
    originals = sorted(file for file in workloads.footage.iterdir() if is_video(file.name))
    work = workloads.folder / f"extraction-{workloads.footage.name}"
    models = zoo_models(workloads.folder)
    return [_ingests(originals, work, models), _formats(originals, work, models)]


def _ingests(originals, work, models):
    full_hd = _copies(originals[::2], work / "1080p", FULL_HD)
    tiny = _copies(originals[:CORES], work / "tiny", FULL_HD._replace(size=(128, 72)), 0.25)
    rows = []
    with slow_s3.serving(originals[0].parent, S3_DELAY_SECONDS) as server:
        os.environ.update(server.environment)  # before Spark starts its workers
        spark = facesig.session()

        def ingest(source, count, has_faces):
            shutil.rmtree(work / "catalogue", ignore_errors=True)
            options = facesig.ReadOptions(models=models.embedder.parent)
            began = measure.clocks()
            done = facesig.ingest(
                spark, work / "catalogue", source, options=options, no_faces=not has_faces
            )
            assert done.added == count, done
            return measure.clocks() - began

        ingest(
            originals[: 2 * CORES], len(originals[: 2 * CORES]), True
        )  # each worker loads models
        fixed = {faces: ingest(tiny[0].parent, len(tiny), faces) for faces in (True, False)}
        for name, files in ("as it is", originals), ("scaled to 1080p", full_hd):
            seconds, vpdq = _seconds(files), _vpdq_seconds(files)
            runs = [(name, files[0].parent, faces) for faces in (True, False)]
            runs += [("as it is, on S3", f"s3://{slow_s3.BUCKET}", False)] * (files is originals)
            for footage, source, has_faces in runs:
                wall, cpu = ingest(source, len(files), has_faces) - fixed[has_faces]
                rows.append(
                    {
                        "footage": footage,
                        "faces": "yes" if has_faces else "no",
                        "seconds, less the fixed start": round(wall, 1),
                        "times real time a core": round(seconds / (wall * CORES), 1),
                        "vPDQ": round(seconds / vpdq, 1),
                        "times vPDQ": round(vpdq / (wall * CORES), 2),
                        "the same by CPU time": round(vpdq / cpu, 2),
                        **_accuracy(files, models if has_faces else None),
                    }
                )
        spark.stop()
    return pd.DataFrame(rows)


def _formats(originals, work, models):
    """Of one task's CPU time, as these files are too short to time through Spark."""
    rows = []
    for name, format in OTHER_FORMATS.items():
        (file,) = _copies(originals[len(originals) // 2 :][:1], work / name, format)
        seconds = sum(1 for _ in samples(pa.OSFile(str(file)), 0, None, 1000))
        row = {"times real time a core": name, **_accuracy([file], models)}
        for column, read in {
            "decoding alone": lambda file=file: _decode(file),
            "with faces": lambda file=file: extract(DISK, str(file), Slice(), models),
            "no faces": lambda file=file: extract(DISK, str(file), Slice(), None),
        }.items():
            began = measure.clocks()
            read()
            row[column] = round(seconds / (measure.clocks() - began)[1], 1)
        rows.append(row)
    return pd.DataFrame(rows)


def _seconds(files):
    return sum(probe(DISK, str(file)).length_ms for file in files) / 1000


def _vpdq_seconds(files):
    if not find_spec("vpdq"):
        return np.nan
    with ProcessPoolExecutor(CORES, get_context("fork")) as pool:
        return sum(pool.map(_hashing_seconds, files))


def _hashing_seconds(file):
    import vpdq

    began = time.process_time()
    vpdq.computeHash(str(file), seconds_per_hash=1, thread_count=1)
    return time.process_time() - began


def _decode(file):
    with av.open(file) as container:
        container.streams.video[0].cctx.thread_count = 1
        for _ in container.decode(video=0):
            pass


def _accuracy(files, models):
    """Against an exact decoder, and the detector run on every sample."""
    changes, faces = [], np.zeros(2)
    for file in files[:: -(-len(files) // 6)]:
        found = extract(DISK, str(file), Slice(0, CHECKED_MS), models)
        pictures = [picture for _, picture in samples(pa.OSFile(str(file)), 0, CHECKED_MS)]
        exact = cell_means(np.array([one.grey(THUMBNAIL, VideoReformatter()) for one in pictures]))
        changes.append(np.diff([found.levels, exact], axis=1).reshape(2, -1))
        if models:
            all_seen = list(map(len, networks(models)[0].faces(pictures)))
            seen = np.bincount(found.sightings.faces["time_ms"] // 200, minlength=len(pictures))
            faces += np.minimum(seen, all_seen).sum(), sum(all_seen)
    both = np.hstack(changes)
    correlation = np.corrcoef(np.sign(both) * np.sqrt(np.abs(both)))[0, 1]
    return {
        "motion, correlation": round(correlation, 3),
        "faces seen, %": round(100 * faces[0] / faces[1]) if faces[1] else np.nan,
    }


def _copies(originals, folder, format, seconds=COPIED_SECONDS):
    folder.mkdir(parents=True, exist_ok=True)
    copies = [folder / f"{file.stem}.{format.extension}" for file in originals]
    for original, copy in zip(originals, copies, strict=True):
        if not copy.exists():
            unfinished = folder.parent / f"unfinished.{format.extension}"
            _copy(original, unfinished, format, seconds)
            unfinished.rename(copy)
    return copies


def _copy(original, file, format, seconds):
    """At 25 frames a second."""
    start_ms, count, packets = _seconds([original]) * 500 // 40 * 40, int(seconds * 25), []
    shown = samples(pa.OSFile(str(original)), int(start_ms), int(start_ms) + 40 * count, 40)
    with av.open(file, "w") as container:
        stream, scaler = container.add_stream(format.codec, 25, format.options), VideoReformatter()
        (stream.cctx.width, stream.cctx.height), stream.cctx.pix_fmt = format.size, format.pixels
        for number, (_, picture) in enumerate(shown):
            frame = scaler.reformat(picture.frame, *format.size, format.pixels, threads=1)
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 25), 0
            packets += stream.encode(frame)
        packets += stream.encode()
        for shift in range(0, REPEATS * len(packets), len(packets)):
            for packet in packets:
                again = av.Packet(bytes(packet))
                again.pts, again.dts, again.duration = packet.pts + shift, packet.dts + shift, 1
                again.stream, again.time_base = stream, Fraction(1, 25)
                again.is_keyframe = packet.is_keyframe
                container.mux(again)
