"""The baseline for crawling.py: a stock CrawlSpider that runs extruct and simhash on each page.

python benchmarks/stock_spider.py URL MAX_PAGES
"""

import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import extruct
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule
from simhash import Simhash


class Stock(CrawlSpider):
    name = "stock"
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def parse_page(self, response: Response) -> Iterator[dict[str, Any]]:
        syntaxes = ["microdata", "json-ld", "opengraph"]
        markup = extruct.extract(response.text, response.url, syntaxes=syntaxes, errors="ignore")
        visible = response.xpath("//body//text()[not(parent::script or parent::style)]").getall()
        yield {"url": response.url, "markup": markup, "simhash": Simhash(" ".join(visible)).value}


if __name__ == "__main__":
    process = AsyncCrawlerProcess(
        {
            "CLOSESPIDER_PAGECOUNT": int(sys.argv[2]),
            "LOG_LEVEL": "INFO",
            "ROBOTSTXT_OBEY": True,
            # These three only keep it off the network and other ports.
            "COOKIES_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    url = sys.argv[1]
    process.crawl(Stock, start_urls=[url], allowed_domains=[urlsplit(url).hostname])
    process.start()
