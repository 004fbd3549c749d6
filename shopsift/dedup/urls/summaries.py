"""What URL rules and trap detection need to know about a link and about a page."""

from collections.abc import Sequence
from typing import NamedTuple


class LinkSummary(NamedTuple):
    """A link, as the first page that had it showed it."""

    key: str
    # This is that page's key. It is None for a seed or a sitemap's link.
    source: str | None = None
    # These are the anchor text, and the prices beside it in cents, separated by spaces.
    label: str = ""
    prices: str = ""
    # This is true if the link gave an offer in an earlier crawl.
    is_old: bool = False


class PageSummary(NamedTuple):
    """A fetched page. Two pages with the same `digest` are taken to be duplicates."""

    is_product: bool
    digest: str
    # A product page has the product's name in both of these. For another page, `name` is its title
    # and headings, and `heading` is its headings, or its title if it has none.
    name: str
    heading: str = ""
    # There is one digest for each thing that the crawl collects: an offer, or a spider's own item.
    item_digests: Sequence[str] = ()
    # These are the keys that the page's main part links to. A product page has none.
    links: Sequence[str] = ()
    # This is the key of the URL that the page declares to be its canonical one.
    canonical: str | None = None
    # These are the prices of the page's offers, in cents.
    prices: Sequence[str] = ()
    # These parameters look like session tokens: nearly all the page's links have them, with one
    # value that its own URL lacks.
    carried: Sequence[str] = ()
