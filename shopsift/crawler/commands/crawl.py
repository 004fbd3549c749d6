"""`scrapy crawl`, with an exit code that tells whether the crawl failed."""

import argparse
from typing import Any

from scrapy.commands import crawl
from scrapy.crawler import Crawler


class Command(crawl.Command):
    def _create_crawler(self, *args: Any, **kwargs: Any) -> Crawler:
        self._crawler = super()._create_crawler(*args, **kwargs)
        return self._crawler

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        super().run(args, opts)
        if getattr(self._crawler.spider, "error", None):
            self.exitcode = 1
