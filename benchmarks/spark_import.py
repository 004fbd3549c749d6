"""Measure the driver's share of an import on Spark, which bounds a cluster's gain. Needs Java.

python benchmarks/spark_import.py DATA
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import usage_of

# This prints the CPU time of the driver's Python alone, without the JVM and the workers.
DRIVER = """import atexit, runpy, sys, time
atexit.register(lambda: print(time.process_time(), file=sys.stderr))
runpy.run_module("shopsift", run_name="__main__")"""


def main(data: Path) -> None:
    archives = sorted(data.glob("shops/*/shop.warc.xz"))
    for options in ([], ["--master", "local[*]"]):
        with tempfile.TemporaryDirectory() as store:
            started = time.monotonic()
            command = [sys.executable, "-c", DRIVER, "import", *archives, "--store", store]
            used = usage_of([*command, *options])
        if used.status:
            sys.exit(used.said)
        *_, summary, driver = used.said.splitlines()
        print(f"{' '.join(options) or 'embedded'}: {summary}")
        print(f"  {time.monotonic() - started:.0f} s; the driver's CPU: {float(driver):.0f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
