"""The records that pass between the parts, and how their values are written as text."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

MEGABYTE = 1024 * 1024
MAX_PAGE_BYTES = 10 * MEGABYTE
MAX_URL_LENGTH = 2083
MAX_TEXT, MAX_DESCRIPTION = 1000, 5000
# In order of preference.
LANGUAGES = ("et", "en", "ru")
# Prices are stored as decimal(18, 6).
PRICE_STEP = Decimal("0.000001")
PRICE_LIMIT = Decimal(10**12)
# An environment variable. A command that has it begins its status lines with its value.
STATUS_MARK = "_SHOPSIFT_STATUS_MARK"
UNAVAILABLE = ("OutOfStock", "SoldOut", "Discontinued")

Row = dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    """One article as one page shows it."""

    url: str | None
    name: str
    brand: str | None = None
    description: str | None = None
    category: str | None = None
    sku: str | None = None
    mpn: str | None = None
    gtin: str | None = None
    price: Decimal | None = None
    regular_price: Decimal | None = None
    currency: str | None = None
    availability: str | None = None
    image_url: str | None = None
    language: str | None = None
    price_source: str | None = None
    sku_source: str | None = None
    # Its names in the shop's other languages.
    other_names: tuple[str, ...] = ()


class Fingerprints(NamedTuple):
    """A page's fingerprints, and what the chosen signature makes of them."""

    md5: str | None = None
    simhash: str | None = None
    signature: str | None = None
    fingerprint: str | None = None
    duplicate_of: str | None = None
    duplicate_reason: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """What the store keeps of one fetched document."""

    url: str
    key: str
    title: str | None
    text: str
    links: list[str]
    fingerprints: Fingerprints = field(default_factory=Fingerprints)
    # The keys that it calls its canonical address, and its address in each other language.
    canonical: str | None = None
    translations: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True, kw_only=True)
class Verdict:
    """How one crawl of one shop went."""

    shop: str
    # Why the crawl is not all that it should be, with what to try.
    problem: str | None = None
    complete: bool = False
    requests: int = 0
    pages: int = 0
    duplicate_pages: int = 0
    offers: int = 0
    # Against the crawls before; None where there were none. Only a complete crawl has gone offers.
    earlier_offers: int | None = None
    new_offers: int | None = None
    repriced_offers: int | None = None
    gone_offers: int | None = None
    warning: str | None = None
    not_modified: int = 0
    known_links: int = 0
    pending: int = 0
    gone: int = 0
    robots_blocked: int = 0
    failed: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    # The first of them: URL -> reason.
    failed_urls: dict[str, str] = field(default_factory=dict)
    robots_blocked_urls: list[str] = field(default_factory=list)
    action_urls: list[str] = field(default_factory=list)
    # Whether it tried the less usual places for a sitemap, and found none.
    guessed_in_vain: bool = False
    moved_to: list[str] = field(default_factory=list)


def as_row(record: Any) -> dict[str, Any]:
    """A record's fields by name, without the deep copy that `dataclasses.asdict` makes."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def as_text(value: Decimal | datetime) -> str:
    """A price with at least two decimals, or a time in ISO 8601 to the second."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    whole, _, fraction = f"{value:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def as_json(row: dict[str, Any]) -> dict[str, Any]:
    """A flat row with its prices and times as text."""
    return {
        name: as_text(value) if isinstance(value, Decimal | datetime) else value
        for name, value in row.items()
    }


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor."""
    return "".join(each if each.isprintable() else "?" for each in text)
