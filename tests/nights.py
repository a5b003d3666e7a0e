"""A small archive with an inbox, and a catalogue's whole visible state, for comparing runs."""

import pyarrow as pa
import pyarrow.parquet as pq
from footage import episode, noisy, part, table

import facesig_spark as facesig
from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue

REFERENCES = {f"e{n}": episode(n, 600) for n in range(6)} | {"e0-again": noisy(episode(0, 600))}
LATER = {"e1": episode(11, 600), "premiere": episode(50, 600)}  # e1 has other content
INBOX = {
    "copy": noisy(part(REFERENCES["e2"], 100, 300)),
    "leak": noisy(part(LATER["premiere"], 200, 400)),
    "original": episode(60, 400),
    "same-night": noisy(part(episode(60, 400), 50, 300)),
}
AT_ONCE = facesig.Settings.load(settle_seconds=0)


def write_inputs(filesystem, folder):
    """references.parquet, later.parquet, and a file for each query in inbox/."""
    files = {"references": REFERENCES, "later": LATER}
    files |= {f"inbox/{name}": {name: rows} for name, rows in INBOX.items()}
    filesystem.create_dir(f"{folder}/inbox")
    for name, videos in files.items():
        pq.write_table(pa.table(table(**videos)), f"{folder}/{name}.parquet", filesystem=filesystem)


def rows_of(spark, catalogue, name):
    return tables.read(spark, Catalogue(catalogue), name).toArrow().to_pandas()


def state(spark, catalogue):
    """All that a user can see, less the times of the runs and where the inbox lies."""
    results = rows_of(spark, catalogue, "results").drop(columns=["run", "file"])
    quartets = facesig.export(spark, catalogue).toArrow().to_pandas()
    return [rows.sort_values(list(rows)).to_csv(index=False) for rows in (quartets, results)]


def traces(catalogue, *secrets):
    """The files that hold any of the secrets, as text or as a value in compressed Parquet."""
    for file in catalogue.rglob("*"):
        if file.is_file():
            content = (
                str(pq.read_table(file).to_pylist())
                if file.suffix == ".parquet"
                else str(file.read_bytes())
            )
            if any(str(secret).lower() in content.lower() for secret in secrets):
                yield file
