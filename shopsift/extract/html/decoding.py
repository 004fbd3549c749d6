"""A page's bytes as text, also where the page is wrong about its own encoding."""

import re
from codecs import BOM_UTF8

from charset_normalizer import from_bytes
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

# What servers send when nobody has configured them.
_SERVER_DEFAULT = "cp1252"
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_LANGUAGE = re.compile(rb"<html[^>]{0,300}\blang=[\"']?([a-z]{2})", re.IGNORECASE)
_BALTIC = (b"et", b"lv", b"lt")


def as_utf8(body: bytes, content_type: str = "") -> bytes:
    """What `decode` gives, without encoding again what was UTF-8 already."""
    try:
        if body.isascii() or (body.decode() and not body.startswith(BOM_UTF8)):
            return body
    except UnicodeDecodeError:
        pass
    return decode(body, content_type).encode("utf-8", "replace")


def decode(body: bytes, content_type: str = "") -> str:
    """Bytes that are valid UTF-8 are UTF-8, whatever is declared: that is no coincidence."""
    encoding, mark = read_bom(body)
    if encoding and mark:
        return body[len(mark) :].decode(encoding, "replace")
    try:
        return body.decode()
    except UnicodeDecodeError:
        pass
    # w3lib's Rust panics, past any `except Exception`, where a page is cut off at `<meta`.
    declared = [http_content_type_encoding(content_type), html_body_declared_encoding(body + b" >")]
    legacy = [name for name in declared if name and not name.startswith("utf")]
    legacy.sort(key=lambda name: name == _SERVER_DEFAULT)
    for name in legacy:
        try:
            return body.decode(name, "replace")
        except (LookupError, UnicodeError):
            continue  # Python has codecs, such as rot13, that are no text encodings.
    return body.decode(guess_encoding(body), "replace")


def guess_encoding(body: bytes) -> str:
    """For bytes that are not valid UTF-8, and declare nothing else."""
    runs = _HIGH_RUN.findall(body)
    if 2 * sum("\ufffd" not in run.decode("utf-8", "replace") for run in runs) >= len(runs):
        return "utf-8"  # With a few letters cut in half.
    # Cyrillic words are high bytes throughout; Latin ones have one or two.
    if sum(map(len, runs)) > 2.5 * len(runs):
        best = from_bytes(b" ".join(runs), cp_isolation=["cp1251", "koi8_r"]).best()
        return best.encoding if best else "cp1251"
    language = _LANGUAGE.search(body)
    return "cp1252" if language and language[1].lower() not in _BALTIC else "cp1257"
