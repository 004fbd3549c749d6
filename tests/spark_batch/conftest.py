"""A standalone Spark cluster on loopback, and a driver's JVM that tests share."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

import shopsift

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.master.rest.enabled": "false",
    "spark.ui.enabled": "false",
    "spark.executor.memory": "512m",
    # The checkout under test, whichever one is installed, and any other PySpark on the path.
    "spark.executorEnv.PYTHONPATH": os.pathsep.join(
        filter(None, [str(Path(shopsift.__file__).parent.parent), os.environ.get("PYTHONPATH")])
    ),
    "spark.shopsift.executorWait": "200",
    "spark.shuffle.io.maxRetries": "0",
}


class Cluster:
    def __init__(self, folder):
        from pyspark.find_spark_home import _find_spark_home

        self.folder, self.workers, self._started = folder, {}, []
        self.bin = Path(_find_spark_home(), "bin")
        (folder / "spark-defaults.conf").write_text(
            "".join(f"{k} {v}\n" for k, v in SETTINGS.items())
        )
        self.environment = {
            "SPARK_HOME": str(self.bin.parent),
            "SPARK_CONF_DIR": str(folder),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            # These JVMs live for seconds, and would spend most of them compiling.
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        }
        self.url = None

    def with_workers(self, count):
        """Return the master's URL, once it has that many workers of one core."""
        if self.url is None:
            master, log = self._start("master.Master")
            self.url = _awaited(r"Starting Spark master at (spark://\S+)", master, log)[1]
        while len(self.workers) > count:
            self.kill(next(iter(self.workers)))
        new = []
        while len(self.workers) < count:
            home = self.folder / f"worker-{len(self._started)}"
            size = ("--cores", "1", "--memory", "4g", "--work-dir", home)
            new.append(self._start("worker.Worker", *size, self.url, SPARK_LOCAL_DIRS=str(home)))
            self.workers[home] = new[-1][0]
        for worker, log in new:
            _awaited("Successfully registered with master", worker, log)
        return self.url

    def kill(self, home):
        """Kill a worker and its executor without warning, as when the machine dies."""
        _kill(self.workers.pop(home))

    def stop(self):
        for process in self._started:
            _kill(process)

    def _start(self, kind, *words, **variables):
        log = self.folder / f"{len(self._started)}.log"
        command = [self.bin / "spark-class", f"org.apache.spark.deploy.{kind}"]
        command += ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0", *words]
        # A worker has nothing of the driver's but what Spark brings it.
        own = {k: v for k, v in os.environ.items() if not re.match("AWS_|OMP_|PYTHONPATH", k)}
        with log.open("wb") as file:
            process = subprocess.Popen(
                command,
                env=own | variables,
                cwd=self.folder,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        self._started.append(process)
        return process, log


def _awaited(pattern, process, log):
    deadline = time.monotonic() + 200
    while not (found := re.search(pattern, log.read_text())):
        assert process.poll() is None, log.read_text()
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)
    return found


def _kill(process):
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def cluster(java, tmp_path_factory):
    if os.name != "posix":
        pytest.skip("the cluster is started with Spark's shell scripts")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.environment.items():
            patch.setenv(name, value)
        try:
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def spark_settings(cluster):
    """The user's own settings, as a Java map, for drivers in this process. They share one JVM."""
    from shopsift.spark_batch.engines.spark import session

    properties = session._JVM.gateway("local").jvm.System.getProperties()
    # The JVM read its settings when it started, and an earlier test may have changed them.
    properties.update(SETTINGS)
    # Drivers in other processes, as under spark-submit, keep PySpark's own daemon.
    properties["spark.python.daemon.module"] = "tests.spark_batch.quick_daemon"
    return properties
