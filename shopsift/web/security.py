"""Secures the web page: token authentication, security headers, and cross-site request checks."""

import hmac
import ipaddress

from flask import Flask, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shopsift.web.language import _
from shopsift.web.replies import is_api, is_local_path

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
    """Install the checks. Without a token, the app answers only under a loopback host name."""
    app.before_request(_refuse_cross_site)
    app.after_request(_with_headers)
    if token:
        auth = _TokenAuth(token)
        app.before_request(auth.require_token)
        app.add_url_rule("/sign-in", "sign_in", auth.sign_in, methods=["GET", "POST"])
        app.add_url_rule("/sign-out", "sign_out", auth.sign_out, methods=["GET", "POST"])
    else:
        app.before_request(_refuse_other_hosts)
        # A bookmark of the form may outlive the token.
        app.add_url_rule("/sign-in", "sign_in", lambda: redirect("/", 303))


def _refuse_other_hosts() -> None:
    """Stop DNS rebinding, in which another site points its own host name at this machine."""
    host, _colon, port = request.host.rpartition(":")
    if not is_loopback((host if port.isdigit() else request.host).strip("[]")):
        abort(403, _("Without a token, this page answers only as localhost or 127.0.0.1."))


def _refuse_cross_site() -> None:
    """Stop cross-site requests, except for a link that opens a page.

    Programs other than browsers send none of these headers, and so are let through.
    """
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        g.is_cross_site = site not in ("same-origin", "none")
    else:  # Browsers do not send that header over plain http to another machine.
        origin = headers.get("Origin")
        g.is_cross_site = origin is not None and origin.partition("://")[2] != request.host
    is_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    if g.is_cross_site and not is_link:
        abort(403, _("Another site may not use this page."))


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "private, no-cache")
    return response


class _TokenAuth:
    """Accepts the token as a bearer token, or from a sign-in form that then sets a cookie."""

    def __init__(self, token: str) -> None:
        self._token = token
        # The cookie holds an HMAC, so that it does not reveal the token.
        self._cookie_value = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()
        # A host's ports share cookies, so servers with different tokens need different names.
        self._cookie_name = f"shopsift-{self._cookie_value[:6]}"

    def require_token(self) -> ResponseReturnValue | None:
        scheme, _space, given = request.headers.get("Authorization", "").partition(" ")
        g.can_sign_out = _equal(request.cookies.get(self._cookie_name, ""), self._cookie_value)
        if (
            request.endpoint in ("static", "sign_in")
            or (scheme.lower() == "bearer" and _equal(given, self._token))
            or g.can_sign_out
        ):
            return None
        if is_api():
            error = {"error": "Send the token as `Authorization: Bearer TOKEN`."}
            return error, 401, {"WWW-Authenticate": "Bearer"}
        wanted = request.full_path.rstrip("?") if request.method == "GET" else ""
        return render_template("sign_in.html", wanted=wanted, is_wrong=False), 401

    def sign_in(self) -> ResponseReturnValue:
        if request.method != "POST":
            if g.can_sign_out:
                return redirect("/", 303)
            return render_template("sign_in.html", wanted="", is_wrong=False)
        wanted = request.form.get("wanted", "")
        if not _equal(request.form.get("token", ""), self._token):
            return render_template("sign_in.html", wanted=wanted, is_wrong=True), 401
        response = redirect(wanted if is_local_path(wanted) else "/", 303)
        response.set_cookie(self._cookie_name, self._cookie_value, httponly=True, samesite="Lax")
        return response

    def sign_out(self) -> ResponseReturnValue:
        """Forget the cookie. A link cannot do that, or another site could sign the user out."""
        response = redirect(url_for("sign_in"), 303)
        if request.method == "POST":
            response.delete_cookie(self._cookie_name, httponly=True, samesite="Lax")
        return response


def _equal(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.strip().encode(errors="replace"), wanted.encode())
