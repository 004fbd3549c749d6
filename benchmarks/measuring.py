"""Measuring a command's time and peak memory. Needs POSIX."""

import compileall
import io
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT, RELEASE = Path(__file__).parent.parent, "a84dad5"
# A small process starts the command, since a child's peak memory includes its parent's.
_PARENT = """import resource, subprocess, sys
if most := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_CPU, (most, most))
status = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss)"""


class Usage(NamedTuple):
    status: int
    said: str
    cpu_seconds: float
    # This is the peak memory of the command's largest process.
    megabytes: float


def usage_of(
    words: Sequence[object], folder: Path | None = None, max_cpu_seconds: int = 0
) -> Usage:
    command = [sys.executable, "-c", _PARENT, *map(str, (max_cpu_seconds, *words))]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    status, seconds, peak = done.stdout.split()
    unit = 1024**2 if sys.platform == "darwin" else 1024
    return Usage(int(status), done.stderr, float(seconds), int(peak) / unit)


def measured(words: Sequence[object], folder: Path | None = None) -> Usage:
    """Return the usage of a command that must succeed."""
    used = usage_of(words, folder)
    if used.status:
        sys.exit(f"failed: {words}\n{used.said[-2000:]}")
    return used


def measure_command(words: Sequence[object]) -> tuple[float, float]:
    """Return a command's CPU seconds and peak megabytes. The command must succeed."""
    used = measured(words)
    return used.cpu_seconds, used.megabytes


def measure(*words: object) -> tuple[float, float]:
    return measure_command([sys.executable, "-m", "shopsift", *words])


def unpack_release(folder: Path) -> Path:
    """Return a folder with the release's package, in which `python -m shopsift` runs it.

    Both it and today's package are compiled, so that neither is timed while compiling. Needs git.
    """
    command = ["git", "-C", str(ROOT), "archive", RELEASE, "shopsift"]
    archive = subprocess.run(command, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "release", filter="data")
    for code in (folder / "release", ROOT):
        compileall.compile_dir(code / "shopsift", quiet=1)
    return folder / "release"
