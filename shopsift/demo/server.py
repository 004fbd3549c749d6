"""Serves the demo's shops over HTTP on loopback."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from shopsift.demo.shops import SHOPS, Shop, pages_of

# An offer's identity includes its URL. With fixed ports, a second demo finds the same offers again.
_FIRST_PORT = 8471
_TYPES = {"/robots.txt": "text/plain", "/sitemap.xml": "application/xml"}


class _Server(ThreadingHTTPServer):
    pages: dict[str, str]


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        text = self.server.pages.get(self.path)
        body = (text or "").encode()
        self.send_response(404 if text is None else 200)
        self.send_header("Content-Type", f"{_TYPES.get(self.path, 'text/html')}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving_shops() -> Iterator[dict[str, Shop]]:
    """Serve the shops while the context lasts, and give each one by its home page URL."""
    with ExitStack() as stack:
        shops_by_url = {}
        for port, shop in enumerate(SHOPS, start=_FIRST_PORT):
            try:
                server = _Server(("127.0.0.1", port), _Handler)
            except OSError:
                server = _Server(("127.0.0.1", 0), _Handler)
            stack.enter_context(server)
            origin = f"http://127.0.0.1:{server.server_port}"
            server.pages = pages_of(shop, origin)
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
            shops_by_url[origin + "/"] = shop
        yield shops_by_url
