"""Tells the kinds of workbook apart by their content, and reads any of them."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from lxml import etree

from shopsift.errors import InputError, first_line
from shopsift.importers.opening import ALWAYS_ALLOWED, MAX_GROWTH, Source
from shopsift.importers.tables.workbooks.markup import hidden_xml_sheets, html_sheets, xml_sheets
from shopsift.importers.tables.workbooks.number_formats import SheetRow
from shopsift.importers.tables.workbooks.ods import ods_sheets
from shopsift.importers.tables.workbooks.worksheet import Worksheet
from shopsift.importers.tables.workbooks.xls import xls_sheets
from shopsift.importers.tables.workbooks.xlsx import xlsx_sheets
from shopsift.records import MEGABYTE

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_START_BYTES = 256 * 1024
_EXCEL_XML = re.compile(r"<(?:\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet")
_EXCEL_NAME = re.compile(r"(?i)\.xlsx?(?:\.gz|\.xz)?$")


def is_workbook(source: Source) -> bool:
    return _kind_of(source) is not None


def _kind_of(source: Source) -> str | None:
    start = source.start(200)
    if start.startswith(_ZIP):
        return "ods" if b"opendocument" in start or source.path.suffix == ".ods" else "xlsx"
    if start.startswith(_COMPOUND_FILE):
        return "xls"
    if b"<" not in start:
        return None
    text = source.start_text(_START_BYTES).lstrip("\ufeff \t\r\n")
    if text.startswith("<") and _EXCEL_XML.search(text[:4096]):
        return "XML"
    # Many programs export to Excel by giving a table in HTML a workbook's name.
    is_table = text.startswith("<") and re.search(r"(?i)<table\b", text)
    return "HTML" if is_table and _EXCEL_NAME.search(source.path.name) else None


def workbook_sheets(source: Source) -> Iterator[tuple[str | None, Iterable[SheetRow]]]:
    """Yield the name and the rows of each sheet that is not hidden."""
    return ((each.name, each.rows) for each in worksheets(source, None) if not each.is_hidden)


def worksheets(source: Source, encoding: str | None) -> Iterator[Worksheet]:
    """Yield each sheet, whose rows are read lazily and must be before the next sheet is."""
    kind = _kind_of(source) or "xlsx"

    def guarded(rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
        with _errors(kind):
            yield from rows

    with _errors(kind):
        for sheet in _sheets(kind, source, encoding):
            yield sheet._replace(rows=guarded(sheet.rows))


def _sheets(kind: str, source: Source, encoding: str | None) -> Iterator[Worksheet]:
    if kind in ("xlsx", "ods"):
        with source.raw() as file, zipfile.ZipFile(file) as archive:
            _check_size(archive, source.size)
            read = ods_sheets if "content.xml" in archive.namelist() else xlsx_sheets
            yield from read(archive, lambda: setattr(source, "position", file.tell()))
        return
    if kind == "XML":
        hidden = set[str]()
        # Reading the rows will report any damage, after those before it.
        with suppress(InputError, etree.XMLSyntaxError), source.binary() as stream:
            hidden.update(hidden_xml_sheets(stream))
        with source.binary() as stream:
            yield from xml_sheets(stream, hidden)
        return
    with source.binary() if kind != "HTML" else source.text(encoding) as stream:
        content = stream.read(ALWAYS_ALLOWED // 4)
        if stream.read(1):
            raise InputError(f"it is over {ALWAYS_ALLOWED // 4 // MEGABYTE} MB: save it as xlsx")
    yield from html_sheets(content) if isinstance(content, str) else xls_sheets(content, encoding)


@contextmanager
def _errors(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The libraries meet damage with errors of a dozen kinds.
        cause = first_line(error)
        if kind == "xls":
            raise InputError(
                f"it is a locked or damaged workbook: save it as xlsx ({cause})"
            ) from error
        raise InputError(f"it is no whole {kind} workbook: {cause}") from error


def _check_size(archive: zipfile.ZipFile, size: int) -> None:
    """Raise `InputError` if the workbook would unpack to more than is safe."""
    parts = archive.infolist()
    if sum(p.file_size for p in parts) > max(size * MAX_GROWTH, ALWAYS_ALLOWED):
        raise InputError(f"it unpacks to more than {MAX_GROWTH} times its size")
    # Sheets are streamed, but a workbook's other parts are read whole.
    whole = (p for p in parts if "worksheets/" not in p.filename and p.filename != "content.xml")
    if any(p.file_size > ALWAYS_ALLOWED for p in whole):
        raise InputError(f"it has over {ALWAYS_ALLOWED // MEGABYTE} MB of text: save it as CSV")
