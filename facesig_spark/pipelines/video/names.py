"""The enrolled names of a catalogue's faces, worked out afresh for each export."""

from collections import defaultdict

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.faces import require_extra
from facesig_spark.pipelines.video import gallery
from facesig_spark.signature.persons import person_key


def enrolled_names(spark: SparkSession, catalogue: Catalogue) -> DataFrame | None:
    """The key of each named `person`, and the key of the name, `enrolled`."""
    portraits = defaultdict(list)
    for block in gallery.committed(catalogue, "number", "embedding"):
        for row in block.filter(block["number"].is_null()).to_pylist():
            portraits[str(row["person"])].append(np.frombuffer(row["embedding"], np.int8))
    if not portraits:
        return None
    require_extra(catalogue.location.shown)

    from facesig_spark.faces.enrolment import name_persons
    from facesig_spark.pipelines.video.persons import label, looks_of

    named = name_persons(
        {key: np.array(own) for key, own in portraits.items()}, looks_of(catalogue)
    )
    rows = [(person_key(label(tag)), int(key)) for tag, key in named.items()]
    return spark.createDataFrame(rows, "person BIGINT, enrolled BIGINT")


def with_enrolled_name(persons: DataFrame, enrolled: DataFrame) -> DataFrame:
    """The table `persons` with an `enrolled_name`, null for most. `enrolled` is from above."""
    names = persons.selectExpr("person AS enrolled", "name AS enrolled_name")
    return persons.join(enrolled.join(names, "enrolled", how="inner"), "person", how="left")
