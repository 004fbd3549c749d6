"""What went wrong with a fetch, in words, and whether it is worth another try."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

from scrapy import exceptions
from scrapy.http import Response

from shopsift.errors import first_line
from shopsift.pipelines.item import header
from shopsift.records import MEGABYTE

BOT_CHECK = "bot check"
BAD_CERTIFICATE = "its certificate is not trusted"
NO_SUCH_HOST = "no such host"
_OVERLOADED = (429, 502, 503, 504, 522, 524)
_CHALLENGE = re.compile(
    rb"""<title>\s*(?:just\ a\ moment|attention\ required|ddos-guard|one\ moment,\ please
                      |checking\ your\ browser|are\ you\ a\ (?:human|robot)|bot\ verification)
    | _cf_chl_opt | captcha-delivery\.com | px-captcha | incapsula\ incident | sgcaptcha
    | awswafintegration | verify\ (?:that\ )?you\ are\ (?:a\ )?human""",
    re.IGNORECASE | re.VERBOSE,
)
_MOST_LINKS_ON_A_CHALLENGE = 5


class Fault(NamedTuple):
    reason: str
    retry: bool = False
    # Whether it speaks of the whole shop, which then needs a rest, and not of one page.
    shop_wide: bool = False
    # Whether nothing answered at all.
    silent: bool = False
    retry_after: float | None = None


def fault_of_response(response: Response) -> Fault | None:
    """None for a success, a redirect, or a page that is gone."""
    status = response.status
    if _is_bot_check(response):
        return Fault(BOT_CHECK, shop_wide=True)
    if status < 400 or status in (404, 410):
        return None
    return Fault(
        f"HTTP {status}",
        retry=status >= 500 or status in (408, 429),
        shop_wide=status in _OVERLOADED,
        retry_after=_retry_after(response) if status in (429, 503) else None,
    )


def fault_of_error(error: BaseException | None, max_bytes: int) -> Fault:
    """For a download that gave no response."""
    text = str(error)
    # Scrapy cancels a download that grows too large, and ignores one that unpacks too large.
    if isinstance(error, exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in text:
        return Fault(f"larger than {max_bytes / MEGABYTE:.3g} MB")
    if isinstance(error, exceptions.IgnoreRequest):
        return Fault(f"refused by a middleware: {first_line(error)}")
    if re.search(r"certificate|VerificationError", text, re.IGNORECASE):
        return Fault(BAD_CERTIFICATE, shop_wide=True, silent=True)
    for kind, reason in (
        (exceptions.CannotResolveHostError, NO_SUCH_HOST),
        (exceptions.DownloadConnectionRefusedError, "connection refused"),
        (exceptions.DownloadTimeoutError, "timed out"),
        (exceptions.DownloadFailedError, "connection failed"),
    ):
        if isinstance(error, kind):
            return Fault(reason, retry=True, shop_wide=True, silent=True)
    if isinstance(error, exceptions.ResponseDataLossError):
        return Fault("cut off", retry=True)
    return Fault(first_line(error or Exception()), retry=True, silent=True)


def _retry_after(response: Response) -> float | None:
    """Seconds to wait. The header holds a number of them, or a date."""
    value = header(response, "Retry-After").strip()
    if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", value):
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(mktime_tz(date) - time.time(), 0) if date else None
    except (ValueError, OverflowError):
        return None


def _is_bot_check(response: Response) -> bool:
    if header(response, "cf-mitigated") == "challenge":
        return True
    # Real pages load these services' scripts too, but they have a menu.
    body = response.body
    if body.count(b"<a ") > _MOST_LINKS_ON_A_CHALLENGE or b"schema.org" in body:
        return False
    return _CHALLENGE.search(body, 0, 200_000) is not None
