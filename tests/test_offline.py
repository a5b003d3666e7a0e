"""With warm caches a whole run sends nothing: no connection out, and no name lookup.

It runs in a network namespace of its own, with loopback alone, and strace lists what it tries.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest
from faces.filming import film, frames, programme
from faces.zoo import fill_hub_cache

from facesig_spark.cache import cache_folder

ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
TRACED = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^}]*?"([\da-f.:]+)"')
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
DNS_PORT = 53
# Not what a user may have set: no proxy to hide behind, and nothing that turns telemetry off.
INHERITED = ("PATH", "HOME", "JAVA_HOME", "PYTHONPATH", "LANG", "TMPDIR")

RUN = """
from facesig_spark.cli import facesig
for line in ["ingest archive videos", "nightly archive videos --settle-seconds 0 --report a.html"]:
    assert not facesig(line.split(), standalone_mode=False)
"""


@pytest.fixture(scope="module", autouse=True)
def namespace():
    is_allowed = shutil.which("unshare") and not subprocess.call([*ISOLATED, *TRACED, "true"])
    if not is_allowed:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("this needs strace, ip, and leave to make a network namespace")


def attempts(program, folder, **settings):
    """The addresses that the program and all its children tried, but for Spark's own."""
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    command = [*ISOLATED, *TRACED, "-o", "trace", sys.executable, "-c", program]
    subprocess.run(command, cwd=folder, env=inherited | settings, check=True)
    tried = {(host, int(port)) for port, host in ADDRESS.findall((folder / "trace").read_text())}
    assert tried
    return {(host, port) for host, port in tried if host not in LOOPBACK or port == DNS_PORT}


def test_the_watch_sees_a_childs_connection_and_lookup(tmp_path):
    program = f"""
import os, socket
if not os.fork():
    socket.socket().connect_ex(("127.0.0.2", 443))
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"?", ("127.0.0.1", {DNS_PORT}))
else:
    os.wait()
"""
    assert attempts(program, tmp_path) == {("127.0.0.2", 443), ("127.0.0.1", DNS_PORT)}


def test_a_run_on_video_attempts_nothing(spark, models, tmp_path):
    """`spark` has fetched the jars."""
    cache = tmp_path / "cache"
    fill_hub_cache(models, cache)
    for folder in cache_folder("jars").parent.iterdir():
        if not (cache / folder.name).exists():
            (cache / folder.name).symlink_to(folder)
    (tmp_path / "videos").mkdir()
    film(tmp_path / "videos" / "a.mp4", frames(*programme(1, 3), fps=5))
    assert attempts(RUN, tmp_path, FACESIG_CACHE=str(cache)) == set()
    assert (tmp_path / "a.html").exists()
