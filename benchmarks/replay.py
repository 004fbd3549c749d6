"""Serving a recorded shop on loopback."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replayed(data: Path, name: str) -> Iterator[str]:
    """Serve the recorded shop with this name, and yield its URL."""
    command = [sys.executable, "-B", "score/replay.py", f"shops/{name}/shop.warc.xz"]
    with subprocess.Popen(command, cwd=data, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
