"""Canonical keys: two URLs get one key only where no server would tell them apart.

w3lib normalises the host and the path. The query is done here, because w3lib sorts repeated
parameters by value, and `?id=1&id=2` is not `?id=2&id=1` to a server that takes the last one.
"""

import re
from functools import lru_cache
from urllib.parse import SplitResult, quote_plus, unquote_to_bytes, urlsplit, urlunsplit

from w3lib.url import canonicalize_url

from shopsift.dedup.urls.tracking_params import PATH_SESSION, is_tracking_or_session
from shopsift.errors import AddressError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"\w[\w.-]{0,252}|[0-9a-f:.]+", re.ASCII)
_OCTET = r"(?:1\d\d|[1-9]?\d)"
_ALREADY_A_KEY = re.compile(
    rf"""https?:// (?: (?: [a-z][a-z\d]{{0,30}} (?:-[a-z\d]{{1,20}})? \. ){{1,3}} [a-z]{{2,20}}
                     | (?: {_OCTET}\. ){{3}} {_OCTET} )
    (?: :[1-5]?[1-9]\d{{3}} )? / (?: [\w-][\w.-]* (?:/|\Z) )*""",
    re.ASCII | re.VERBOSE,
)
_IGNORED = str.maketrans("", "", "\t\n\r")
_BARE_PERCENT = re.compile(r"%(?![\da-f]{2})", re.ASCII | re.IGNORECASE)
_PLAIN = re.compile(r"[\w.~-]*", re.ASCII)


@lru_cache(maxsize=8192)
def canonical_key(url: str) -> str:
    """Return the key of an http or https URL. It is for comparing, and never for fetching.

    Raises a `ShopsiftError`, which is also a `ValueError`, for anything else.
    """
    # Most URLs are their own key, and the pattern shows that far faster than w3lib does.
    return url if _ALREADY_A_KEY.fullmatch(url) else _normalised(url)


def _normalised(url: str) -> str:
    try:
        before_query, _, query = url.strip().partition("#")[0].partition("?")
        query = _normalised_query(query.translate(_IGNORED))
        return f"{_without_query(before_query)}{'?' * bool(query)}{query}"
    except ValueError as error:
        raise AddressError(f"{url[:200]!r} is not a web address: {error}") from error


@lru_cache(maxsize=1024)
def _without_query(url: str) -> str:
    """Normalise a URL that has no query. It is cached, as filters and cart links share a few."""
    given = urlsplit(url)
    if given.scheme not in _DEFAULT_PORTS:
        raise ValueError("it must start with http:// or https://")
    path = _BARE_PERCENT.sub("%25", PATH_SESSION.sub("", given.path))
    parts = urlsplit(canonicalize_url(f"{given.scheme}://{given.netloc}{path}"))
    user, at, _ = parts.netloc.rpartition("@")
    return f"{parts.scheme}://{user}{at}{_host(parts)}{parts.path}"


def upgraded_key(stored: str | None) -> str | None:
    """Return a stored key as it is written today. Release 0.1.0 left a bare `%` in a path."""
    if not stored or "%" not in stored or not stored.startswith(("http://", "https://")):
        return stored
    key, mark, fragment = stored.partition("#")
    return _BARE_PERCENT.sub("%25", key) + mark + fragment


def origin_of(key: str) -> str:
    """Return the scheme, host and port of a canonical key."""
    return key[: key.index("/", len("https://"))]


@lru_cache(maxsize=1024)
def shop_of(key: str) -> str:
    """Return a canonical key's shop: its host without `www.`, and its port unless the default."""
    return origin_of(key).partition("://")[2].rpartition("@")[2].removeprefix("www.")


def without_noise(url: str) -> str:
    """Return a URL to show: as the shop wrote it, but without tracking and session parameters."""
    parts = urlsplit(url)
    kept = [
        each
        for each in parts.query.split("&")
        if not is_tracking_or_session(*each.partition("=")[::2])
    ]
    path = PATH_SESSION.sub("", parts.path)
    return urlunsplit(parts._replace(path=path, query="&".join(kept)))


def _host(parts: SplitResult) -> str:
    host = (parts.hostname or "").removesuffix(".")
    if not _HOST.fullmatch(host) or not host.strip(".") or host.endswith("."):
        raise ValueError("it has no valid host")
    if ":" in host:
        host = f"[{host}]"
    return host if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{host}:{parts.port}"


def _normalised_query(query: str) -> str:
    parameters = []
    for parameter in filter(None, query.split("&")):
        name, equals, value = parameter.partition("=")
        name, value = _requote(name), _requote(value)
        if not is_tracking_or_session(name, value):
            parameters.append((name, equals + value))
    # The sort is stable, so repeated parameters keep their order.
    parameters.sort(key=lambda parameter: parameter[0])
    return "&".join(name + rest for name, rest in parameters)


def _requote(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    # The escapes are decoded to bytes, because those of an old shop are not UTF-8.
    return quote_plus(unquote_to_bytes(text.replace("+", " ")))
