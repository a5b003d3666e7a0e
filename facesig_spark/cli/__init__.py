"""The command line. A verb imports Spark only once its arguments are known to be good."""

import logging
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from facesig_spark.cli.dedup import dedup
from facesig_spark.cli.enroll import enroll
from facesig_spark.cli.evaluate import evaluate
from facesig_spark.cli.export import export
from facesig_spark.cli.ingest import ingest
from facesig_spark.cli.match import match
from facesig_spark.cli.nightly import nightly
from facesig_spark.cli.report import report
from facesig_spark.cli.rights import allow, claims, verdicts
from facesig_spark.cli.simulate import simulate
from facesig_spark.cli.status import status
from facesig_spark.cli.upkeep import forget, maintain, remove
from facesig_spark.errors import FacesigError
from facesig_spark.stages import LOG


class _Verbs(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BaseException as error:
            if isinstance(error, FacesigError) or not _was_interrupted(error):
                raise
            raise FacesigError("interrupted. Run the same command again to finish it") from None


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C breaks off a call to Java, and what cleans up after it may fail in turn."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


@click.group(
    cls=_Verbs,
    commands=[
        ingest,
        match,
        dedup,
        nightly,
        report,
        verdicts,
        allow,
        claims,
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
    if not os.environ.get("FACESIG_SPARK_LOG"):
        # Py4J logs a traceback for every broken call, and prints it unless there is a handler.
        logging.getLogger().addHandler(logging.NullHandler())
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
