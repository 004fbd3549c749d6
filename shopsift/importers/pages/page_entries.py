"""Taking stored pages through the ingest step, and giving an entry for each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from shopsift.dedup.urls.canonical import shop_of
from shopsift.errors import PageError, first_line
from shopsift.extract.html.document import NOWHERE, Document
from shopsift.extract.selectors import ShopRules
from shopsift.importers.batches import in_batches
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages.stored_pages import paired_pages, pairs_reader, warc_pages
from shopsift.importers.pages.warc_records import StoredPage
from shopsift.ingest.ingester import Ingester
from shopsift.ingest.page import IngestedPage
from shopsift.records import Offer

# Even an empty page takes as long to read as this many bytes of a page do.
_PAGE_COST = 16_000


def document_of(page: StoredPage) -> Document:
    """Parse a stored page. One without a URL is read under its canonical link, if it has one."""
    if page.problem:
        raise PageError(page.problem)
    document = Document(page.url or NOWHERE, page.body, page.content_type)
    if page.url is None and (url := document.claimed_url) and not url.startswith(NOWHERE):
        return Document(url, page.body, page.content_type)
    return document


def shop_rules(read_options: ReadOptions) -> Mapping[str, ShopRules]:
    """Return the user's extraction rules, with those for a page whose URL is unknown.

    Only the user can tell whose page that is: by naming the shop, or by having rules for one only.
    """
    rules = read_options.rules
    only = next(iter(rules.values())) if len(rules) == 1 else None
    if own := rules.get(read_options.shop or "") or only:
        return {**rules, shop_of(NOWHERE): replace(own, product_urls=[])}
    return rules


def page_entries(
    pages: Iterable[StoredPage], read_options: ReadOptions, *, whole: bool
) -> Iterator[Entry]:
    """Yield the offers of each page and, if `whole`, the record that a store keeps of it."""
    ingester = Ingester(shop_rules(read_options), read_options.signature if whole else None)
    for stored in pages:
        entry = Entry(place=(stored.url or "the page")[:200], time=stored.time)
        try:
            _fill(entry, ingester.read(document_of(stored), stored.body), whole=whole)
        except Exception as error:  # noqa: BLE001 - one bad page never ends a run
            entry.offers, entry.reading, entry.problem = [], None, first_line(error)
        yield entry


def cost_of(page: StoredPage) -> int:
    """Return the work of reading a page, in bytes of HTML."""
    return _PAGE_COST + len(page.body)


def warc_entries(source: Source, read_options: ReadOptions, *, whole: bool) -> Iterator[Entry]:
    """A compressed file cannot be read from its middle, so Spark's workers are sent its pages."""
    batches = in_batches(warc_pages(source, read_options), cost_of)
    for entries in read_options.spread(
        lambda some: list(page_entries(some, read_options, whole=whole)), batches
    ):
        yield from entries


def sequence_entries(source: Source, read_options: ReadOptions, *, whole: bool) -> Iterator[Entry]:
    return pairs_reader(read_options)(
        source.path, lambda pairs: page_entries(paired_pages(pairs), read_options, whole=whole)
    )


def _fill(entry: Entry, page: IngestedPage, *, whole: bool) -> None:
    if page.error:
        raise page.error
    if page.document.url == NOWHERE:
        entry.offers = list(map(_without_url, page.offers))
        return
    entry.offers, entry.url, entry.shop = page.offers, page.document.url, page.shop
    if page.offers:
        entry.reading = page.reading(f"{entry.time:%F}" if entry.time else "")
    if whole:
        entry.page, entry.features = page.record(), page.features
        entry.problem = page.signature_error


def _without_url(offer: Offer) -> Offer:
    image = offer.image_url and offer.image_url.replace(NOWHERE, "/")
    return replace(offer, url=None, image_url=image)
