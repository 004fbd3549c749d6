"""What a project's callback made of a response, as the guide needs to know it."""

import re
import time
from collections.abc import Sequence
from datetime import date
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.http import Response
from w3lib.url import url_query_cleaner

from shopsift.dedup.urls.summaries import PageSummary
from shopsift.extract.html.blocks import blocks_of
from shopsift.ingest.page import IngestedPage
from shopsift.ingest.page_summary import digest

_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_HOUR = 3600


def item_digest(item: Any, response: Response, page: IngestedPage | None) -> str:
    """An item's digest, without what says where and when it was scraped."""
    if not ItemAdapter.is_item(item):
        return digest(item)
    fields, carried = dict(ItemAdapter(item)), page.summary.carried if page else ()
    kept = {n: _without(carried, v) for n, v in fields.items() if not _is_stamp(v, response)}
    return digest(kept or fields)


def _without(parameters: Sequence[str], value: object) -> object:
    """An address without the session's token."""
    is_address = parameters and isinstance(value, str) and value.startswith(("http", "/"))
    return url_query_cleaner(str(value), parameters, remove=True) if is_address else value


def summary_with_outputs(
    page: IngestedPage,
    item_digests: Sequence[str],
    built: Sequence[Request],
    *,
    scrapes_listings: bool,
    item_is_product: bool,
) -> PageSummary:
    """Pages are the same only if the spider also made the same of them.

    `built` are its requests for what the page does not link to: it may read scripts that we do not.
    """
    summary = page.summary
    requests = sorted((each.method, each.url, each.body) for each in built)
    is_about_the_page = len(item_digests) == 1 and not scrapes_listings
    is_product, content = (
        summary.is_product or (item_is_product and is_about_the_page),
        summary.digest,
    )
    if is_product and not summary.is_product:
        # As for an offer, its links and related products do not count.
        content = digest((summary.name, [block.text for block in blocks_of(page.document)]))
    if is_about_the_page:
        item_digests = [
            digest((item_digests[0], content))
        ]  # Its fields may be too few to tell pages apart.
    return summary._replace(
        is_product=is_product,
        digest=digest((content, sorted(item_digests), requests)),
        item_digests=[*summary.item_digests, *item_digests],
        links=() if is_product else summary.links,
    )


def _is_stamp(value: object, response: Response) -> bool:
    if isinstance(value, str):
        return value == response.url or bool(_TIME.match(value))
    if isinstance(value, int | float):
        return time.time() - _HOUR < value < time.time() + _HOUR
    return isinstance(value, date)
