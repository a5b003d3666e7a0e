"""How often pruning changes an answer, against the setting `exhaustive`."""

import pandas as pd
from bench import measure, scores

SEARCHES = ("pruned", "exhaustive")


def run(workloads):
    settings = {search: workloads.folder / f"{search}.toml" for search in SEARCHES}
    for search, file in settings.items():
        file.write_text(f"exhaustive = {str(search == 'exhaustive').lower()}")
    names = ("films-1000", "series", "soap-few-queries")
    rows = [row for name in names for row in _matches(workloads, name, settings)]
    return [pd.DataFrame([*rows, _pairs(workloads, "archive-small", settings)])]


def _matches(workloads, name, settings):
    folder, judged = workloads.ingested(name)[0], []
    for search, file in settings.items():
        inputs, out = (folder / "catalogue", folder / "queries.parquet"), folder / f"{search}.csv"
        measure.facesig("match", *inputs, "--out", out, "--settings", file)
        judged.append(scores.judged(folder, out))
    both = pd.concat(judged, axis=1, keys=SEARCHES)
    for length, rows in both.groupby(("pruned", "quartets")):
        pruned, exhaustive = rows.pruned, rows.exhaustive
        wrong = [(rows[search].elsewhere).sum() for search in SEARCHES]
        yield {
            "workload": f"{name}, {length} quartets",
            "answers": len(rows),
            "lost": (exhaustive.found & ~pruned.found).sum(),
            "gained": (pruned.found & ~exhaustive.found).sum(),
            "false, pruned / exhaustive": "{} / {}".format(*wrong),
        }


def _pairs(workloads, name, settings):
    folder, found = workloads.ingested(name)[0], []
    for search, file in settings.items():
        measure.facesig("dedup", folder / "catalogue", "--out", folder / search, "--settings", file)
        found.append(scores.pairs_in(folder / search))
    pruned, exhaustive = found
    return {
        "workload": f"{name}, pairs",
        "answers": len(pruned | exhaustive),
        "lost": len(exhaustive - pruned),
        "gained": len(pruned - exhaustive),
        "false, pruned / exhaustive": "",
    }
