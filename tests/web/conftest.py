import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from werkzeug.serving import make_server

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


@pytest.fixture
def live():
    """A function that serves a `Site` from this process, and returns its URL."""
    with ExitStack() as stack:

        def start(site, token=None):
            server = make_server("127.0.0.1", 0, make_app(site, token), threaded=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.port}"

        yield start


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright")
    with api.sync_playwright() as playwright, socket.socket() as proxy:
        named = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
        path = next(filter(None, named), playwright.chromium.executable_path)
        if not Path(path).exists():
            assert not os.environ.get("SHOPSIFT_TESTS_NEED_BROWSER"), "Chromium is not installed"
            pytest.skip("browser tests need Chromium on PATH, or `playwright install chromium`")
        flags = ["--no-first-run", *(f"--disable-{each}" for each in _NETWORK_FEATURES.split())]
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        # All but loopback goes to this proxy, which accepts nothing.
        proxy.bind(("127.0.0.1", 0))
        flags.append(f"--proxy-server=127.0.0.1:{proxy.getsockname()[1]}")
        api.expect.set_options(timeout=120_000)
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def new_page(browser):
    """A function that opens a page, in a browser set up as in `new_page(locale="et-EE")`."""
    script_errors = []
    with ExitStack() as stack:

        def start(locale="en-GB", **options):
            context = stack.enter_context(browser.new_context(locale=locale, **options))
            context.set_default_timeout(120_000)
            page = context.new_page()
            page.on("pageerror", lambda error: script_errors.append(error))
            return page

        yield start
    assert not script_errors


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def phone(new_page):
    """A page on an Estonian's phone."""
    return new_page(locale="et-EE", viewport={"width": 360, "height": 740})


def fits(page):
    """Return whether the page can be read without scrolling sideways."""
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
