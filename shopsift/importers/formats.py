"""Finds the files that a user means, and chooses each one's reader by its content."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages import page_entries, stored_pages
from shopsift.importers.pages.nquads import QUAD, nquads_entries
from shopsift.importers.pages.settling import settled
from shopsift.importers.pages.warc_records import StoredPage
from shopsift.importers.tables import columns, feeds, sheets
from shopsift.importers.tables.workbooks import is_workbook

PageReader = Callable[[Source, ReadOptions], Iterator[StoredPage]]
_START_BYTES = 256 * 1024
# Only files with these names are read from a folder, as saved pages have pictures and scripts
# beside them.
_IN_FOLDERS = re.compile(
    r"(?:\.(?:x?html?|warc|seq|nq|nquads|csv|tsv|xls[xm]?|ods|jsonl?|jl|ndjson|parquet|xml)"
    r"|^part-[\w-]+)(?:\.gz|\.xz)?$",
    re.IGNORECASE,
)
_HTML_NAME = re.compile(r"\.x?html?(?:\.gz|\.xz)?$", re.IGNORECASE)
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
    start = source.start(_START_BYTES)
    if not start.strip():
        raise InputError("it is empty")
    if is_workbook(source):
        return None
    if start.lstrip().startswith(b"WARC/"):
        return stored_pages.warc_pages
    if re.match(rb"SEQ[\x04-\x06]", start):
        return stored_pages.sequence_pages
    text = source.start_text(_START_BYTES)
    tag = re.match(
        r"<(!doctype\s+)?([\w:]+)[\s>/]", _PROLOGUE.sub("", text, count=1), re.IGNORECASE
    )
    if (
        tag
        and tag[2].lower() not in ("rss", "feed", "rdf:rdf")
        and not QUAD.match(_first_line(text))
    ):
        is_xml = text.lstrip().startswith("<?xml") or source.path.name.lower().endswith(".xml")
        return None if is_xml and tag[2].lower() != "html" else stored_pages.html_pages
    return stored_pages.html_pages if is_html_name(source.path) and "<" in text else None


def read_entries(
    source: Source, read_options: ReadOptions, *, whole_pages: bool, settles: bool = True
) -> Iterator[Entry]:
    """Return a file's entries, read lazily. `InputError` is raised where reading must stop.

    With `whole_pages`, a page's entry has the page's record and fingerprints as well as its offers.
    With `settles`, the file's pages correct each other, as those of a crawl do.
    """
    reader = page_reader(source)
    if reader:
        entries = _page_entries(reader, source, read_options, whole_pages)
        return settled(entries, read_options) if settles else entries
    if (kind := table_format(source)) in feeds.OBJECT_READERS:
        return feeds.feed_entries(kind, source, read_options)
    readers = {"xlsx": sheets.workbook_entries, "csv": sheets.csv_entries, "nquads": nquads_entries}
    return readers[kind](source, read_options)


def _page_entries(
    reader: PageReader, source: Source, read_options: ReadOptions, whole: bool
) -> Iterator[Entry]:
    if reader is stored_pages.warc_pages:
        return page_entries.warc_entries(source, read_options, whole=whole)
    if reader is stored_pages.sequence_pages:
        return page_entries.sequence_entries(source, read_options, whole=whole)
    return page_entries.page_entries(reader(source, read_options), read_options, whole=whole)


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
    if re.search(r"(?i)\.n(?:q|quads)\b", source.path.name) or QUAD.match(first):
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
    lines = (line.strip() for line in text.splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")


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
