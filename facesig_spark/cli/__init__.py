"""The command line. A verb imports Spark only once its arguments are known to be good."""

import logging
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from facesig_spark.cli.dedup import dedup
from facesig_spark.cli.enroll import enroll
from facesig_spark.cli.evaluate import evaluate
from facesig_spark.cli.export import export
from facesig_spark.cli.ingest import ingest
from facesig_spark.cli.match import match
from facesig_spark.cli.nightly import nightly
from facesig_spark.cli.report import report
from facesig_spark.cli.simulate import simulate
from facesig_spark.cli.status import status
from facesig_spark.cli.upkeep import forget, maintain, remove
from facesig_spark.errors import FacesigError
from facesig_spark.stages import LOG


@click.group(
    commands=[
        ingest,
        match,
        dedup,
        nightly,
        report,
        export,
        enroll,
        status,
        remove,
        forget,
        maintain,
        simulate,
        evaluate,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="facesig")
def facesig() -> None:
    """Find copies of video by who is on screen when.

    Exit status: 0 done, 1 failed, 2 bad usage or input, 3 done with some inputs set aside.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    if os.environ.get("FACESIG_TIMINGS"):
        LOG.setLevel(logging.INFO)
        LOG.addHandler(logging.StreamHandler())
    try:
        facesig(arguments, prog_name="facesig")
    except FacesigError as error:
        _fail(str(error), error.exit_status)
    except Exception as error:
        if os.environ.get("FACESIG_SPARK_LOG"):
            raise
        _fail(f"{_cause(error)}\nFor details, run again with FACESIG_SPARK_LOG=spark.log", 1)


def _cause(error: Exception) -> str:
    """Spark wraps a cause in pages of stack frames."""
    lines = [line for line in str(error).splitlines() if re.match(r"\S", line)] or [repr(error)]
    return (
        lines[-1][:600]
        if "Traceback" in str(error)
        else "\n".join(line[:600] for line in lines[:2])
    )


def _fail(message: str, exit_status: int) -> NoReturn:
    click.echo(f"facesig: {message}", err=True)
    sys.exit(exit_status)
