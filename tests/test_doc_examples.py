"""The docs' Python examples run, and print what the docs say that they print."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import run, shopsift
from tests.test_docs import PAGES, ROOT

# A `text` block directly after a `python` block shows its output.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\s*^```text\n(.*?)^```$)?", re.M | re.S)
END_OF_EXAMPLE = "--- end of example ---"
# This goes before a page's examples, so that one that asks for another host fails before it does.
STAY_ON_LOOPBACK = """
import sys

def refuse_other_hosts(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        print(f"Traceback: the example asked for the host {host}", file=sys.stderr)
        raise OSError(f"an example may not reach {host}")

sys.addaudithook(refuse_other_hosts)
"""

pytestmark = pytest.mark.xdist_group("doc examples")


def examples(page):
    return list(EXAMPLE.finditer(page.read_text(encoding="utf-8")))


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    shopsift("demo", cwd=folder)
    return folder


@pytest.mark.parametrize(
    "page", list(filter(examples, PAGES)), ids=lambda page: str(page.relative_to(ROOT))
)
def test_a_pages_examples_run_in_order_and_print_what_it_shows(page, demo_folder):
    shutil.copytree(demo_folder, ".", dirs_exist_ok=True)
    found = examples(page)
    assert len(found) == page.read_text(encoding="utf-8").count("```python")
    script = "".join(f"{each[1]}\nprint({END_OF_EXAMPLE!r})\n" for each in found)
    Path("examples.py").write_text(STAY_ON_LOOPBACK + script, encoding="utf-8")

    outputs = run(sys.executable, "-X", "utf8", "examples.py").stdout.split(END_OF_EXAMPLE)[:-1]

    for (code, shown), printed in zip((each.groups() for each in found), outputs, strict=True):
        if shown is not None:
            assert lines(printed) == lines(shown), code
