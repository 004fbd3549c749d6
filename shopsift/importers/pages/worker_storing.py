"""The step in which a worker settles, identifies and writes the entries of some shops."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

from shopsift.importers.entries import Entry
from shopsift.importers.lists.absences import Gaps
from shopsift.importers.pages.settling import settled_among_others
from shopsift.importers.pages.worker_reading import Found, Tally
from shopsift.importers.row_columns import with_shops
from shopsift.importers.row_recorder import RowRecorder
from shopsift.importers.staging import staging
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, map_in_threads, scratch_errors
from shopsift.store.journal.drafts import (
    Counts,
    Draft,
    commit_draft,
    committed_draft,
    discard_drafts,
    drafting,
)
from shopsift.store.journal.kv import connect
from shopsift.store.templates import read_template

Step = Callable[[Iterable[Found]], Iterable[Draft | Counts]]
# Such a function calls a step with the entries of each group of shops, and returns the results. It
# is given the number of each shop's group.
ByShop = Callable[[Mapping[str, int], Step], list[Draft | Counts]]


@dataclass(frozen=True)
class ReadArchive:
    """An archive whose entries the workers have. They can take this many `groups` at once."""

    tally: Tally
    by_shop: ByShop
    groups: int

    @contextmanager
    def staging(self, shop_for: Callable[[str], str]) -> Iterator["StagedOnWorkers"]:
        """Work as `staging` does. `shop_for` gives the store's name of each of the file's shops."""
        yield StagedOnWorkers(self, shop_for)


class StagedOnWorkers:
    """What `Staged` says of a file, for an archive that the workers have read."""

    def __init__(self, archive: ReadArchive, shop_for: Callable[[str], str]) -> None:
        self._archive, tally = archive, archive.tally
        self._names = {shop: shop_for(shop) for shop, _ in tally.shops.most_common()}
        self.total, self.without_shop = tally.shops.total(), 0
        self.has_dates, self.lacks_dates = tally.has_dates, tally.lacks_dates
        self.gaps = Gaps(are_unknown=True)

    def shop_names(self) -> list[str]:
        return sorted(set(self._names.values()))

    def load(self, store: Store, recorder: RowRecorder) -> list[Counts]:
        """Store each shop that the import has not stored yet, and return every shop's counts."""
        # The shops are dealt out in order of size.
        places = {name: at for at, name in enumerate(dict.fromkeys(self._names.values()))}
        groups = {shop: places[name] % self._archive.groups for shop, name in self._names.items()}
        step = partial(_drafts, store.root, recorder, self._names, self._archive.tally.splits)

        def commit(result: Draft | Counts) -> Counts:
            if isinstance(result, Counts):
                return result
            commit_draft(store, result, recorder.import_id)
            return result.counts

        return map_in_threads(store.root, commit, self._archive.by_shop(groups, step))


def _drafts(
    root: StorePath,
    recorder: RowRecorder,
    names: Mapping[str, str],
    splits: Mapping[int, int],
    found: Iterable[Found],
) -> Iterator[Draft | Counts]:
    """Yield each shop's draft, or the counts of the one that an earlier try has committed."""
    store = Store(root)
    options = replace(recorder.read_options, template_of=partial(read_template, store))
    ordered = _in_order(found)
    if splits:
        starts = [0, *accumulate(splits.get(split, 0) for split in range(max(splits)))]
        numbered = ((starts[split] + at, entry) for split, at, entry in ordered)
        entries = settled_among_others(numbered, sum(splits.values()), options)
    else:
        # Quads have no pages that could correct each other.
        entries = (entry for _, _, entry in ordered)
    with staging((with_shops(each, names.get) for each in entries), store.calendar) as staged:
        for shop, rows in staged.shops():
            if counts := committed_draft(store, shop, recorder.import_id):
                discard_drafts(store, shop, recorder.import_id)
                yield counts
                continue
            with drafting(store, shop, recorder.import_id) as journal:
                for _ in recorder.load_shop(journal, rows, in_bulk=False):
                    pass
            yield journal.draft


def _in_order(found: Iterable[Found]) -> Iterator[tuple[int, int, Entry]]:
    """Yield the entries in the file's order, each after the two parts of its `Order`."""
    with closing(connect(None)) as database, scratch_errors():
        database.executescript(
            """CREATE TABLE entries (part, at, entry);
            CREATE INDEX in_order ON entries (part, at);
            BEGIN"""
        )
        rows = ((*each.order, each.entry) for each in found)
        database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)
        for part, at, entry in database.execute("SELECT * FROM entries ORDER BY part, at"):
            yield part, at, pickle.loads(entry)
