"""From files or a DataFrame of quartets to whole, checked signatures, read in Spark tasks."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark import sources
from facesig_spark.catalogue.schemas import columns
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import (
    Columns,
    as_columns,
    computed,
    map_batches,
    map_groups,
    numbered,
    parallelism,
)
from facesig_spark.signature.packed import PACKED, by_lane, from_quartets, merged, unpack
from facesig_spark.signature.quartets import MAX_QUARTETS_PER_VIDEO
from facesig_spark.signature.trusted import trusted_lanes
from facesig_spark.sources import ReadOptions, Split

Files = str | PathLike[str] | Sequence[str | PathLike[str] | Split]
Inputs = DataFrame | Files

SIGNATURE = ["video_id", "quartets", "start_ms", "end_ms", *PACKED]
SIGNATURE_DDL = ", ".join(f"{name} {columns('videos')[name]}" for name in SIGNATURE)
_NAMES = {"names": "ARRAY<STRING>", "per_video": "ARRAY<BOOLEAN>"}
BYTES_PER_TASK = 256 * 2**20


@dataclass(frozen=True)
class Loaded:
    signatures: DataFrame
    videos: int
    quartets: int


def load(
    spark: SparkSession, inputs: Inputs, options: ReadOptions | None, *, with_names: bool = False
) -> Loaded:
    """Raises InputError before anything is done with a bad input."""
    options = options or ReadOptions()
    names = [f"{name} {kind}" for name, kind in _NAMES.items() if with_names]
    schema = ", ".join([SIGNATURE_DDL, *names, "error STRING"])
    if isinstance(inputs, DataFrame):
        sources.check(inputs.limit(0).toArrow(), "the DataFrame", options)
        parts, tasks = map_batches(inputs, partial(_check, options), schema), None
    else:
        splits = _plan(inputs, options)
        tasks = max(parallelism(spark), -(-sum(split.size for split in splits) // BYTES_PER_TASK))
        parts = map_batches(_spread(spark, splits, tasks), partial(_read, options), schema)
    signatures = computed(
        map_groups(parts, "video_id", _merge, f"{schema}, trusted ARRAY<BOOLEAN>", tasks), now=False
    )
    videos, quartets, error = signatures.agg(
        F.count("*"), F.sum("quartets"), F.min("error")
    ).collect()[0]
    if error:
        raise InputError(error)
    return Loaded(signatures, videos, quartets or 0)


def _plan(inputs: Files, options: ReadOptions) -> list[Split]:
    given = [inputs] if isinstance(inputs, str | PathLike) else list(inputs)
    if given and all(isinstance(item, Split) for item in given):
        return [item for item in given if isinstance(item, Split)]
    return sources.plan([str(item) for item in given], options)


def _spread(spark: SparkSession, splits: list[Split], tasks: int) -> DataFrame:
    """One row a task. Dealing the largest first gives each about the same work."""
    splits = sorted(splits, key=lambda split: -split.size)
    tasks = min(tasks, len(splits))
    hands = F.array([F.lit(pickle.dumps(splits[task::tasks])) for task in range(tasks)])
    return spark.range(tasks, numPartitions=tasks).select(
        F.get(hands, F.col("id").cast("int")).alias("splits")
    )


def _read(options: ReadOptions, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    hands = (pickle.loads(hand) for batch in batches for hand in batch["splits"].to_pylist())
    return _packed(
        table for hand in hands for split in hand for table in sources.read(split, options)
    )


def _check(options: ReadOptions, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    return _packed(sources.check(pa.table(batch), "the DataFrame", options) for batch in batches)


def _packed(tables: Iterable[pa.Table]) -> Iterator[Columns]:
    """An error travels as a row: raised, Spark would retry it and bury it in a stack trace."""
    try:
        yield from map(from_quartets, filter(len, tables))
    except InputError as error:
        yield {"video_id": [""], "error": [str(error)]}


def _merge(parts: pa.Table) -> Columns:
    """A video's rows may have come from several files or batches."""
    if parts["error"].null_count < len(parts):
        return {"error": parts["error"].drop_null()}
    video = numbered(parts["video_id"])
    sizes = np.bincount(video, parts["quartets"].to_numpy())[video]
    if sizes.max() > MAX_QUARTETS_PER_VIDEO:
        name = parts["video_id"][sizes.argmax()].as_py()
        problem = f"video {name!r} has more than {MAX_QUARTETS_PER_VIDEO:,} quartets, the limit"
        return {"error": [problem]}
    parts = parts.drop_columns("error")
    is_split = np.bincount(video)[video] > 1
    if is_split.any():
        joined = pa.table(merged(parts.filter(is_split))).cast(parts.schema)
        parts = pa.concat_tables([parts.filter(~is_split), joined])
    signatures = unpack(parts)
    return {
        **as_columns(parts),
        "trusted": by_lane(signatures, pa.array(trusted_lanes(signatures))),
    }
