"""What the URL algorithms know of a link and of a page."""

from collections.abc import Sequence
from typing import NamedTuple


class LinkSummary(NamedTuple):
    key: str
    # The key of the page that first showed it, its words there, and the prices beside it, in cents.
    source: str | None = None
    label: str = ""
    prices: str = ""
    # Whether it gave an offer on an earlier night.
    is_old: bool = False


class PageSummary(NamedTuple):
    """A fetched page. Two with one digest are the same page."""

    is_product: bool
    digest: str
    # Its product's name, or its title and headings; and the headings, failing those the title.
    name: str
    heading: str = ""
    # A digest of each thing that the crawl is after: its offers, or a spider's own items.
    item_digests: Sequence[str] = ()
    # The keys that its main part links to, unless it is a product's page.
    links: Sequence[str] = ()
    canonical: str | None = None
    # Its offers', in cents.
    prices: Sequence[str] = ()
    # The parameters that nearly all its links have with one new value, like a session's token.
    carried: Sequence[str] = ()
