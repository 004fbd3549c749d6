"""Writes and reads the files of encoded records that privacy-preserving linkage exchanges.

A file is JSON Lines: a header, and then a line for each record with its id and its Bloom filter in
base64.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shopsift.dedup.pprl.encoding import Settings
from shopsift.dedup.pprl.p4join import Vectors
from shopsift.errors import InputError
from shopsift.importers.opening import Source, lines_of
from shopsift.records import as_row
from shopsift.store.fs.atomic import replacing, writing_to

_FORMAT, _VERSION = "shopsift-link", 1


class Encodings(NamedTuple):
    """One file's records. Files that were encoded with one secret have one `secret_check`."""

    settings: Settings
    secret_check: str
    ids: list[str]
    vectors: Vectors


def write_encodings(
    path: Path, settings: Settings, secret_check: str, records: list[tuple[str, bytes]]
) -> None:
    """Write the file atomically. Each record is an id and its bits."""
    header = {"format": _FORMAT, "version": _VERSION, **as_row(settings)}
    header |= {"secret_check": secret_check, "records": len(records)}
    with (
        writing_to(path),
        replacing(path) as draft,
        draft.open("w", encoding="ascii", newline="\n") as file,
    ):
        print(json.dumps(header), file=file)
        # Records are sorted by their bits, since the table's own order may give their names away.
        for name, bits in sorted(records, key=lambda record: record[::-1]):
            print(json.dumps([name, b64encode(bits).decode()]), file=file)


def read_encodings(path: Path) -> Encodings:
    """Return a file's records, sorted by id.

    A damaged file is refused whole, since the links that it would miss could not be noticed.
    """
    try:
        with Source(path).text() as file:
            lines = ((n, line) for n, line in enumerate(lines_of(file), start=1) if line.strip())
            settings, check, count = _header(next(lines, (0, ""))[1])
            ids, vectors = _records(lines, settings.stored_bytes)
        if len(ids) != count:
            raise InputError(f"it has {len(ids):,} of its {count:,} records: get it again")
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    # Sorting keeps the order of the links independent of the secret. Numbers sort as numbers.
    order = sorted(range(count), key=lambda row: (len(ids[row]), ids[row]))
    return Encodings(settings, check, [ids[row] for row in order], vectors[order])


def difference(one: Encodings, other: Encodings) -> str | None:
    """Return in words why two files' bits cannot be compared, or None if they can."""
    ours, theirs = as_row(one.settings), as_row(other.settings)
    ours["fields"], theirs["fields"] = ",".join(ours["fields"]), ",".join(theirs["fields"])
    causes = [f"--{n} {ours[n]} and --{n} {theirs[n]}" for n in ours if ours[n] != theirs[n]]
    causes += ["different secrets"] * (one.secret_check != other.secret_check)
    return "; ".join(causes) or None


def _header(line: str) -> tuple[Settings, str, int]:
    """Return the settings, the secret's check value and the number of records."""
    header = _json(line)
    if not isinstance(header, dict) or header.get("format") != _FORMAT:
        raise InputError("it is no file of encodings: `shopsift link encode` makes one")
    if (version := header.get("version")) != _VERSION:
        raise InputError(
            f"it has version {str(version)[:20]}, and this shopsift reads version {_VERSION}:"
            " upgrade shopsift"
        )
    kinds = {"fields": list, "bits": int, "q": int, "harden": str}
    kinds |= {"secret_check": str, "records": int}
    if not all(isinstance(header.get(name), kind) for name, kind in kinds.items()):
        raise InputError("its header is damaged")
    chosen = {name: header[name] for name in ("bits", "q", "harden")}
    settings = Settings(fields=tuple(map(str, header["fields"])), **chosen)
    return settings, header["secret_check"], header["records"]


def _records(lines: Iterator[tuple[int, str]], size: int) -> tuple[list[str], Vectors]:
    ids, content = [], bytearray()
    for number, line in lines:
        try:
            name, text = _json(line)
            content += b64decode(text, validate=True)
            ids.append(name.encode(errors="replace").decode())
            if len(content) != size * len(ids):
                raise ValueError
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"line {number} is damaged: get the file again") from error
    return ids, np.frombuffer(content, np.uint8).reshape(-1, size)


def _json(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
