"""Video files on their way into a catalogue: which are new, and each batch ready to commit."""

from collections.abc import Iterator

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.load import Loaded, load_quartets
from facesig_spark.pipelines.video import gallery
from facesig_spark.pipelines.video.aside import SetAside
from facesig_spark.pipelines.video.extraction import extracted, survey
from facesig_spark.pipelines.video.model_choice import ModelChoice
from facesig_spark.pipelines.video.persons import admitted
from facesig_spark.sources import Split


class Intake:
    """For the catalogue's one writer."""

    def __init__(
        self, spark: SparkSession, catalogue: Catalogue, files: list[Split], model: ModelChoice
    ) -> None:
        gallery.refuse_another_model(catalogue, model.identifier)
        self._spark, self._catalogue, self._model = spark, catalogue, model
        known, surveyed = self._known(files), survey(spark, files)
        self._pending = [
            item for item in surveyed if item.digest not in known.get(item.file.video_id, ())
        ]
        self.unchanged = len(files) - len(self._pending)
        self.conflicts = [
            item.file.video_id
            for item in self._pending
            if item.file.video_id in known and not item.fault
        ]
        self.set_aside: list[SetAside] = []

    def _known(self, files: list[Split]) -> dict[str, list[str]]:
        """The files that each known video was extracted from."""
        given = self._spark.createDataFrame([(file.video_id,) for file in files], "video_id STRING")
        videos, sources = (
            tables.read(self._spark, self._catalogue, name) for name in ("videos", "video_files")
        )
        return dict(
            videos.join(given, "video_id", how="left_semi")
            .join(sources, ["video_id", "content_hash"], how="left")
            .groupBy("video_id")
            .agg(F.collect_set("digest"))
            .collect()
        )

    def batches(self) -> Iterator[tuple[Loaded, DataFrame | None, DataFrame]]:
        """Signatures, new looks and files' digests. Commit each before asking for the next."""
        spark, digests = self._spark, {item.file.video_id: item.digest for item in self._pending}
        for batch in extracted(spark, self._pending, self._model):
            self.set_aside += batch.set_aside
            if batch.tracks:
                quartets, looks = admitted(batch.tracks, self._catalogue)
                model = F.lit(self._model.identifier)
                files = [(video_id, digests[video_id]) for video_id in batch.tracks]
                yield (
                    load_quartets(spark, [quartets]),
                    spark.createDataFrame(looks).withColumn("model", model) if looks else None,
                    spark.createDataFrame(files, "video_id STRING, digest STRING"),
                )
