"""`make refit`: refits the search's constants, one at a time, and prints those that should move.

A constant is any decimal number in an assignment at the top of a module of `matching`; whole
numbers there are sizes and indices. Each trial compiles an altered copy of the package, which takes
up to a minute, so all of them take hours. Name some to try only those.
"""

import argparse
import ast
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

PACKAGE = Path(__file__).parents[2] / "facesig_spark"
FACTORS = (0.7, 1.4)
# Units, markers, promises to the user, and sizes that arrays depend on.
FIXED = {"MS", "NEVER", "UNSURPRISING", "LONGEST_WINDOW", "STANDARD", "DRIFT"}
FIXED |= {"SLOWEST", "FASTEST", "DECOY_SHARE", "ALIKE_RATIO", "FILM_TO_PAL", "NO_TAIL", "ROUNDING"}
FIXED |= {"STANDARD_PRIOR", "DRIFT_PRIOR"}  # they must sum to 1


class Constant(NamedTuple):
    file: Path  # within the package
    name: str
    index: int  # among the decimal numbers of its file


def numbers_in(source):
    """Each with the names that its statement assigns."""
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Assign):
            names = [n.id for n in ast.walk(statement.targets[0]) if isinstance(n, ast.Name)]
            for node in ast.walk(statement.value):
                if isinstance(node, ast.Constant) and isinstance(node.value, float):
                    yield names, node


def constants(package, wanted=()):
    for file in sorted((package / "matching").rglob("*.py")):
        for index, (names, node) in enumerate(numbers_in(file.read_text())):
            if node.value and not FIXED & {*names} and (not wanted or {*wanted} & {*names}):
                yield Constant(file.relative_to(package), ", ".join(names), index)


def scaled(source, index, factor):
    """The source with that number changed, its old value and its new one."""
    _, node = list(numbers_in(source))[index]
    lines, value = source.splitlines(keepends=True), float(f"{node.value * factor:.2g}")
    line = lines[node.lineno - 1]
    lines[node.lineno - 1] = f"{line[: node.col_offset]}{value}{line[node.end_col_offset :]}"
    return "".join(lines), node.value, value


def is_better(trial, so_far):
    """By two standard deviations of the paired losses, or constants would follow the noise."""
    return (so_far - trial).sum() > 2 * np.linalg.norm(so_far - trial)


def losses(folder, workloads):
    paths = os.pathsep.join([str(folder), str(Path(__file__).parents[1])])
    command = [sys.executable, "-m", "bench.losses", *map(str, workloads)]
    said = subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": paths})
    return np.array(said.split(), float)


def refit(folder, wanted, workloads, writes):
    copy = shutil.copytree(PACKAGE, folder / PACKAGE.name)
    so_far = losses(folder, workloads)
    print(f"loss {so_far.sum():.0f} on {len(so_far):,} queries", flush=True)
    for file, name, index in list(constants(copy, wanted)):
        best = source = (copy / file).read_text()
        for factor in FACTORS:
            altered, old, new = scaled(source, index, factor)
            if old < 1 <= new:
                continue  # it may be a share
            (copy / file).write_text(altered)
            trial, verdict = losses(folder, workloads), ""
            if is_better(trial, so_far):
                best, so_far, verdict = altered, trial, ", which is better"
            print(f"{file}, {name}: {old} as {new} loses {trial.sum():.0f}{verdict}", flush=True)
        (copy / file).write_text(best)
        if writes:
            (PACKAGE / file).write_text(best)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of constants; by default, all")
    parser.add_argument(
        "--workload",
        type=lambda path: Path(path).resolve(),
        action="append",
        default=[],
        help="a further one, of real data: a folder as `facesig simulate` writes it",
    )
    parser.add_argument("--write", action="store_true", help="put the better values in the source")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        refit(Path(scratch), arguments.names, arguments.workload, arguments.write)
