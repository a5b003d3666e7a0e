"""A Spark master, two workers, a Connect server and an S3 server, all on loopback."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from pyarrow.fs import S3FileSystem

from facesig_spark.settings import packaged

ROOT, BIN = Path(__file__).parents[2], Path(sys.executable).parent
HOST = "127.0.0.1"


def free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(command, port, log, **environment):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=output,
            env=os.environ | environment,
            cwd=log.parent,
            start_new_session=True,
        )
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()[-2000:]
            with suppress(OSError), socket.create_connection((HOST, port)):
                break
            time.sleep(0.2)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    weed = shutil.which("weed")
    assert weed, "needs SeaweedFS: conda install -c conda-forge seaweedfs"
    folder, port, secret = tmp_path_factory.mktemp("s3"), free_port(), secrets.token_hex(16)
    user = {
        "name": "test",
        "credentials": [{"accessKey": "test", "secretKey": secret}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    command = [
        weed,
        "server",
        f"-ip={HOST}",
        f"-ip.bind={HOST}",
        f"-dir={folder}",
        "-master.telemetry=false",
    ]
    command += [
        "-s3",
        f"-s3.port={port}",
        f"-s3.port.grpc={free_port()}",
        "-s3.port.iceberg=0",
        "-s3.config=users.json",
    ]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=40"]
    command += [
        f"-{part}.{kind}={free_port()}"
        for part in ("master", "volume", "filer")
        for kind in ("port", "port.grpc")
    ]
    environment = {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with serving(command, port, folder / "log"), pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        filesystem = S3FileSystem(
            endpoint_override=environment["AWS_ENDPOINT_URL"],
            region="us-east-1",
            allow_bucket_creation=True,
        )
        filesystem.create_dir("test/first")  # a bucket's first write takes seconds
        with filesystem.open_output_stream("test/first/write") as stream:
            stream.write(bytes(16))
        yield SimpleNamespace(filesystem=filesystem, secret=secret)


@pytest.fixture(scope="module")
def cluster(s3, tmp_path_factory):
    """Executors get their code and jars from what `make dist` built."""
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    master, site = f"spark://{HOST}:{port}", folder / "site"
    wheel = next((ROOT / "dist").glob("facesig-*.whl"))
    subprocess.run(
        [BIN / "pip", "install", "--quiet", "--no-deps", "--target", site, wheel], check=True
    )
    python = {"PYTHONPATH": str(site), "FACESIG_CACHE": str(folder / "cache")}
    subprocess.run(
        [sys.executable, "-m", "facesig_spark.matching.warm_up"],
        env=os.environ | python,
        cwd=folder,
        check=True,
    )
    spark = {
        "SPARK_LOCAL_IP": HOST,
        "PYSPARK_PYTHON": sys.executable,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    }
    spark["SPARK_DAEMON_JAVA_OPTS"] = "-Dspark.master.rest.enabled=false"
    spark["SPARK_SCALA_VERSION"] = "2.13"

    def daemon(name, port, *arguments, **environment):
        command = [
            BIN / "spark-class",
            f"org.apache.spark.deploy.{name}",
            "--host",
            HOST,
            "--port",
            port,
            "--webui-port",
            free_port(),
            *arguments,
        ]
        return serving(command, port, folder / f"{port}.log", **spark, **environment)

    conf = {
        "spark.executor.extraClassPath": f"{ROOT}/dist/jars/*",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executorEnv.PYTHONPATH": str(site),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        "spark.sql.shuffle.partitions": "4",
        "spark.databricks.delta.snapshotPartitions": "2",
        "spark.driver.host": HOST,
        "spark.ui.enabled": "false",
    }
    submit = [
        BIN / "spark-submit",
        "--master",
        master,
        "--properties-file",
        ROOT / "conf" / "cluster.conf",
        "--executor-memory",
        "1g",
        "--executor-cores",
        "1",
    ]
    submit += [
        "--driver-java-options",
        "-XX:TieredStopAtLevel=1",
        *(f"--conf={key}={value}" for key, value in conf.items()),
    ]

    @contextmanager
    def connect():
        port = free_port()
        own = packaged("spark.toml")["common"] | {
            "spark.connect.grpc.binding.address": HOST,
            "spark.connect.grpc.binding.port": port,
            "spark.hadoop.fs.s3a.endpoint": os.environ["AWS_ENDPOINT_URL"],
            "spark.hadoop.fs.s3a.endpoint.region": "us-east-1",
            "spark.hadoop.fs.s3a.path.style.access": "true",
        }
        command = [
            *submit,
            "--driver-class-path",
            f"{ROOT}/dist/jars/*",
            *(f"--conf={key}={value}" for key, value in own.items()),
        ]
        command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
        with serving(command, port, folder / "connect.log", **spark):
            yield f"sc://{HOST}:{port}"

    with ExitStack() as stack:
        stack.enter_context(daemon("master.Master", port))
        workers = []
        for name in ("one", "two"):
            size = ["--cores", 1, "--memory", "2g", "--work-dir", folder / name]
            worker = daemon(
                "worker.Worker",
                free_port(),
                *size,
                master,
                SPARK_LOCAL_DIRS=str(folder / f"{name}-disk"),
                **python,
            )
            workers.append(stack.enter_context(worker))
        yield SimpleNamespace(
            submit=submit, connect=connect, workers=workers, folder=folder, environment=spark
        )
