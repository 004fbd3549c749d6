"""Finds the files that a user means, and chooses each one's reader by its content."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lxml.html.defs import tags as html_tags

from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.feeds.comments import after_comments
from shopsift.importers.opening import Source
from shopsift.importers.tables import columns, sheets
from shopsift.importers.tables.workbooks import is_workbook

if TYPE_CHECKING:
    from shopsift.importers.pages.warc_records import StoredPage

PageReader = Callable[[Source, ReadOptions], Iterator["StoredPage"]]
_START_BYTES = 256 * 1024
# Only files with these names are read from a folder, as saved pages have pictures and scripts
# beside them.
_IN_FOLDERS = re.compile(
    r"(?:\.(?:x?html?|warc|seq|nq|nquads|csv|tsv|xls[xm]?|ods|jsonl?|jl|ndjson|parquet|xml)"
    r"|^part-[\w-]+)(?:\.gz|\.xz)?$",
    re.IGNORECASE,
)
_HTML_NAME = re.compile(r"\.x?html?(?:\.gz|\.xz)?$", re.IGNORECASE)
_XML_NAME = re.compile(r"\.[xy]ml(?:\.gz|\.xz)?$", re.IGNORECASE)
_FIRST_TAG = re.compile(r"<(?:!doctype\s+)?([\w:]+)[\s>/]", re.IGNORECASE)
_PAGE_TAG = re.compile(r"<(?:html|head|body|meta|script)[\s>]|\sitemscope", re.IGNORECASE)
_PROLOGUE = re.compile(r"\s*(?:(?:<\?.*?\?>|<!--.*?-->)\s*)*", re.DOTALL)


def files_in(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Return the files to read in the given files and folders, and the files passed over.

    JSON and XML files in a folder of saved pages are passed over, since they are usually parts of
    those pages.
    """
    files, beside_pages = [], []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = sorted(each for each in path.rglob("*") if _is_wanted(each, path))
        if any(map(is_html_name, found)):
            data = {each for each in found if each.suffix.lower() in (".json", ".xml")}
            found = [each for each in found if each not in data]
            beside_pages += sorted(data)
        if not found:
            raise InputError(f"the folder {path} has no pages, feeds or tables")
        files += found
    return list(dict.fromkeys(files)), beside_pages


def _is_wanted(path: Path, folder: Path) -> bool:
    parts = path.relative_to(folder).parts
    aside = any(part.startswith((".", "~$")) or part.endswith("_files") for part in parts)
    return bool(_IN_FOLDERS.search(path.name)) and not aside and path.is_file()


def is_html_name(path: Path) -> bool:
    return _HTML_NAME.search(path.name) is not None


def page_reader(source: Source) -> PageReader | None:
    """Return the function that reads a file's pages, or None if it does not hold pages."""
    if (kind := _page_format(source)) is None:
        return None
    from shopsift.importers.pages import stored_pages

    readers = {"warc": stored_pages.warc_pages, "sequence": stored_pages.sequence_pages}
    return readers.get(kind, stored_pages.html_pages)


def archive_format(source: Source) -> str | None:
    """Return warc, sequence or nquads for a file of many pages, and None for any other."""
    kind = _page_format(source) or table_format(source)
    return kind if kind in ("warc", "sequence", "nquads") else None


def _page_format(source: Source) -> str | None:
    start = source.start(_START_BYTES)
    if not start.strip():
        raise InputError("it is empty")
    if is_workbook(source):
        return None
    if start.lstrip().startswith(b"WARC/"):
        return "warc"
    if re.match(rb"SEQ[\x04-\x06]", start):
        return "sequence"
    text = source.start_text(_START_BYTES)
    tag = _FIRST_TAG.match(_PROLOGUE.sub("", text, count=1))
    if not tag or _is_a_quad(_first_line(text)):
        return "html" if is_html_name(source.path) and "<" in text else None
    if (root := tag[1].lower()) in ("html", "rss", "feed", "rdf:rdf"):
        return "html" if root == "html" else None
    # A server's warning may come before a feed's declaration.
    is_declared = "<?xml" in text[:4096] and not _PAGE_TAG.search(text)
    if is_declared or text.lstrip().startswith("<?xml") or _XML_NAME.search(source.path.name):
        return None
    is_page = root in html_tags or is_html_name(source.path) or _PAGE_TAG.search(text)
    return "html" if is_page else None


def _is_a_quad(line: str) -> bool:
    if not (line.startswith(("<", "_:")) and re.search(r">\s*\.", line)):
        return False
    from shopsift.importers.pages.nquads import QUAD

    return QUAD.match(line) is not None


def read_entries(
    source: Source, read_options: ReadOptions, *, whole_pages: bool, settles: bool = True
) -> Iterator[Entry]:
    """Return a file's entries, read lazily. `InputError` is raised where reading must stop.

    With `whole_pages`, a page's entry has the page's record and fingerprints as well as its offers.
    With `settles`, the file's pages correct each other, as those of a crawl do.
    """
    # Each reader is loaded only when it is needed, so that a small table is read at once.
    if kind := _page_format(source):
        from shopsift.importers.pages.settling import settled

        entries = _page_entries(kind, source, read_options, whole_pages)
        return settled(entries, read_options) if settles else entries
    if (kind := table_format(source)) == "nquads":
        from shopsift.importers.pages.nquads import nquads_entries

        return nquads_entries(source, read_options)
    if kind in ("xlsx", "csv"):
        read = sheets.csv_entries if kind == "csv" else sheets.workbook_entries
        return read(source, read_options)
    from shopsift.importers.tables.feeds import feed_entries

    return feed_entries(kind, source, read_options)


def _page_entries(
    kind: str, source: Source, read_options: ReadOptions, whole: bool
) -> Iterator[Entry]:
    from shopsift.importers.pages import page_entries, stored_pages

    if kind == "warc":
        return page_entries.warc_entries(source, read_options, whole=whole)
    if kind == "sequence":
        return page_entries.sequence_entries(source, read_options, whole=whole)
    pages = stored_pages.html_pages(source, read_options)
    return page_entries.page_entries(pages, read_options, whole=whole)


def table_format(source: Source) -> str:
    """Return the format of a file without pages: xlsx, parquet, nquads, xml, jsonl, json or csv."""
    start = source.start(_START_BYTES)
    if is_workbook(source):
        return "xlsx"
    if start.startswith(b"PAR1"):
        return "parquet"
    text = source.start_text(_START_BYTES)
    if "\0" in text[:4096]:
        raise InputError("it is not text, nor a format that shopsift reads")
    first = _first_line(text)
    if re.search(r"(?i)\.n(?:q|quads)\b", source.path.name) or _is_a_quad(first):
        return "nquads"
    if first.startswith("<"):
        return "xml"
    if re.search(r"(?i)\.(?:jsonl|jl|ndjson)\b", source.path.name) and not first.startswith("["):
        return "jsonl"
    if re.match(r"\{|\[\s*(?:[{\]\[]|$)", first):
        return "jsonl" if _is_a_row(first) else "json"
    return "csv"


def _first_line(text: str) -> str:
    """Return the first line that is neither blank nor a comment."""
    return next(iter(after_comments(text).splitlines()), "").strip()


def _is_a_row(line: str) -> bool:
    """Return whether a line is one whole offer, and not a JSON document or the start of one."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return False
    if not isinstance(value, dict):
        return False
    lists = any(isinstance(v, list) and v and isinstance(v[0], dict) for v in value.values())
    return not lists or len(columns.recognise(value, {})) > 1
