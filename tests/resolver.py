"""A resolver for Scrapy that asks no DNS: `NAME-N.test` is at 127.0.1.N, or else at 127.0.0.1.

Every other name, and each that begins with `dead`, has no address.
"""

import re

from scrapy.resolver import CachingThreadedResolver
from twisted.internet import defer
from twisted.internet.error import DNSLookupError

SETTING = ("-s", "TWISTED_DNS_RESOLVER=tests.resolver.LoopbackResolver")


class LoopbackResolver(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):  # noqa: N802
        if name.startswith("127."):
            return defer.succeed(name)
        if not name.endswith(".test") or re.match(r"(?:www\.)?dead", name):
            return defer.fail(DNSLookupError(name))
        number = re.search(r"-(\d+)\.test$", name)
        return defer.succeed(f"127.0.1.{number[1]}" if number else "127.0.0.1")
