"""PySpark's daemon of Python workers, without two costs that dwarf the tests' tiny tasks."""

import gc
import runpy
import sys


def collect_and_freeze(collect=gc.collect):
    """Collect garbage, as a worker does after each task, and never walk the survivors again."""
    collect()
    gc.freeze()


if __name__ == "__main__":
    # Spark's archives hold no bytecode, so each process would compile what is installed anyway.
    sys.path[:] = [each for each in sys.path if not each.endswith(("pyspark.zip", "-src.zip"))]
    gc.collect = collect_and_freeze
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
