"""The Spark session: embedded by default, or on the cluster that Spark's own options name."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import pyspark
from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.find_spark_home import _find_spark_home
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from facesig_spark.errors import FacesigError
from facesig_spark.pipelines.batches import is_local
from facesig_spark.pipelines.upkeep.scratch import scratch_folders
from facesig_spark.runtime import machine
from facesig_spark.runtime.java import check_java, class_archive, jars, java, s3_jars
from facesig_spark.settings import packaged
from facesig_spark.stages import stage
from facesig_spark.storage.s3 import HADOOP_CREDENTIALS, configured, hadoop_address

_DAEMON = "facesig_spark.runtime.daemon"
_S3_CLASS = "org/apache/hadoop/fs/s3a/S3AFileSystem.class"
_DELTA_CLASS = "io/delta/sql/DeltaSparkSessionExtension.class"


@stage("start")
def session(
    master: str | None = None,
    remote: str | None = None,
    conf: Mapping[str, str] | None = None,
    *,
    s3: bool = False,
    delta: bool = True,
) -> SparkSession:
    """A session with Delta, and S3 if asked. Under spark-submit, the submitted one.

    The verbs also run on a session without Delta.
    """
    profiles, conf = packaged("spark.toml"), dict(conf or {})
    if remote := remote or os.environ.get("SPARK_REMOTE"):
        return SparkSession.builder.remote(remote).config(map=dict(conf)).getOrCreate()
    if active := SparkSession.getActiveSession():
        return active
    if master:
        conf["spark.master"] = master
    if is_submitted := was_submitted():
        SparkContext._ensure_initialized()
        conf = dict(SparkConf().getAll()) | conf

    defaults = {
        "spark.app.name": "facesig",
        **profiles["common"],
        **(profiles["delta"] if delta else {}),
    }
    is_embedded = is_local(conf.get("spark.master", "local"))
    if is_embedded:
        os.environ["PYSPARK_PYTHON"] = sys.executable
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        defaults |= profiles["embedded"] | _sized_from_machine()
        # It needs this pyspark, and not the zipped one of another SPARK_HOME.
        if not is_submitted and Path(pyspark.__file__).parent == Path(_find_spark_home()):
            defaults["spark.python.daemon.module"] = _DAEMON
    conf = defaults | conf
    if not is_submitted:
        added = [*(jars() if delta else ()), *(s3_jars() if s3 else ())]
        paths = [*map(str, added), conf.get("spark.driver.extraClassPath")]
        conf["spark.driver.extraClassPath"] = os.pathsep.join(filter(None, paths))
        _launch_quietly(conf)
    else:
        added = _add_to_running_jvm(s3, delta)
    # Executors that have jars of their own, as `make dist` gives them, are sent none.
    if added and (is_submitted or not is_embedded) and "spark.executor.extraClassPath" not in conf:
        uris = [*(jar.as_uri() for jar in added), conf.get("spark.jars")]
        conf["spark.jars"] = ",".join(filter(None, uris))
    try:
        spark = SparkSession.builder.config(map=dict(conf)).getOrCreate()
    except Py4JJavaError:
        check_java()
        raise
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, partial(_interrupt, spark.sparkContext))
    if s3:
        _complete_s3_settings(spark)
    # Shuffle files hold names and embeddings, and Spark leaves their folders open to every user.
    for folder in scratch_folders(spark):
        Path(folder).chmod(0o700)
    return spark


def was_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _interrupt(context: SparkContext, *_: object) -> NoReturn:
    """As pyspark's handler, which in the middle of a call to Java may raise some other error."""
    with suppress(Exception):
        context.cancelAllJobs()
    raise KeyboardInterrupt


def _complete_s3_settings(spark: SparkSession) -> None:
    """Those that neither the user nor the platform has made. Keys stay out of Spark's conf."""
    hadoop = spark.sparkContext._jsc.hadoopConfiguration()
    for key, value in (hadoop_address(*configured(), "fs.s3a") | HADOOP_CREDENTIALS).items():
        if set(hadoop.getPropertySources(key) or ()) <= {"core-default.xml"}:
            hadoop.set(key, value)


def _sized_from_machine() -> dict[str, str]:
    cores, memory_mb = machine.cores(), machine.memory_bytes() >> 20
    # On few cores, optimising compilers and collector threads cost more than they give back:
    # the heavy work is in Python.
    options = (
        ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] if cores <= 4 else ["-XX:+UseParallelGC"]
    )
    options += [
        "-XX:InitialRAMPercentage=6",
        "-XX:ReservedCodeCacheSize=256m",
        "-Darrow.enable_unsafe_memory_access=true",
    ]
    if class_archive().exists():
        options.append(f'"-XX:SharedArchiveFile={class_archive()}"')
    return {
        "spark.master": f"local[{cores}]",
        "spark.driver.memory": f"{max(512, min(memory_mb // 3, 1500 * cores))}m",
        "spark.driver.defaultJavaOptions": " ".join(options),
        "spark.sql.shuffle.partitions": str(cores),
    }


def _launch_quietly(conf: dict[str, str]) -> None:
    """The JVM's chatter goes to the file named by FACESIG_SPARK_LOG, or nowhere."""
    if SparkContext._gateway:
        return
    java()
    path = os.environ.get("FACESIG_SPARK_LOG")
    with open(path, "a+") if path else tempfile.TemporaryFile("w+") as log:  # noqa: PTH123
        settings = SparkConf(loadDefaults=False).setAll(list(conf.items()))
        try:
            gateway = launch_gateway(settings, {"stdout": log, "stderr": log})
        except PySparkRuntimeError as error:
            check_java()
            log.seek(0)
            raise FacesigError(f"Spark did not start:\n{log.read()[-2000:]}") from error
    SparkContext._ensure_initialized(gateway=gateway)


def _add_to_running_jvm(s3: bool, delta: bool) -> list[Path]:
    """The jars that the platform lacks, so that spark-submit needs no --packages."""
    jvm = SparkContext._jvm
    assert jvm
    loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
    missing = jars() if delta and not loader.getResource(_DELTA_CLASS) else []
    if s3 and not loader.getResource(_S3_CLASS):
        missing += s3_jars()
    for jar in missing:
        loader.addURL(jvm.java.net.URL(jar.as_uri()))
    return missing
