"""What a project's callback made of a response, as the guide needs to know it."""

import re
import time
from collections.abc import Sequence
from datetime import date
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.http import Response

from shopsift.dedup.urls.views import Look
from shopsift.extract.look import digest
from shopsift.pipelines.item import PageItem

_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_HOUR = 3600


def find_of(item: Any, response: Response) -> str:
    """An item's digest, without the fields that say where and when it was scraped."""
    if not ItemAdapter.is_item(item):
        return digest(item)
    fields = dict(ItemAdapter(item))
    return digest({n: v for n, v in fields.items() if not _is_stamp(v, response)} or fields)


def look_with_outputs(
    page: PageItem, finds: Sequence[str], built: Sequence[Request], *, item_is_product: bool
) -> Look:
    """Pages are the same only if the spider also made the same of them.

    `built` are its requests for what the page does not link to: it may read scripts that we do not.
    """
    look = page.look
    requests = sorted((each.method, each.url, each.body) for each in built)
    if len(finds) == 1:
        # The one item of a page is about that page, even if its fields are few.
        finds = [digest((finds[0], look.digest))]
    is_product = look.is_product or (item_is_product and len(finds) == 1)
    return look._replace(
        is_product=is_product,
        digest=digest((look.digest, sorted(finds), requests)),
        finds=[*look.finds, *finds],
        links=() if is_product else look.links,
    )


def _is_stamp(value: object, response: Response) -> bool:
    if isinstance(value, str):
        return value == response.url or bool(_TIME.match(value))
    if isinstance(value, int | float):
        return time.time() - _HOUR < value < time.time() + _HOUR
    return isinstance(value, date)
