"""Queries of every kind as signatures. Video libraries load only if there is video."""

from dataclasses import replace

from pyspark.sql import SparkSession

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.load import Inputs, Loaded, divided, load_quartets, united
from facesig_spark.pipelines.rights import footage
from facesig_spark.sources import ReadOptions
from facesig_spark.sources.failures import SetAside


def load_queries(
    spark: SparkSession, catalogue: Catalogue, inputs: Inputs, options: ReadOptions | None = None
) -> tuple[Loaded, list[SetAside]]:
    """Faces get the catalogue's persons, and nothing is written.

    A bad video is set aside. Any other bad input raises InputError, before a video is read.
    """
    options = options or ReadOptions()
    loaded, files, plan = divided(spark, inputs, options)
    loaded = loaded and footage.of_tables(loaded, options)
    if not files:
        assert loaded
        return loaded, plan.set_aside

    from facesig_spark.pipelines.video.extraction import extracted, survey
    from facesig_spark.pipelines.video.model_choice import ModelChoice
    from facesig_spark.pipelines.video.persons import recognised

    model = ModelChoice.of_catalogue(catalogue, options.models)
    surveyed, set_aside = survey(spark, files)
    quartets, set_aside = [], plan.set_aside + set_aside
    batches = []
    for batch in extracted(spark, surveyed, model, are_queries=True):
        batches.append((batch.motion, batch.clips))
        set_aside += batch.set_aside
        if batch.tracks:
            quartets.append(recognised(batch.tracks, catalogue))
    filmed = replace(
        load_quartets(spark, quartets),
        motion=united(*(motion for motion, _ in batches)),
        clips=united(*(clips for _, clips in batches)),
    )
    keys = ((one.file.video_id, one.digest, one.probe.frame_rate) for one in surveyed)
    filmed = footage.of_files(filmed, keys)
    return filmed + loaded if loaded else filmed, set_aside
