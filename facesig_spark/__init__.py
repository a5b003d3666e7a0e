"""Find copies of video by who is on screen when.

The verbs load on first use, so that the command line and Spark's workers start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facesig_spark.catalogue.folder import status as status
    from facesig_spark.errors import FacesigError as FacesigError
    from facesig_spark.errors import InputError as InputError
    from facesig_spark.evaluation.evaluate import evaluate as evaluate
    from facesig_spark.evaluation.options import Archive as Archive
    from facesig_spark.evaluation.options import Noise as Noise
    from facesig_spark.evaluation.options import Sampling as Sampling
    from facesig_spark.evaluation.options import Study as Study
    from facesig_spark.evaluation.simulate import simulate as simulate
    from facesig_spark.pipelines.dedup import dedup as dedup
    from facesig_spark.pipelines.export import export as export
    from facesig_spark.pipelines.ingest import ingest as ingest
    from facesig_spark.pipelines.match import match as match
    from facesig_spark.pipelines.nightly.night import nightly as nightly
    from facesig_spark.pipelines.report import picture as picture
    from facesig_spark.pipelines.report import report as report
    from facesig_spark.pipelines.upkeep.forget import forget as forget
    from facesig_spark.pipelines.upkeep.maintain import maintain as maintain
    from facesig_spark.pipelines.upkeep.remove import remove as remove
    from facesig_spark.pipelines.video.enroll import enroll as enroll
    from facesig_spark.runtime.session import session as session
    from facesig_spark.settings import Settings as Settings
    from facesig_spark.sources import ReadOptions as ReadOptions

_HOMES = {
    "Archive": "evaluation.options",
    "FacesigError": "errors",
    "InputError": "errors",
    "Noise": "evaluation.options",
    "ReadOptions": "sources",
    "Sampling": "evaluation.options",
    "Settings": "settings",
    "Study": "evaluation.options",
    "dedup": "pipelines.dedup",
    "enroll": "pipelines.video.enroll",
    "evaluate": "evaluation.evaluate",
    "export": "pipelines.export",
    "ingest": "pipelines.ingest",
    "match": "pipelines.match",
    "nightly": "pipelines.nightly.night",
    "picture": "pipelines.report",
    "report": "pipelines.report",
    "remove": "pipelines.upkeep.remove",
    "forget": "pipelines.upkeep.forget",
    "maintain": "pipelines.upkeep.maintain",
    "session": "runtime.session",
    "simulate": "evaluation.simulate",
    "status": "catalogue.folder",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
