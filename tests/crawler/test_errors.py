"""A failed fetch is classified by its type, whatever words its URL or its message has."""

import pytest
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from shopsift.crawler.http.errors import Cause, classify_exception, classify_response


@pytest.mark.parametrize("path", ["gift-certificate", "VerificationError", "DOWNLOAD_MAXSIZE"])
def test_a_timeout_is_retried(path):
    timeout = DownloadTimeoutError(f"Getting https://pood.ee/{path} took longer than 30 seconds.")
    error = classify_exception(timeout, 1000)
    assert (error.cause, error.is_retryable) == (Cause.NO_ANSWER, True)


def test_a_date_to_come_back_is_measured_by_the_shops_clock():
    headers = {
        "Date": "Mon, 01 Jan 2091 00:00:00 GMT",
        "Retry-After": "Mon, 01 Jan 2091 00:01:00 GMT",
    }
    response = Response("https://pood.ee/", status=503, headers=headers)
    assert classify_response(response).retry_after == 60
