"""Tells a feed from a page or a sitemap, and finds its encoding. Servers often mislabel both."""

import re
import zipfile
from urllib.parse import parse_qsl, unquote, urlsplit

from shopsift.errors import InputError
from shopsift.importers.formats import page_reader, table_format
from shopsift.importers.opening import Download, Source
from shopsift.importers.tables import columns
from shopsift.importers.tables.feeds import has_priced_records

_START_BYTES = 128 * 1024
_TOP_LINES = 30
_FORMATS = "csv|tsv|xlsx?|ods|jsonl?|jl|ndjson|parquet|xml|yml"
_DATA_FILE = re.compile(rf"\.(?:{_FORMATS})(?:\.gz|\.xz)?$")
# The word must stand alone, since shops sell feeders and horse feed.
_FEED_PATH = re.compile(
    r"/(?:(?:product|google|merchant|shopping|price|data|xml|csv)s?[-_]?)*feeds?(?:\.\w+|/?$)"
)
_FORMAT_KEYS = {"format", "type", "output", "export", "ext"}
_FIRST_TAG = re.compile(r"<(?![?!])(?:[\w.-]+:)?([\w.-]+)")
_NO_FEED_ROOTS = {"html", "urlset", "sitemapindex", "svg"}
_PRICE_TAG = re.compile(r"<(?:[\w.-]+:)?[\w-]*(?:price|hind|цена)[\w-]*[\s>]", re.IGNORECASE)
_QUOTED_MARKUP = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_HTML_TAG = re.compile(r"<(?:!doctype html|html|head|body|a|div|p|br|script)[\s>/]", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)


def names_a_feed(url: str) -> bool:
    """Return whether a URL's path or query plainly names a data file or a feed, and no sitemap."""
    try:
        parts = urlsplit(url.lower() if "://" in url else f"//{url.lower()}")
    except ValueError:
        return False
    path, query = unquote(parts.path), parse_qsl(parts.query, keep_blank_values=True)
    if re.search(r"site[-_]?map", f"{path}?{parts.query}"):
        return False
    return bool(_DATA_FILE.search(path) or _FEED_PATH.search(path)) or any(
        _DATA_FILE.search(value)
        or (key in _FORMAT_KEYS and re.fullmatch(f"{_FORMATS}|feed", value))
        or re.fullmatch(r"(?:\w+_)?feed(?:_?id)?", key)
        or (key == "route" and "feed" in value.split("/"))
        for key, value in query
    )


def download_of(url: str, content_type: str, body: bytes) -> Download:
    """Return the body under a name that hints at its format, and that has nothing of the URL."""
    labels = f"{urlsplit(url).path} {content_type.partition(';')[0]}".lower()
    if re.search(r"\.(?:jsonl|jl|ndjson)\b|ndjson$|jsonl(?:ines)?$", labels):
        return Download("feed.jsonl", body)
    return Download("feed.xml" if re.search(r"\.xml\b|/xml$", labels) else "feed", body)


def holds_a_feed(url: str, content_type: str, body: bytes) -> bool:
    """Return whether an answer is a table or a feed, judging by its first bytes."""
    if body.startswith(b"PK\x03\x04"):
        return _is_workbook(Download("feed", body)) or names_a_feed(url)
    try:
        start = Download("feed", body).start(_START_BYTES)
    except InputError:
        return names_a_feed(url)
    if not start.strip():
        # An empty feed cannot be read, and the verdict will say so.
        return names_a_feed(url)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        # Word's documents begin so too, but have no stream of this name.
        return "Workbook".encode("utf-16-le") in body or names_a_feed(url)
    if start.lstrip().startswith((b"%PDF", b"\xff\xd8\xff", b"GIF8", b"\x89PNG")):
        return False
    source = download_of(url, content_type, start)
    try:
        kind = None if page_reader(source) else table_format(source)
    except InputError:
        return False
    if kind == "xml":
        return _has_prices(Download("feed.xml", body))
    return _is_table(source.start_text(_START_BYTES)) if kind == "csv" else kind is not None


def _is_workbook(source: Source) -> bool:
    if b"opendocument.spreadsheet" in source.start(200):
        return True
    try:
        with source.raw() as file, zipfile.ZipFile(file) as archive:
            return any(name.startswith("xl/") for name in archive.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        # A workbook that is cut off has lost its list of parts, but each part has its name too.
        return b"xl/" in source.start(_START_BYTES)


def _has_prices(source: Source) -> bool:
    xml = _QUOTED_MARKUP.sub("", source.start_text(_START_BYTES))
    root = _FIRST_TAG.search(xml)
    if not root or root[1].lower() in _NO_FEED_ROOTS:
        return False
    # The first offer may come after thousands of categories, or have its price in an attribute.
    return bool(_PRICE_TAG.search(xml)) or has_priced_records(source)


def _is_table(text: str) -> bool:
    """Return whether text has known headings, or else lines with equally many cells."""
    lines = [line.strip() for line in text.splitlines() if line.strip()][:_TOP_LINES]
    for line in lines:
        if _HTML_TAG.search(line):
            # A page may begin with a server's warning, while a table has HTML only in its rows.
            return False
        if len(columns.recognise(re.split(r"[,;\t|]", line[:10_000]), {})) > 1:
            return True
    if len(lines) < 2 or re.match(r"https?://", lines[0]):
        return False
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    counts = ({line.count(separator) for line in bare} for separator in ",;\t|")
    return any(len(each) == 1 and 0 not in each for each in counts)


def encoding_for(source: Source, content_type: str) -> str | None:
    """Return the charset that the server names, or None if the bytes must decide."""
    named = _CHARSET.search(content_type)
    return source.believable_encoding(named[1]) if named else None
