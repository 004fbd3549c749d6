"""Runs `python -m MODULE` in a fork of a process that has the slow libraries loaded.

Most of a short command's time goes on imports. A fork is still a process of its own, which imports
shopsift afresh and exits as Python does. Run as a script, this file is the process that forks.
"""

import atexit
import gc
import json
import os
import re
import runpy
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict, deque
from contextlib import suppress
from importlib import import_module
from pathlib import Path

# macOS's system libraries do not survive a fork.
ENABLED = sys.platform == "linux" and os.environ.get("SHOPSIFT_TEST_FORKS") != "0"

# The server imports these. DuckDB is left out because a fork would lack its threads, and Twisted's
# reactor because each crawl installs its own.
_LIBRARIES = """
    chardet click extruct filelock ftfy jinja2 json_repair lxml.cssselect lxml.html numba
    openpyxl price_parser protego pyarrow.compute pyarrow.parquet pybloom_live rapidfuzz rich.live
    rich.table scipy.sparse scrapy.cmdline scrapy.core.downloader.handlers.http11
    scrapy.downloadermiddlewares.cookies scrapy.extensions.feedexport
    scrapy.extensions.remote_control scrapy.extensions.telnet simhash sklearn.ensemble
    sklearn.linear_model stdnum warcio xlsxwriter
""".split()  # noqa: SIM905
# Python and the libraries read these variables at start-up, which is before the fork. So each set
# of their values has servers of its own.
_READ_AT_START = re.compile("PYTHON|LANG|LC_|TZ$|OMP_|OPENBLAS_|ARROW_|TLDEXTRACT_")
# Forks share their server's hash seed. Servers take turns, so that a command cannot pass by
# having the seed of the one before it.
_SERVERS_IN_ROTATION = 2
_idle = defaultdict(deque)


def run_module(command, *, timeout, input="", cwd="."):
    """Run a command as `subprocess.run` would, with its output captured as UTF-8.

    A command that times out dies of SIGALRM.
    """
    servers = _idle[frozenset(each for each in os.environ.items() if _READ_AT_START.match(each[0]))]
    server = servers.popleft() if len(servers) >= _SERVERS_IN_ROTATION else _start_server()
    with tempfile.TemporaryDirectory(prefix="fork-") as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(input, encoding="utf-8")
        request = {
            "words": command[2:],
            "cwd": str(Path(cwd).absolute()),
            "environment": dict(os.environ),
            "streams": list(map(str, streams)),
            "timeout": timeout,
        }
        print(json.dumps(request), file=server.stdin, flush=True)
        code = server.stdout.readline()
        assert code, "the fork server has died"
        servers.append(server)
        output = [each.read_text(encoding="utf-8") for each in streams[1:]]
    return subprocess.CompletedProcess(command, int(code), *output)


def _start_server():
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    server = subprocess.Popen([sys.executable, "-P", __file__], cwd="/", text=True, **pipes)
    atexit.register(server.communicate)
    return server


def _serve():
    """Fork for each request on stdin, and return it in the child. The server exits at EOF."""
    gc.disable()
    for name in _LIBRARIES:
        # The lowest Scrapy lacks an extension, and is tested without numba.
        with suppress(ModuleNotFoundError):
            import_module(name)
    _warm_library_caches()
    libraries = {
        name: module
        for name, module in sys.modules.items()
        if name.partition(".")[0] not in {*sys.stdlib_module_names, "__main__"}
    }
    atexit.register(_skip_teardown, libraries)
    gc.freeze()  # Otherwise each fork's collector would copy the memory that it walks.
    gc.enable()
    while line := sys.stdin.buffer.readline():
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    os._exit(0)


def _warm_library_caches():
    """Have `re` compile extraction's patterns and Babel load its locales, then forget shopsift."""
    import_module("shopsift.extract.extractor")
    for name in [each for each in sys.modules if each.partition(".")[0] == "shopsift"]:
        del sys.modules[name]


def _skip_teardown(modules):
    """Keep Python from tearing these modules down at exit, which is slower than many commands."""
    modules["a cycle that is frozen, and so never freed"] = modules
    for name in modules:
        sys.modules.pop(name, None)


def _run_in_fork(words, cwd, environment, streams, timeout):
    signal.alarm(timeout)
    for descriptor, (path, mode) in enumerate(zip(streams, ("rb", "ab", "ab"), strict=True)):
        with Path(path).open(mode) as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.path.insert(0, str(Path.cwd()))
    sys.argv = words
    runpy.run_module(words[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _run_in_fork(**_serve())
