import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from shopsift.web.app import make_app
from shopsift.web.site import Site
from tests.support import SHOPSIFT, dedup, offer, record_night

# These features are switched off so that Chromium makes no requests of its own.
_NETWORK_FEATURES = "background-networking component-update sync quic"
HOSTILE = '<img src=x onerror="document.title=1">Kruus</title><script>document.title=1</script>'


@pytest.fixture
def stocked(store):
    """A store where two shops share a kettle and have similar jams, and a mug's name is HTML."""
    kettle = {"gtin": "4740000000018", "availability": "InStock"}
    record_night(
        store,
        offer("Veekeetja Aurik 1,7 l", "24.90", **kettle),
        offer("Чайник Aurik 1,7 л", "22.50", shop="b.ee", **kettle),
        offer("Metsa maasikamoos purgis 300 g", "3.10"),
        offer("Metsa maasikamoos 300g ekstra", "4.40", shop="b.ee"),
        offer("Mesi Taru kärjega 250 g", "6.10"),
        offer("Taru mesi 250g tume", "5.40", shop="b.ee"),
        offer(HOSTILE, "2.00", "/kruus", brand=HOSTILE, image_url="http://192.168.0.1/a.png"),
    )
    dedup(store)
    return store


@pytest.fixture
def site(store):
    with Site(store) as site:
        yield site


@pytest.fixture
def client(site):
    return make_app(site).test_client()


@pytest.fixture
def served():
    """A function that starts `shopsift serve` and returns its URL."""
    with ExitStack() as stack:

        def start(*words):
            command = [*SHOPSIFT, "serve", "--port", "0", "--delay", "0", *words]
            process = stack.enter_context(subprocess.Popen(command, stderr=-1, text=True))
            stack.callback(process.terminate)
            return re.search(r"http://\S+(?=/)", process.stderr.readline())[0]

        yield start


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright")
    with api.sync_playwright() as playwright:
        named = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
        path = next(filter(None, named), playwright.chromium.executable_path)
        if not Path(path).exists():
            assert not os.environ.get("SHOPSIFT_TESTS_NEED_BROWSER"), "Chromium is not installed"
            pytest.skip("browser tests need Chromium on PATH, or `playwright install chromium`")
        flags = ["--no-first-run", *(f"--disable-{each}" for each in _NETWORK_FEATURES.split())]
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        api.expect.set_options(timeout=120_000)
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        page, script_errors = context.new_page(), []
        page.on("pageerror", lambda error: script_errors.append(error))
        yield page
        assert not script_errors
