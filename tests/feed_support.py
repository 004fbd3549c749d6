"""Reads a feed that a test has written."""

import json

from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Download
from shopsift.records import as_row
from shopsift.text import as_json


def entries(content, into=None, **options):
    """Return the entries of bytes, of text, or of a value as JSON."""
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    source = Download("feed", content.encode() if isinstance(content, str) else content)
    found = [] if into is None else into
    found.extend(read_entries(source, ReadOptions(**options), whole_pages=False))
    return found


def _rows(content, **options):
    found = entries(content, **options)
    assert [entry.problem for entry in found if entry.problem] == []
    return [as_json(as_row(offer)) for entry in found for offer in entry.offers]


def read(content, *fields, **options):
    return [tuple(row[f] for f in fields or ("name", "price")) for row in _rows(content, **options)]


def offers(content, wanted, **options):
    """Return the offers, each with the fields that the wanted one in its place has."""
    rows = _rows(content, **options)
    assert len(rows) == len(wanted), rows
    return [{field: row[field] for field in each} for row, each in zip(rows, wanted, strict=True)]
