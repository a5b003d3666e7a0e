"""Java, and the jars that Spark lacks."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from pyspark.find_spark_home import _find_spark_home

from facesig_spark.cache import cache_folder
from facesig_spark.errors import FacesigError

OLDEST_JAVA = 17
# What the Hadoop inside Spark 4.2 was built with.
S3_JARS = [
    "org.apache.hadoop:hadoop-aws:3.5.0",
    "software.amazon.awssdk:bundle:2.35.4",
    "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1",
]


def java() -> str:
    """The one that Spark will use."""
    home = os.environ.get("JAVA_HOME")
    found = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    if not found:
        raise _needs_java(f"JAVA_HOME is {home}, which has none" if home else "none was found")
    return found


def check_java() -> None:
    banner = subprocess.run([java(), "-version"], capture_output=True, text=True).stderr
    release = re.search(r'version "(\d+)', banner)
    if not release or int(release[1]) < OLDEST_JAVA:
        raise _needs_java(f"{java()} says: {banner.splitlines()[0] if banner else 'nothing'}")


def _needs_java(problem: str) -> FacesigError:
    installers = {
        "apt-get": "sudo apt-get install default-jre-headless",
        "dnf": "sudo dnf install java-21-openjdk-headless",
        "brew": "brew install --cask temurin@21",
    }
    commands = (command for tool, command in installers.items() if shutil.which(tool))
    command = next(commands, "conda install -c conda-forge openjdk=21")
    return FacesigError(
        f"Spark needs Java {OLDEST_JAVA} or later, and {problem}. Install it with:\n    {command}"
    )


def class_archive() -> Path:
    """Spark's classes, parsed ahead: seconds off every run. Java ignores a stale archive."""
    return Path(sys.prefix, "share", "facesig", "spark-classes.jsa")


def jars(*, s3: bool = False) -> list[Path]:
    """Fetched from Maven Central once. Their other dependencies are Spark's own, or unused."""
    delta, spark = version("delta-spark"), version("pyspark").rpartition(".")[0]
    wanted = [f"io.delta:delta-spark_{spark}_2.13:{delta}", f"io.delta:delta-storage:{delta}"]
    return [_cached(*name.split(":")) for name in wanted + (S3_JARS if s3 else [])]


def _cached(group: str, artifact: str, release: str) -> Path:
    jar = cache_folder("jars") / f"{artifact}-{release}.jar"
    if jar.exists():
        return jar
    check_java()
    print(f"Fetching {jar.name} (once)", file=sys.stderr)
    ivy = next(Path(_find_spark_home(), "jars").glob("ivy-*.jar"))
    with tempfile.TemporaryDirectory(dir=jar.parent) as scratch:
        command = [java(), f"-Divy.home={scratch}", "-jar", str(ivy), "-notransitive"]
        command += ["-dependency", group, artifact, release, "-confs", "master"]
        command += ["-retrieve", "[artifact].[ext]"]
        if subprocess.run(command, cwd=scratch, capture_output=True).returncode:
            raise FacesigError(
                f"{group}:{artifact}:{release} could not be fetched from Maven Central. "
                f"Without a network, put that jar at {jar}"
            )
        return Path(scratch, f"{artifact}.jar").replace(jar)
