"""The records that pass between the parts of shopsift."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from enum import Flag, StrEnum, auto
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

MEGABYTE = 1024 * 1024
MAX_PAGE_BYTES = 10 * MEGABYTE
MAX_URL_LENGTH = 2083
MAX_TEXT, MAX_DESCRIPTION = 1000, 5000
# The languages are in order of preference.
LANGUAGES = ("et", "en", "ru")
# Prices are stored as decimal(18, 6).
PRICE_STEP = Decimal("0.000001")
PRICE_LIMIT = Decimal(10**12)
# If this environment variable is set, a command begins each status line with its value.
STATUS_MARK = "_SHOPSIFT_STATUS_MARK"
CONDITIONS = ("New", "Used", "Refurbished")
UNAVAILABLE = ("OutOfStock", "SoldOut", "Discontinued")
# An observation's source is the shop's pages, or a list that a user imported. The source of a list
# that has a name is `list:NAME`.
PAGES_SOURCE, LIST_SOURCE = "pages", "list"

Row = dict[str, Any]
# This maps each field to its value in each of several rows.
Columns = dict[str, list[Any]]


class Role(Flag):
    """What the rest of the program does with one field of an offer."""

    NONE = 0
    # Extraction looks for it, a rule file may select it, and a table's column may hold it.
    READ = auto()
    # Two pages show the same offer only if they agree on it.
    COMPARED = auto()
    # Matching reads it, so an offer is matched anew when it changes.
    MATCHED = auto()
    ALL = READ | COMPARED | MATCHED


@dataclass(slots=True, kw_only=True)
class Offer:
    """One article as one page or one row of a table shows it. It is a valid Scrapy item.

    This class is the one table of an offer's fields. The store's schemas, the readers and the
    exports derive from it, so a new field needs one line here. It must have a default, and it is
    null in what was stored before it existed.
    """

    url: str | None
    name: Annotated[str, Role.ALL]
    brand: Annotated[str | None, Role.READ | Role.MATCHED] = None
    description: Annotated[str | None, Role.ALL] = None
    # The category is not compared, because it follows the path by which a visitor came.
    category: Annotated[str | None, Role.READ] = None
    sku: Annotated[str | None, Role.ALL] = None
    mpn: Annotated[str | None, Role.ALL] = None
    gtin: Annotated[str | None, Role.ALL] = None
    price: Annotated[Decimal | None, Role.READ | Role.COMPARED] = None
    regular_price: Annotated[Decimal | None, Role.READ | Role.COMPARED] = None
    currency: Annotated[str | None, Role.ALL] = None
    availability: Annotated[str | None, Role.READ | Role.COMPARED] = None
    image_url: Annotated[str | None, Role.ALL] = None
    language: Annotated[str | None, Role.COMPARED] = None
    price_source: str | None = None
    sku_source: str | None = None
    # These are the offer's names in the shop's other languages.
    other_names: tuple[str, ...] = ()
    # A product's variants share the group's id, and each has its choices, such as {"Maht": "3 l"}.
    group_id: str | None = None
    options: dict[str, str] | None = None
    # This is one of `CONDITIONS`.
    condition: Annotated[str | None, Role.ALL] = None
    # `price` always has VAT, and is what any visitor pays. These are the shop's other prices.
    net_price: Annotated[Decimal | None, Role.READ | Role.COMPARED] = None
    member_price: Annotated[Decimal | None, Role.READ | Role.COMPARED] = None
    promotion: Annotated[str | None, Role.READ | Role.COMPARED] = None
    # The shop's own price for one `unit`, which is "kg", "l", "m", "m2" or "piece".
    unit_price: Decimal | None = None
    unit: str | None = None
    # The shop shows only `net_price`, and shopsift has added the VAT.
    is_vat_computed: bool = False
    # The price is the lowest of variants that could not be read, and so is no one article's.
    is_from_price: bool = False


class OfferField(NamedTuple):
    # This is the type of its value, apart from None.
    type: Any
    role: Role


def _offer_field(hint: Any) -> OfferField:
    hint, role = get_args(hint) if get_origin(hint) is Annotated else (hint, Role.NONE)
    return OfferField(get_args(hint)[0] if get_origin(hint) in (UnionType, Union) else hint, role)


OFFER_FIELDS = {
    name: _offer_field(hint) for name, hint in get_type_hints(Offer, include_extras=True).items()
}
PRICE_FIELDS = tuple(name for name, each in OFFER_FIELDS.items() if each.type is Decimal)


def fields_with(role: Role) -> tuple[str, ...]:
    """Return the names of an offer's fields that have the role."""
    return tuple(name for name, each in OFFER_FIELDS.items() if role in each.role)


class Absence(StrEnum):
    """The evidence that an offer is gone. The store keeps these words."""

    # Its own URL answers 404 or 410.
    NOT_FOUND = "not_found"
    # Its own URL redirects to a page without it, or shows other goods.
    REPLACED = "replaced"
    # The source that listed it was read whole without it.
    NOT_LISTED = "not_listed"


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
    # These are the canonical keys of the URLs that the page names as its canonical URL and as
    # its translation into each other language.
    canonical: str | None = None
    translations: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True, kw_only=True)
class Verdict:
    """How one crawl of one shop went."""

    shop: str
    # The problem says why the crawl fell short, and what to try.
    problem: str | None = None
    complete: bool = False
    requests: int = 0
    pages: int = 0
    duplicate_pages: int = 0
    offers: int = 0
    # These compare with earlier crawls, and are None if there were none.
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
    # This counts the product links that URL rules skipped, and that no crawl has fetched yet.
    unchecked: int = 0
    # These hold only the first few URLs of each kind. A failed URL is given with its reason.
    failed_urls: dict[str, str] = field(default_factory=dict)
    robots_blocked_urls: list[str] = field(default_factory=list)
    action_urls: list[str] = field(default_factory=list)
    # This is true if the crawl tried the less usual places for a sitemap and found none.
    guessed_in_vain: bool = False
    moved_to: list[str] = field(default_factory=list)
    # These are links to the subdomain that has the site's products, if one does.
    subdomain_urls: list[str] = field(default_factory=list)
    # Each source that was tried has its `name`, the `offers` that it gave, and a `note` on why.
    sources: list[dict[str, Any]] = field(default_factory=list)
    rendered: int = 0
    # This is true if only the pages that the user named were crawled.
    is_selective: bool = False
    # These are the number of earlier offers that time did not allow to be read, and when the
    # oldest of them was last seen.
    unrefreshed: int = 0
    oldest_seen: str | None = None


def as_row(record: Any) -> dict[str, Any]:
    """Return a record's fields by name, without the deep copy that `dataclasses.asdict` makes."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def offer_of(row: Row) -> Offer:
    """Return the offer in a row that has been through JSON. Other columns are left out."""
    fields = {name: value for name in OFFER_FIELDS if (value := row.get(name)) is not None}
    fields |= {name: Decimal(fields[name]) for name in PRICE_FIELDS if name in fields}
    fields["other_names"] = tuple(fields.get("other_names", ()))
    return Offer(url=fields.pop("url", None), **fields)


def is_constant(values: Sequence[Any]) -> bool:
    """Return whether a column repeats one object, as that of a field that a list lacks does."""
    return bool(values) and values[0] is values[-1] and values.count(values[0]) == len(values)


def map_distinct(
    function: Callable[[Any], Any], values: Sequence[Any], for_none: object = None
) -> list[Any]:
    """Return the function's result for each value, calling it once for each distinct one."""
    if is_constant(values):
        return [for_none if values[0] is None else function(values[0])] * len(values)
    distinct = dict.fromkeys(values)
    if len(distinct) == len(values) and None not in distinct:
        return list(map(function, values))
    results = {value: for_none if value is None else function(value) for value in distinct}
    return list(map(results.__getitem__, values))


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
