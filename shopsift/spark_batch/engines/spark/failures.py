"""Naming the cause of a failure on Spark in one line."""

import re

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from shopsift.errors import first_line

SPARK_ERRORS = (Py4JError, PySparkException)
SHIP_IT = "install it there or ship it, as docs/cluster.md shows"

# The first of these patterns that the stack trace has names the cause.
_CAUSES = {
    r"shopsift\.errors\.\w+: (.+)": "{}",
    r"No module named '?([\w.]+)": f"a worker's Python has no {{}}: {SHIP_IT}",
    r'Cannot run program "(.+?)"': "a worker cannot run {}: name its Python in PYSPARK_PYTHON",
    r"Python in worker has different version:? (\S+) than that in driver:? ([\d.]*\d)": (
        "a worker has Python {}, and the driver has {}: name another in PYSPARK_PYTHON"
    ),
    r"(Master must .*)": "{}",
    r"getSubject is (?:not )?supported|UnsupportedClassVersionError": (
        "this Spark does not run on this Java: name Java 17 in JAVA_HOME"
    ),
    r"All masters are unresponsive": "the master does not answer: is that its spark:// port?",
    r"Master removed our application: (\w+)": "the master ended the job as {}: see its log",
    r"most recent failure: .*ExecutorLostFailure.*Reason: (.+)": "executors keep dying: {}",
}


def cause_of(error: Exception | str) -> str:
    """Return one line that names the failure, out of Spark's Python and Java stack traces."""
    text = str(error)
    for pattern, wording in _CAUSES.items():
        if found := re.search(pattern, text):
            return wording.format(*found.groups())[:300]
    lines = re.findall(r'(?:^[:\s]*|: |" )[\w.]+(?:Error|Exception): (.+)$', text, re.MULTILINE)
    return str(lines[-1][:300]) if lines else first_line(Exception(text))
