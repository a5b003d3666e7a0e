"""A small series, and the search and decision on it without Spark."""

import pyarrow as pa
from footage import episode, signatures

from facesig_spark.settings import Settings
from facesig_spark.signature.packed import pack
from facesig_spark.tasks.decisions import decide
from facesig_spark.tasks.searches import find_copies

SERIES = [episode(seed) for seed in range(30)]
SOURCE = SERIES[7]


def packed(videos):
    """As a task gets them. A video's id is its number."""
    ids = [f"{number:05}" for number in range(len(videos))]
    return pa.table({"video_id": ids, **pack(signatures(*videos))})


def gathered(findings):
    """As the shuffle delivers them: one table, with nulls for what a part leaves out."""
    table = pa.concat_tables(map(pa.table, findings), promote_options="default")
    return table.cast(pa.schema(map(_of_any_width, table.schema)))


def _of_any_width(field):
    return field.with_type(pa.binary()) if pa.types.is_fixed_size_binary(field.type) else field


def accepted(queries, videos=SERIES, **flags):
    """The accepted rows of `match`, with `query` and `video` as numbers."""
    settings = Settings.load(**flags)
    findings = gathered(find_copies(settings, packed(queries), packed(videos)))
    rows = pa.table(decide(settings, False, findings)).to_pandas().query("accepted")
    return rows.assign(query=rows.query_id.astype(int), video=rows.video_id.astype(int))


def copies(query, videos=SERIES, **flags):
    return accepted([query], videos, **flags).sort_values("query_start")


def bounds(rows):
    return rows[["query_start", "query_end"]].to_numpy().ravel().tolist()
