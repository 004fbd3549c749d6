"""Fetching a page through its redirects, and remembering the signs of the latest pages.

Thousands of domains may lead to one page, which is then fetched once.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapy.http import Response

from shopsift.crawler.discovery.gateway import Gateway
from shopsift.crawler.discovery.leads import is_shared_site
from shopsift.crawler.discovery.placeholders import is_page_about
from shopsift.crawler.discovery.platforms import Trace, lists_products
from shopsift.crawler.discovery.shells import has_a_cart
from shopsift.crawler.discovery.signs import Signs, signs_of
from shopsift.crawler.http.call import Call
from shopsift.crawler.http.errors import Cause, FetchError, classify_response
from shopsift.crawler.shops.cookie_jar import Ticket, cookies_of
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.crawler.shops.scope import MAX_REDIRECTS, redirect_target
from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.dedup.urls.deny import changes_state
from shopsift.dedup.urls.patterns import site_of
from shopsift.errors import PageError, first_line
from shopsift.extract.html.document import is_html
from shopsift.pipelines.responses import document_of, header, headers_of, json_of

NOT_FOUND = FetchError(Cause.PAGE, "has no such page")
SHARED_SITE = FetchError(Cause.REFUSED, "is a page on a marketplace or a social network")
_REMEMBERED = 1024


class Visit(NamedTuple):
    """Where a URL has led, and what was there."""

    url: str
    result: Signs | FetchError

    @property
    def shop(self) -> str:
        return shop_of(canonical_key(self.url))


class _Step(NamedTuple):
    result: Signs | FetchError
    cookies: Mapping[str, str] = {}


class Pages:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        # While a large page is parsed, other answers must be received, or they would time out.
        self._parser = ThreadPoolExecutor(1)
        self._step = lru_cache(_REMEMBERED)(lambda *key: asyncio.ensure_future(self._fetch(*key)))

    async def visit(self, url: str, *, allows_private: bool) -> Visit:
        """Follow a URL to its page. Cookies are sent only to a site that circles without them."""
        first, seen = canonical_key(url), set()
        cookies = defaultdict[str, dict[str, str]](dict)
        wants_cookies = set()
        for _ in range(MAX_REDIRECTS + 1):
            key, parts = canonical_key(url), urlsplit(url)
            url = url if parts.path else parts._replace(path="/").geturl()
            if is_shared_site(key) and site_of(key) != site_of(first):
                return Visit(url, SHARED_SITE)
            if is_page_about(shop_of(first), url):
                return Visit(url, Signs(is_parked=True))
            if changes_state(key) or "@" in origin_of(key):
                return Visit(url, FetchError(Cause.REFUSED, "leads to a login or a cart"))
            own = cookies[shop_of(key)]
            if url in seen:
                wants_cookies.add(shop_of(key))
            seen.add(url)
            sent = Ticket(own, url).header["Cookie"] if shop_of(key) in wants_cookies else ""
            result, given = await self._step(url, sent, allows_private)
            if isinstance(result, FetchError) or not result.forward:
                return Visit(url, result)
            own.update(given)
            url = result.forward
        return Visit(url, FetchError(Cause.PAGE, "endless redirects"))

    async def lists_products(self, trace: Trace, *, allows_private: bool) -> bool | None:
        """Ask a platform's catalogue whether it has a product. None means that it does not say."""
        assert trace.call
        result = await self._gateway.fetch(trace.call, allows_private=allows_private)
        if isinstance(result, FetchError) or result.status != 200:
            return None
        try:
            return lists_products(trace, json_of(result), headers_of(result))
        except PageError:
            return None

    async def _fetch(self, url: str, cookie: str, allows_private: bool) -> _Step:
        call = Call(url, headers={"Cookie": cookie} if cookie else {})
        result = await self._gateway.fetch(call, allows_private=allows_private)
        if isinstance(result, FetchError):
            return _Step(result)
        if error := classify_response(result):
            return _Step(error)
        if target := redirect_target(result, FrontierItem(url, url, ItemKind.PAGE)):
            return _Step(Signs(forward=target.url), cookies_of(result))
        if result.status >= 300:
            return _Step(NOT_FOUND)
        return _Step(await asyncio.get_running_loop().run_in_executor(self._parser, _read, result))


def _read(response: Response) -> Signs | FetchError:
    if "javascript" in header(response, "Content-Type"):
        return Signs(has_cart=has_a_cart(response.body.decode(errors="replace")))
    if not is_html(header(response, "Content-Type"), response.body):
        return Signs()
    try:
        return signs_of(document_of(response), headers_of(response))
    except PageError as error:
        return FetchError(Cause.PAGE, first_line(error))
