"""Reads and applies a user's own rules for a shop: CSS selectors and URL patterns, in TOML."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from cssselect import SelectorError
from lxml.cssselect import CSSSelector
from lxml.etree import XPathError
from lxml.etree import _Element as Element

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import AddressError, InputError, first_line
from shopsift.extract.candidates import FIELDS, Candidate
from shopsift.extract.heuristics.labelled_values import stock_in
from shopsift.extract.html.decoding import decode
from shopsift.extract.html.document import Document
from shopsift.extract.markup.nodes import Literal, literal_of
from shopsift.extract.values.codes import read_availability, read_code, read_gtin
from shopsift.extract.values.prices import read_amount, read_currency
from shopsift.extract.values.text import clean
from shopsift.records import MAX_DESCRIPTION, MAX_TEXT, MEGABYTE, PRICE_FIELDS

_PATTERNS = ("product_urls", "skip_urls")
_KEYS = (*FIELDS, *_PATTERNS, "vat_rate")
_SUFFIX = re.compile(r"::(?:text|attr\(([\w:-]+)\))\s*$")


@dataclass
class ShopRules:
    """One shop's rules. The default has none, and changes nothing."""

    # This is the shop's table as the file has it.
    written: dict[str, Any] = field(default_factory=dict)
    # Each field has its selector, and the attribute to read, or None to read the text.
    selectors: dict[str, tuple[CSSSelector, str | None]] = field(default_factory=dict)
    currency: str | None = None
    # This is the VAT to add to the shop's net prices, in per cent.
    vat_rate: Decimal | None = None
    product_urls: list[str] = field(default_factory=list)
    skip_urls: list[str] = field(default_factory=list)

    def skips(self, url: str) -> bool:
        return _matches(url, self.skip_urls)

    def is_product(self, url: str) -> bool | None:
        """Return whether a URL matches `product_urls`, or None if the shop has no such rule."""
        return _matches(url, self.product_urls) if self.product_urls else None

    def candidates(self, document: Document) -> Iterator[Candidate]:
        """Yield a candidate for each element that a selector matches. A category joins them."""
        host = document.host
        if self.currency:
            yield Candidate("currency", self.currency, "rule")
        for name, (selector, attribute) in self.selectors.items():
            elements: list[Element] = selector(document.root)
            literals = [
                Literal(each.get(attribute, "")) if attribute else literal_of(each)
                for each in elements[:20]
            ]
            if name == "category":
                literals = [Literal(" > ".join(filter(None, (e.text for e in literals))))][
                    : len(literals)
                ]
            for literal, element in zip(literals, elements, strict=False):
                value = _read(name, literal, document)
                rejected = None if value else "not understood"
                yield Candidate(name, value or clean(literal.text, 60), "rule", element, rejected)
                if name == "price" and value and (code := read_currency(literal.price_text, host)):
                    yield Candidate("currency", code, "rule", element)


def read_rules(path: Path | str | None) -> dict[str, ShopRules]:
    """Return the rules of each shop in a file. What cannot work raises `InputError`, by name."""
    if not path:
        return {}
    try:
        with Path(path).open("rb") as file:
            content = file.read(MEGABYTE + 1)
        if len(content) > MEGABYTE:
            raise InputError("it is larger than 1 MB")
        tables = tomllib.loads(decode(content).replace("\r\n", "\n").replace("\r", "\n"))
        return {_shop(name): _rules(name, table) for name, table in _shops(tables, "")}
    except (OSError, tomllib.TOMLDecodeError, RecursionError, InputError) as error:
        raise InputError(f"cannot use the rules in {path}: {first_line(error)}") from error


def _shops(table: dict[str, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each shop's name and table. TOML reads `[pood.ee]` as a table `ee` within `pood`."""
    own = {key: value for key, value in table.items() if not isinstance(value, dict)}
    if own and not name:
        raise InputError(f'{next(iter(own))} must stand under a shop, such as ["pood.ee"]')
    if own:
        yield name, own
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _shops(value, f"{name}.{key}" if name else key)


def _shop(name: str) -> str:
    try:
        if "." not in name and not name.startswith("localhost"):
            raise AddressError
        return shop_of(canonical_key(name if "://" in name else f"http://{name}"))
    except AddressError:
        raise InputError(f'[{name}] is not a shop\'s host, such as ["pood.ee"]') from None


def _rules(shop: str, table: dict[str, Any]) -> ShopRules:
    rules = ShopRules(table)
    for written, value in table.items():
        key = written.lower()
        if key in _PATTERNS:
            patterns = value if isinstance(value, list) else [value]
            if not all(isinstance(each, str) and each.startswith(("/", "*")) for each in patterns):
                raise InputError(f"each of {shop}'s {key} must start with / or *")
            setattr(rules, key, patterns)
        elif key == "vat_rate":
            # A rate such as 0.24 is surely meant as 24%, and is refused rather than guessed at.
            if type(value) not in (int, float) or not (value == 0 or 1 <= value < 100):
                raise InputError(f"{shop}'s vat_rate must be a number of per cent, such as 24")
            rules.vat_rate = Decimal(str(value))
        elif key not in FIELDS:
            hint = "".join(f"; did you mean {k}?" for k in get_close_matches(key, _KEYS, 1))
            raise InputError(f"{shop} has an unknown key {written}{hint}")
        elif not isinstance(value, str):
            raise InputError(f"{shop}'s {key} must be a CSS selector in quotes")
        elif key == "currency" and re.fullmatch(r"[A-Z]{3}|[a-z]{3}|[€$£₽]", value):
            rules.currency = read_currency(value)
        else:
            suffix = _SUFFIX.search(value)
            try:
                selector = CSSSelector(_SUFFIX.sub("", value), translator="html")
                selector(Document("http://x/", b"").root)
            except (SelectorError, XPathError, ValueError) as error:
                raise InputError(
                    f"{shop}'s {key} is no CSS selector: {first_line(error)}"
                ) from error
            rules.selectors[key] = (selector, suffix and suffix[1])
    return rules


def _read(name: str, literal: Literal, document: Document) -> str | Decimal | None:
    if name in PRICE_FIELDS:
        machine = literal.content is not None
        return read_amount(literal.price_text, machine=machine, language=document.language)
    text = clean(literal.text, MAX_DESCRIPTION if name == "description" else MAX_TEXT)
    if name == "image_url":
        href = literal.content or literal.link
        return document.resolve(href) if href else None
    if name == "availability":
        return read_availability(literal.link or text) or stock_in(text)
    if name == "currency":
        return read_currency(text, document.host)
    if name in ("sku", "mpn", "gtin", "brand"):
        text = re.sub(r"^[^\d:]{2,30}:\s+", "", text)  # The element may hold its label too.
    return {"sku": read_code, "mpn": read_code, "gtin": read_gtin}.get(name, str)(text)


def _matches(url: str, patterns: list[str]) -> bool:
    """Return whether a URL's path and query match a pattern. Only `*` is special, not `?`."""
    parts = urlsplit(url)
    target = unquote(parts.path or "/") + (f"?{unquote(parts.query)}" if parts.query else "")
    escaped = (re.sub(r"([?\[])", r"[\1]", unquote(pattern)) for pattern in patterns)
    return any(fnmatchcase(target, pattern) for pattern in escaped)
