"""Adding what a spider's callback made of a page to the summary that URL rules learn from."""

import re
import time
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from itemadapter import ItemAdapter
from scrapy.http import Response
from w3lib.url import url_query_cleaner

from shopsift.dedup.urls.summaries import PageSummary
from shopsift.extract.html.blocks import blocks_of
from shopsift.ingest.page import IngestedPage
from shopsift.ingest.page_summary import digest
from shopsift.records import Offer, Role, fields_with

_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_HOUR = 3600


class CallbackOutput(NamedTuple):
    """What a callback made of a page. It can be kept as JSON."""

    item_digests: Sequence[str]
    # These are the method, URL and body, in Latin-1, of each request for something that the page
    # does not link to. The callback may have built it from a script that shopsift does not read.
    unlinked_requests: Sequence[tuple[str, str, str]]


def item_digest(item: Any, response: Response, page: IngestedPage | None) -> str:
    """Return an item's digest, leaving out what says where and when it was scraped."""
    if not ItemAdapter.is_item(item):
        return digest(item)
    fields, carried = dict(ItemAdapter(item)), page.summary.carried if page else ()
    if isinstance(item, Offer):
        fields = {name: fields[name] for name in fields_with(Role.COMPARED)}
    kept = {
        n: _without_parameters(carried, v)
        for n, v in fields.items()
        if not _is_url_or_time(v, response)
    }
    return digest(kept or fields)


def _without_parameters(parameters: Sequence[str], value: object) -> object:
    """Remove the query parameters, which are session tokens, from a value that is a URL."""
    is_url = parameters and isinstance(value, str) and value.startswith(("http", "/"))
    return url_query_cleaner(str(value), parameters, remove=True) if is_url else value


def summary_with_outputs(
    page: IngestedPage,
    output: CallbackOutput,
    *,
    scrapes_listings: bool,
    item_is_product: bool,
) -> PageSummary:
    """Return a summary by which pages are the same only if the spider made the same of them.

    `scrapes_listings` says that the spider has given several items for one page. `item_is_product`
    says that a page with a single item is to be taken for a product page.
    """
    summary, item_digests = page.summary, output.item_digests
    requests = sorted(
        (method, url, body.encode("latin-1")) for method, url, body in output.unlinked_requests
    )
    is_about_the_page = len(item_digests) == 1 and not scrapes_listings
    is_product = summary.is_product or (item_is_product and is_about_the_page)
    content = summary.digest
    if is_product and not summary.is_product:
        # As on a page with an offer, links and related products do not count.
        content = digest((summary.name, [block.text for block in blocks_of(page.document)]))
    if is_about_the_page:
        # The item's own fields may be too few to tell pages apart.
        item_digests = [digest((item_digests[0], content))]
    return summary._replace(
        is_product=is_product,
        digest=digest((content, sorted(item_digests), requests)),
        item_digests=[*summary.item_digests, *item_digests],
        links=() if is_product else summary.links,
    )


def _is_url_or_time(value: object, response: Response) -> bool:
    if isinstance(value, str):
        return value == response.url or bool(_TIME.match(value))
    if isinstance(value, int | float):
        return time.time() - _HOUR < value < time.time() + _HOUR
    return isinstance(value, date)
