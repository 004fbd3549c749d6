"""Measure the driver's share of an import's CPU on Spark, which bounds a cluster's gain.

python -m benchmarks.spark_import DATA [MASTER]

It needs Java. On the default master, `local[*]`, one JVM is both the driver's and the executor's.
With `local-cluster[1,2,2048]`, the first JVM has the driver and the master, but runs no task.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from shopsift.store.folder import Store
from tests.spark_batch.stored_rows import stored_rows

DRIVER = "the driver's Python"


def imported(archives: list[Path], store: Path, *options: str) -> tuple[list[str], Counter[str]]:
    """Return an import's messages, and the CPU seconds of each kind of its processes.

    They are sampled, since nobody waits for Spark's. That misses the last moment of each.
    """
    command = [sys.executable, "-m", "shopsift", "import", *archives, "--store", store, *options]
    used: dict[int, tuple[str, float]] = {}
    with tempfile.TemporaryFile("w+") as output:
        driver = psutil.Popen(command, stderr=output, stdout=subprocess.DEVNULL)
        while driver.status() != psutil.STATUS_ZOMBIE:
            for process in driver.children(recursive=True):
                with suppress(psutil.Error):
                    used[process.pid] = (_kind_of(process, driver), sum(process.cpu_times()[:2]))
            time.sleep(0.5)
        used[driver.pid] = (DRIVER, sum(driver.cpu_times()[:2]))
        output.seek(0)
        said = output.read()
    if driver.wait():
        sys.exit(said)
    seconds = Counter[str]()
    for kind, its in used.values():
        seconds[kind] += its
    return [line for line in said.splitlines() if not line.endswith("%)")], seconds


def _kind_of(process: psutil.Process, driver: psutil.Process) -> str:
    if process.name() != "java":
        return "the workers' Python"
    return "the first JVM" if process.ppid() == driver.pid else "the executors' JVMs"


def main(data: str, master: str = "local[*]") -> None:
    archives = sorted(Path(data).glob("shops/*/shop.warc.xz"))
    with tempfile.TemporaryDirectory() as scratch:
        plain, spark = Path(scratch, "plain"), Path(scratch, "spark")
        messages, alone = imported(archives, plain)
        its_messages, seconds = imported(archives, spark, "--master", master)
        if its_messages != messages or stored_rows(Store(spark)) != stored_rows(Store(plain)):
            sys.exit("The import on Spark is not the plain one:\n" + "\n".join(its_messages))
    print(f"{len(archives)} archives, with the same messages and rows as without Spark")
    print(f"without Spark: {alone.total():.1f} s of CPU")
    print(f"{master}: {seconds.total():.1f} s of CPU")
    for kind, its in seconds.most_common():
        print(f"  {kind}: {its:.1f} s, {its / seconds.total():.1%}")
    print(f"{DRIVER} against the import without Spark: {seconds[DRIVER] / alone.total():.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
