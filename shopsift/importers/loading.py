"""Loading a file's entries into a store exactly once, despite repeats and crashes."""

import hashlib
import json
import pickle
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

from filelock import FileLock

from shopsift.importers.entries import Entry, ReadOptions
from shopsift.ingest.recorder import record
from shopsift.store.folder import Store, new_id, time_of
from shopsift.store.fs.atomic import read_json, scratch_errors, write_json, writing_to
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import connect
from shopsift.text import as_text

_ROWS_IN_A_TRANSACTION = 500


@dataclass
class Loaded:
    """The counts of what an import has stored."""

    offers: int = 0
    pages: int = 0
    duplicate_pages: int = 0
    shops: int = 0


def digest_of(paths: Sequence[Path], read_options: ReadOptions, name: str | None) -> str:
    """Return the digest that identifies an import: of the files' content and the read options.

    Pass `name` where the shop is named after the file, so that it is part of the digest too.
    """
    digest = hashlib.sha256((name or "").encode(errors="replace"))
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    rules = {shop: each.written for shop, each in read_options.rules.items()}
    settings = (
        read_options.shop,
        read_options.columns,
        read_options.currency,
        read_options.decimal,
        read_options.encoding,
        read_options.time,
    )
    signature = (read_options.signature.name, read_options.signature.distance)
    digest.update(
        json.dumps(
            [*settings, signature, read_options.languages, rules], default=as_text, sort_keys=True
        ).encode()
    )
    return digest.hexdigest()[:32]


def is_imported(store: Store, digest: str) -> bool:
    path = store.imports / f"{digest}.json"
    return path.exists() and bool(read_json(path, "done")["done"])


def load(
    store: Store,
    get_digest: Callable[[], str],
    name: str,
    entries: Iterable[Entry],
    read_options: ReadOptions,
    report_progress: Callable[[float], None],
    was_whole: Callable[[], bool],
) -> Loaded:
    """Store the entries, each of which must have a shop, and return the counts.

    `get_digest` and `was_whole` are called once the entries have been read. They return the
    import's digest, and whether the files were read to their end. `report_progress` is given the
    fraction of the entries that is stored.

    After a crash or a partial read, the same call resumes where it stopped, since each shop's
    journal records how many of its rows it has.
    """
    with _staged(entries) as (database, total), writing_to(store.imports):
        if not total:
            return Loaded()
        digest = get_digest()
        status_file, folder = store.imports / f"{digest}.json", store.journals / f"import-{digest}"
        store.imports.mkdir(exist_ok=True)
        store.journals.mkdir(parents=True, exist_ok=True)
        with FileLock(store.journals / f".{digest}.lock"):
            if is_imported(store, digest):
                return Loaded()
            if not status_file.exists():
                write_json(status_file, {"file": name, "import_id": new_id(), "done": False})
            import_id, loaded, done = read_json(status_file, "import_id")["import_id"], Loaded(), 0
            rows = database.execute(
                "SELECT shop, day, entry FROM entries ORDER BY shop, day, rowid"
            )
            for shop, shop_rows in groupby(rows, itemgetter(0)):
                with closing(Journal(store, shop, folder)) as journal:
                    for count in _load_shop(journal, shop_rows, import_id, read_options):
                        done += count
                        report_progress(done / total)
                    loaded.offers += journal.state.offers
                    loaded.pages += journal.state.pages
                    loaded.duplicate_pages += journal.state.duplicate_pages
                    loaded.shops += 1
            if was_whole():
                write_json(status_file, {"file": name, "import_id": import_id, "done": True})
                shutil.rmtree(folder, ignore_errors=True)
    return loaded


@contextmanager
def _staged(entries: Iterable[Entry]) -> Iterator[tuple[sqlite3.Connection, int]]:
    """Copy the entries into a temporary database, and yield it with their number.

    They must be sorted: a file mixes shops and days, while a journal takes one shop, a day at a
    time.
    """
    with closing(connect(None)) as database:
        with scratch_errors():
            database.execute("CREATE TABLE entries (shop, day, entry)")
            database.execute("BEGIN")
            # Pickle is safe here: the database is private to this process, and ends with it.
            rows = (
                (entry.shop, f"{entry.time:%Y%m%d}" if entry.time else "", pickle.dumps(entry))
                for entry in entries
                if entry.offers or entry.page
            )
            total = database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows).rowcount
            database.execute("CREATE INDEX in_order ON entries (shop, day)")
        yield database, max(total, 0)


def _load_shop(
    journal: Journal,
    rows: Iterator[tuple[str, str, bytes]],
    import_id: str,
    read_options: ReadOptions,
) -> Iterator[int]:
    """Record the shop's rows that its journal lacks. Yield how many rows each step covers."""
    if not journal.state.imported:
        # Segments are named after this id, so a damaged one shows which file to import again.
        journal.state.crawl_id = f"{import_id}-{new_id()[-6:]}"
    yield sum(1 for _ in islice(rows, journal.state.imported))
    while batch := list(islice(rows, _ROWS_IN_A_TRANSACTION)):
        with journal.transaction():
            for _, day, pickled in batch:
                if day != journal.state.imported_day:
                    journal.next_night()
                    journal.state.imported_day = day
                crawl_id = f"{import_id}-{day}" if day else import_id
                _record(
                    journal,
                    pickle.loads(pickled),
                    crawl_id,
                    read_options.time or time_of(import_id),
                    read_options,
                )
            journal.state.imported += len(batch)
        yield len(batch)
    journal.publish()


def _record(
    journal: Journal, entry: Entry, crawl_id: str, time: datetime, read_options: ReadOptions
) -> None:
    page = entry.page
    if page and entry.features:
        detection = journal.detector(read_options.signature).detect(entry.features)
        page = replace(page, fingerprints=detection.marking(page.fingerprints))
    record(
        journal,
        entry.offers,
        page,
        key=entry.id and f"id:{entry.id}",
        detail=entry.digest,
        time=entry.time or time,
        crawl_id=crawl_id,
        languages=read_options.languages,
    )
