"""A Scrapy extension that writes each page to the WARC file that `SHOPSIFT_WARC` names."""

import io
from pathlib import Path
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from shopsift.extract.html.document import is_html
from shopsift.pipelines.responses import header
from shopsift.store.fs.atomic import writing_to

# This signal is sent with the cached `response` that a 304 has confirmed.
page_revalidated = object()


class WarcArchive:
    def __init__(self, crawler: Crawler) -> None:
        path = Path(crawler.settings["SHOPSIFT_WARC"]).expanduser()
        # The file is opened for appending, because a stopped crawl can be resumed.
        with writing_to(path):
            self._file = path.open("ab")
        self._writer = WARCWriter(self._file, gzip=path.suffix.lower() == ".gz")
        crawler.signals.connect(self._write, signals.response_received)
        # A 304 is written as a whole page, so that the archive needs no earlier one to be read.
        crawler.signals.connect(self._write, page_revalidated)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _write(self, response: Response) -> None:
        content_type = header(response, "Content-Type")
        if response.status == 200 and is_html(content_type, response.body):
            # Scrapy has decompressed the body, so the other headers would be wrong about it.
            http = StatusAndHeaders("200 OK", [("Content-Type", content_type)], "HTTP/1.1")
            body, size = io.BytesIO(response.body), len(response.body)
            self._writer.write_record(
                self._writer.create_warc_record(
                    response.url, "response", body, size, http_headers=http
                )
            )

    def _close(self) -> None:
        self._file.close()
