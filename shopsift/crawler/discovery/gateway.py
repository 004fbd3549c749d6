"""The way out for discovery's requests: past robots.txt and the check of the address, in turn."""

import asyncio
import ipaddress
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_to_future
from twisted.internet.error import DNSLookupError

from shopsift.crawler.discovery.servers import Result, Server, wait_for
from shopsift.crawler.http.call import Call
from shopsift.crawler.http.errors import Cause, FetchError, classify_exception, classify_response
from shopsift.crawler.http.politeness import Politeness
from shopsift.crawler.http.robots import Robots, RobotsFiles
from shopsift.crawler.seeds import is_private
from shopsift.dedup.urls.canonical import canonical_key, origin_of

PRIVATE = FetchError(Cause.REFUSED, "leads to a private address")
_NO_HOST = FetchError(Cause.NO_HOST, "no such host")
_FORBIDDEN = FetchError(Cause.REFUSED, "robots.txt forbids it")
# Servers and robots.txt files are forgotten after this many others, so memory does not grow.
_REMEMBERED = 1024
# A proxy hides which domains share a server, so all of them together get only this many requests.
_REQUESTS_THROUGH_A_PROXY = 16


class Pace(NamedTuple):
    """The seconds between requests to one server, and how many it is sent at a time."""

    delay: float
    concurrency: int


class _Origin(NamedTuple):
    rules: Robots
    politeness: Politeness


class Gateway:
    """Has Scrapy make requests. Private addresses are fetched only with `allows_private`."""

    def __init__(self, crawler: Crawler, pace: Pace) -> None:
        self.requests = 0
        self._crawler = crawler
        self._proxies = getproxies() if crawler.settings.getbool("HTTPPROXY_ENABLED") else {}
        self._proxy_turns = asyncio.Semaphore(_REQUESTS_THROUGH_A_PROXY)
        self._server = lru_cache(_REMEMBERED)(lambda address: Server(*pace))
        self._origins: dict[tuple[str, bool], Awaitable[_Origin]] = {}

    async def fetch(self, call: Call, *, allows_private: bool) -> Result:
        """Return the response, whatever its status. No redirect is followed."""
        key = origin_of(canonical_key(call.url)), allows_private
        if key not in self._origins:
            self._remember(key, asyncio.ensure_future(self._read_robots(*key)))
        rules, politeness = await self._origins[key]
        if error := rules.unreachable:
            return error
        if self._crawler.settings.getbool("ROBOTSTXT_OBEY") and not rules.allows(call.url):
            return _FORBIDDEN
        if error := await wait_for(politeness):
            return error
        # Another domain may lead here before the answer has come.
        politeness.rest(rules.delay)
        result = await self._send(call, allows_private=allows_private)
        politeness.rest(rules.delay)
        return result

    def _remember(self, key: tuple[str, bool], origin: Awaitable[_Origin]) -> None:
        self._origins.setdefault(key, origin)
        if len(self._origins) > _REMEMBERED:
            del self._origins[next(iter(self._origins))]

    async def _read_robots(self, origin: str, allows_private: bool) -> _Origin:
        files = RobotsFiles(self._crawler.settings["ROBOTSTXT_USER_AGENT"])
        while (rules := files.rules_for(origin)) is None:
            while file := files.to_fetch:
                url = file.url
                result = await self._send(Call(url), allows_private=allows_private)
                if isinstance(result, Response):
                    files.handle_result(file, result, classify_response(result))
                else:
                    files.handle_result(file, None, result)
        # The front page will redirect as this file did, and the same file applies there.
        if urlsplit(url).path == "/robots.txt" and (task := asyncio.current_task()):
            self._remember((origin_of(canonical_key(url)), allows_private), task)
        politeness = Politeness(1)
        politeness.rest(rules.delay)
        return _Origin(rules, politeness)

    async def _send(self, call: Call, *, allows_private: bool) -> Result:
        if is_private(call.url) and not allows_private:
            return PRIVATE
        parts = urlsplit(canonical_key(call.url))
        host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        download: Callable[[], Awaitable[Result]] = partial(self._download, call)
        if parts.scheme in self._proxies and not proxy_bypass(host):
            async with self._proxy_turns:
                return await self._server(host.removeprefix("www.")).ask(port, download)

        async def download_if_still_allowed() -> Result:
            # Scrapy connects to the address in its cache, which may have changed during the wait.
            again = await _address_of(host, allows_private=allows_private)
            return again if isinstance(again, FetchError) else await download()

        address = await _address_of(host, allows_private=allows_private)
        if isinstance(address, FetchError):
            return address
        return await self._server(address).ask(port, download_if_still_allowed)

    async def _download(self, call: Call) -> Result:
        self.requests += 1
        assert self._crawler.engine
        try:
            # The servers keep the pace, so Scrapy needs no slot for each.
            request = Request(call.url, headers=call.headers, meta={"download_slot": "discover"})
            return await self._crawler.engine.download_async(request)
        except Exception as error:  # noqa: BLE001 - each is classified, as a page's would be
            return classify_exception(error, self._crawler.settings.getint("DOWNLOAD_MAXSIZE"))


async def _address_of(host: str, *, allows_private: bool) -> str | FetchError:
    """Ask Scrapy's own resolver, whose cache then gives the connection the same address."""
    from twisted.internet import reactor  # Importing it earlier would install the wrong one.

    try:
        resolve: Any = reactor.resolve
        address: str = host if ":" in host else await deferred_to_future(resolve(host))
    except (DNSLookupError, UnicodeError):
        return _NO_HOST
    return address if allows_private or ipaddress.ip_address(address).is_global else PRIVATE
