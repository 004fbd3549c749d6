"""Who may ask, and what a browser may do with the answer."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shopsift.web.replies import is_api

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self';"
        " img-src 'self' http: https:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, our own forms would send `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard(app: Flask, token: str | None) -> None:
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    if token:
        door = _TokenAuth(token)
        app.before_request(door.refuse_strangers)
        app.add_url_rule("/sign-in", "sign_in", door.sign_in, methods=["POST"])
    else:
        app.before_request(_refuse_other_names)


def _refuse_other_names() -> None:
    """Another site could point its own name at this machine, and so read the page as its own."""
    host, _, port = request.host.rpartition(":")
    if not is_loopback((host if port.isdigit() else request.host).strip("[]")):
        abort(403, "Without a token, this page answers only as localhost or 127.0.0.1.")


def _refuse_other_sites() -> None:
    """They may link to a page, and nothing more. Programs send none of these headers."""
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        g.is_foreign = site not in ("same-origin", "none")
    else:  # Browsers leave it out on plain http to another machine.
        origin = headers.get("Origin")
        g.is_foreign = origin is not None and origin.partition("://")[2] != request.host
    is_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    if g.is_foreign and not is_link:
        abort(403, "Another site may not use this page.")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "private, no-cache")
    return response


class _TokenAuth:
    def __init__(self, token: str) -> None:
        self._token = token
        # The cookie does not show the token.
        self._pass = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()
        # A host's ports share cookies, and another server there may have another token.
        self._cookie = f"shopsift-{self._pass[:6]}"

    def refuse_strangers(self) -> ResponseReturnValue | None:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if (
            request.endpoint in ("static", "sign_in")
            or (scheme.lower() == "bearer" and _equal(given, self._token))
            or _equal(request.cookies.get(self._cookie, ""), self._pass)
        ):
            return None
        if is_api():
            error = {"error": "Send the token as `Authorization: Bearer TOKEN`."}
            return error, 401, {"WWW-Authenticate": "Bearer"}
        wanted = request.full_path.rstrip("?") if request.method == "GET" else ""
        return render_template("sign_in.html", wanted=wanted, is_wrong=False), 401

    def sign_in(self) -> ResponseReturnValue:
        wanted = request.form.get("wanted", "")
        if not _equal(request.form.get("token", ""), self._token):
            return render_template("sign_in.html", wanted=wanted, is_wrong=True), 401
        response = redirect(wanted if _is_ours(wanted) else url_for("web.search.home"), 303)
        response.set_cookie(self._cookie, self._pass, httponly=True, samesite="Lax")
        return response


def _equal(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.strip().encode(errors="replace"), wanted.encode())


def _is_ours(path: str) -> bool:
    is_plain = path.isprintable() and "\\" not in path and not path.startswith("//")
    return is_plain and path.startswith("/") and not urlsplit(path).netloc
