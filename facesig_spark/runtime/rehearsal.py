"""Runs the main verbs on a tiny catalogue, while Java archives the classes that they load."""

import tempfile
from pathlib import Path

from pyspark import SparkContext

from facesig_spark import dedup, ingest, match, remove, session
from facesig_spark.pipelines.output import write
from facesig_spark.runtime.java import class_archive

if __name__ == "__main__":
    class_archive().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=class_archive().parent) as scratch:
        draft, videos = Path(scratch, "classes.jsa"), Path(scratch, "videos.csv")
        rows = (f"{video},{video},{n * n},{n * n + 1}" for video in range(8) for n in range(9))
        videos.write_text("\n".join(["video_id,person,start,end", *rows]))
        spark = session(
            conf={"spark.driver.extraJavaOptions": f'"-XX:ArchiveClassesAtExit={draft}"'}
        )
        ingest(spark, Path(scratch, "catalogue"), videos)
        query = spark.read.csv(str(videos), header=True).where("video_id = 0")
        write(match(spark, Path(scratch, "catalogue"), query), Path(scratch, "matches.csv"))
        dedup(spark, Path(scratch, "catalogue"))
        remove(spark, Path(scratch, "catalogue"), "0")
        spark.stop()

        assert SparkContext._gateway
        SparkContext._gateway.proc.communicate()  # Java exits when its input closes
        if draft.exists():  # not every Java can make one
            draft.replace(class_archive())
