"""`extract_offers`: the offers on one page."""

from decimal import Decimal
from os import PathLike
from typing import Any, Protocol, runtime_checkable

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.errors import InputError, PageError
from shopsift.extract.html.decoding import with_charset
from shopsift.extract.html.document import is_html
from shopsift.importers.pages.page_entries import page_entries
from shopsift.importers.pages.warc_records import StoredPage
from shopsift.importers.read_options import checked_read_options
from shopsift.records import PRICE_FIELDS, Offer
from shopsift.text import as_text, type_name


@runtime_checkable
class Response(Protocol):
    """The part of a Scrapy response that extraction reads."""

    status: int
    headers: Any

    @property
    def url(self) -> str: ...

    @property
    def body(self) -> bytes: ...


def extract_offers(
    html_or_response: str | bytes | Response,
    url: str | None = None,
    *,
    rules: str | PathLike[str] | None = None,
) -> list[Offer]:
    """Return a product page's offers, the main one first, or none for any other page.

    `url` says where the page came from. It defaults to the response's URL, or else to the page's
    canonical link. `rules` is a file of selectors, as for `--rules`. A page that cannot be read,
    such as one past the size limit, raises `ShopsiftError`.
    """
    if url is not None:
        canonical_key(url)  # This refuses text that is no URL.
    if isinstance(html_or_response, str):
        body = html_or_response.encode("utf-8", "replace")
        page = StoredPage(url, body, "text/html; charset=utf-8")
    elif isinstance(html_or_response, bytes):
        page = StoredPage(url, html_or_response)
    elif isinstance(html_or_response, Response):
        page = _page_in(html_or_response, url)
        if html_or_response.status != 200 or not is_html(page.content_type, page.body):
            return []
    else:
        kind = type_name(html_or_response)
        raise InputError(
            f"extract_offers takes HTML as str or bytes, or a Scrapy response, not {kind}"
        )
    (entry,) = page_entries([page], checked_read_options(rules=rules), whole=False)
    if entry.problem:
        raise PageError(f"cannot read {entry.place}: {entry.problem}")
    return list(map(_with_plain_prices, entry.offers))


def _with_plain_prices(offer: Offer) -> Offer:
    """Write 19.90 for the 19.900000 that the store keeps, since a feed shows every digit."""
    for name in PRICE_FIELDS:
        if (price := getattr(offer, name)) is not None:
            setattr(offer, name, Decimal(as_text(price)))
    return offer


def _page_in(response: Response, url: str | None) -> StoredPage:
    content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
    # A middleware may have corrected the encoding, and a response that a test built has no headers.
    if encoding := getattr(response, "encoding", None):
        content_type = with_charset(content_type, encoding)
    # A `file:` or `data:` URL says nothing of the shop.
    own_url = response.url if response.url.startswith("http") else None
    return StoredPage(url or own_url, response.body, content_type)
