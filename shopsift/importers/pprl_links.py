"""The files that lead an owner from links back to rows: the links, and the private pseudonyms."""

import json
from collections.abc import Iterator
from pathlib import Path

from shopsift.errors import InputError
from shopsift.importers.opening import Source, lines_of
from shopsift.importers.tables.cell_text import id_text
from shopsift.importers.tables.selected_columns import Wanted, read_rows
from shopsift.store.fs.atomic import replacing, writing_to


def private_path(encodings: Path) -> Path:
    return Path(f"{encodings}.private.jsonl")


def write_pseudonyms(path: Path, pseudonyms: dict[str, str]) -> None:
    """Write each id with its pseudonym, to a file that only its owner can read."""
    with writing_to(path), replacing(path) as draft:
        draft.touch(0o600)
        with draft.open("w", encoding="ascii", newline="\n") as file:
            for name, pseudonym in pseudonyms.items():
                print(json.dumps({"pseudonym": pseudonym, "id": name}), file=file)


def read_pseudonyms(path: Path) -> dict[str, str]:
    """Map each pseudonym to its id."""
    try:
        with Source(path).text() as file:
            rows = (json.loads(line) for line in lines_of(file) if line.strip())
            return {row["pseudonym"]: row["id"].encode(errors="replace").decode() for row in rows}
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a private file as `link encode` writes it") from error


def read_links(path: Path) -> Iterator[tuple[str, str, float]]:
    """Yield the two ids and the similarity of each link, from a file in any of export's formats."""
    wanted = Wanted(("right_id", "similarity"), "left_id", tell=lambda _: None)
    try:
        if path.is_file() and path.stat().st_size < 10 and not path.read_bytes().strip(b"[] \r\n"):
            return  # In JSON, a list of no links has no headings either.
        for place, row in read_rows(Source(path), wanted, None):
            if isinstance(row, str):
                raise InputError(f"{place}: {row}")
            try:
                yield id_text(row[0]), id_text(row[1]), float(str(row[2]).replace(",", "."))
            except ValueError as error:
                raise InputError(f"{place}: its similarity is not a number") from error
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
