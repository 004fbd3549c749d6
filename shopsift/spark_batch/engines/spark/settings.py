"""Spark's settings for a job of many short stages, whose elements are whole Arrow tables.

All are defaults: the user's `spark-defaults.conf` and spark-submit's options come first.
"""

import os
import re

# This setting is the number of seconds for which a job waits while it has no executor.
WAIT = "spark.shopsift.executorWait"

_FOR_THE_JOB = {
    "spark.app.name": "shopsift",
    # A new Python process spends a second on imports, which is longer than most tasks take.
    "spark.python.worker.reuse": "true",
    # Spark compares this with the whole process's memory, libraries too, before it spills a group.
    "spark.python.worker.memory": "2g",
    # Java's serializer holds on to each element until it is reset, by default after 100.
    "spark.serializer.objectStreamReset": "1",
    "spark.network.maxRemoteBlockSizeFetchToMem": "64m",
    # Pickled tables are plain Arrow buffers, mostly of text.
    "spark.rdd.compress": "true",
    # Fetching a table is quicker than waiting three seconds for the executor that has it.
    "spark.locality.wait": "0s",
    # Executors' disks are freed only when the driver's JVM collects garbage, and it has little.
    "spark.cleaner.periodicGC.interval": "2min",
    "spark.log.level": "WARN",
    "spark.ui.showConsoleProgress": "false",
}
# Workers are told where the object storage is, but never given its keys: Spark's settings show in
# its logs, its web UI and `ps`.
_FOR_WORKERS = (
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_EC2_METADATA_DISABLED",
)


def is_submitted() -> bool:
    """Return whether spark-submit started this process, which then has a JVM and settings."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_local(master: str) -> bool:
    """Return whether all of Spark is on this machine."""
    return master.partition("[")[0] in ("local", "local-cluster")


def has_executors(master: str) -> bool:
    """Return whether tasks run in other JVMs than the driver's."""
    return master.partition("[")[0] != "local"


def default_settings(master: str) -> dict[str, str]:
    # Native threads need no setting: Spark sets each task's OMP_NUM_THREADS to `spark.task.cpus`,
    # and Arrow, OpenBLAS and scikit-learn follow it.
    settings = _FOR_THE_JOB | {
        # YARN and Kubernetes have queues to wait in, and machines to start.
        WAIT: "30" if master.startswith("spark://") or is_local(master) else "600",
        "spark.executor.memory": os.environ.get("SPARK_EXECUTOR_MEMORY", _executor_memory(master)),
    }
    if not is_submitted():
        settings["spark.ui.enabled"] = "false"
    if is_local(master):
        # Nothing but this machine has any business with a local job.
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    for name in _FOR_WORKERS:
        # An endpoint with `@` has a password in it.
        if (value := os.environ.get(name)) and "@" not in value:
            settings[f"spark.executorEnv.{name}"] = value
    return settings


def _executor_memory(master: str) -> str:
    # The last number of `local-cluster[2,1,1024]` is the megabytes that each worker has.
    workers = re.fullmatch(r"local-cluster\[.*,\s*(\d+)\s*\]", master)
    return f"{workers[1]}m" if workers else "2g"


def driver_memory(master: str) -> str:
    """Return the size of the driver's heap. A JVM that also runs the tasks needs more."""
    return f"{2048 if has_executors(master) else max(2048, 512 * (os.cpu_count() or 1))}m"
