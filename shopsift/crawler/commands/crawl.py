"""`scrapy crawl`, with an exit code that tells whether the crawl failed."""

import argparse

from scrapy.commands import crawl
from scrapy.exceptions import UsageError


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("name one spider, such as shops")
        process = self.crawler_process
        assert process
        crawler = process.create_crawler(args[0])
        process.crawl(crawler, **opts.spargs)
        process.start()
        if process.bootstrap_failed or getattr(crawler.spider, "error", None):
            self.exitcode = 1
