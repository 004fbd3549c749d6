"""Turns bytes into text: w3lib does it for pages, and chardet for users' files."""

from w3lib.encoding import html_to_unicode

# Each further choice costs accuracy: Estonian in capitals would be taken for Windows-1252, and
# Russian in capitals for KOI8-R. Windows-1257 has its letters where ISO-8859-13 has them.
_FILE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1257", "cp1251")


def decode_page(body: bytes, content_type: str = "") -> tuple[str, str]:
    """Return a page's codec and its text, decoded as a browser would decode it."""
    # w3lib 2.6 panics, past any `except Exception`, on a page that is cut off right after `<meta`.
    if body[-5:].lower() == b"<meta":
        body += b" "
    return html_to_unicode(content_type, body)


def with_charset(content_type: str, encoding: str) -> str:
    """Return a `Content-Type` that names the encoding in place of any that it named."""
    return f"{content_type.partition(';')[0] or 'text/html'}; charset={encoding}"


def encoding_of(sample: bytes) -> str:
    """Return the codec for a user's file, from some of its bytes. Binary data gives UTF-8."""
    import chardet  # A crawl that reads no file need not load it.

    found = chardet.detect(
        sample,
        max_bytes=len(sample) or 1,
        include_encodings=_FILE_ENCODINGS,
        no_match_encoding=None,
    )
    return found["encoding"] or "utf-8"


def decode(content: bytes) -> str:
    """Return the whole of a user's file as text."""
    return content.decode(encoding_of(content), "replace")
