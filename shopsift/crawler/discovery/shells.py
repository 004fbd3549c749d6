"""Finding the signs of a shop in a page that scripts build, without running them."""

import re

from shopsift.crawler.discovery import vocabulary
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.patterns import site_of
from shopsift.extract.html.document import Document

IN_SCRIPTS = "a cart in its scripts"
# Only a button's caption or a cart's route counts. `add_to_cart` is in every library for analytics.
_CAPTIONS = "|".join(map(re.escape, sorted(vocabulary.ADD_TO_CART)))
_CART = re.compile(rf"""["'`>] ?(?:{_CAPTIONS}|/(?:cart|basket|ostukorv|korzina)/?) ?["'`<\\]""")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})")
_MAIN_SCRIPT = re.compile(r"(?<![a-z])(?:main|app|index|bundle)(?![a-z])[^/]*$")


def proof_in_shell(document: Document, *, has_cart: bool) -> str | None:
    if has_cart:
        return "a cart, on a page that scripts build"
    if any(has_a_cart(each.text or "") for each in document.scripts):
        return IN_SCRIPTS
    name = f"{document.title or ''} {document.meta.get('description', '')}".lower()
    if vocabulary.ONLINE_SHOP.search(name) and not vocabulary.BUILDS_SHOPS.search(name):
        return "a page that scripts build, and that calls itself an online shop"
    return None


def has_a_cart(code: str) -> bool:
    """Return whether a script builds a cart, or a button that adds to one."""
    plain = _ESCAPE.sub(lambda each: chr(int(each[1] or each[2], 16)), code)
    return _CART.search(plain.lower()) is not None


def main_script_of(document: Document) -> str | None:
    """Return the URL of the script that most likely builds the page. Libraries come before it."""
    site = site_of(canonical_key(document.url))
    urls = (document.resolve(src) for each in document.scripts if (src := each.get("src")))
    own = [url for url in urls if url and site_of(canonical_key(url)) == site]
    return max(reversed(own), key=lambda url: bool(_MAIN_SCRIPT.search(url)), default=None)
