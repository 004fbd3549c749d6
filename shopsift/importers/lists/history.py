"""The offers that each reading of a shop's sources showed, and the absences since."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shopsift.dedup.offers.hash_arrays import are_among, distinct, hashes_of
from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.importers.lists import succession
from shopsift.importers.lists.succession import Reading
from shopsift.records import now
from shopsift.store.arrow_tables import values_of
from shopsift.store.calendar import Calendar
from shopsift.store.fs.atomic import StorePath
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import Segment, files_of

# A set of offers is the sorted hashes of their ids, so that weeks of a long list fit in memory.
Offers = NDArray[np.int64]


class History:
    """The readings in some segments of one shop, in the order of time."""

    def __init__(self, segments: list[Segment], calendar: Calendar) -> None:
        self._calendar = calendar
        self._files: dict[tuple[Any, ...], dict[StorePath, None]] = defaultdict(dict)
        shown, times = defaultdict(list), defaultdict(list)
        for path in files_of(segments, "observations"):
            for key, rows in _groups(path, ["crawl_id", "source"], "observed_at"):
                shown[key].append(_offers_in(rows))
                times[key].append(pc.max(rows["observed_at"]).as_py())
                self._files[key][path] = None
        self._shown: dict[Reading, Offers] = {}
        for time, crawl_id, source in sorted((max(each), *key) for key, each in times.items()):
            offers = _union(shown.pop((crawl_id, source)))
            self._shown[Reading(time, crawl_id, source, len(offers))] = offers
        self._readings = list(self._shown)
        # This maps a time and a crawl's id to the offers that were found to be gone then.
        self._gone: dict[tuple[Any, ...], list[Offers]] = defaultdict(list)
        for path in files_of(segments, "absences"):
            for key, rows in _groups(path, ["observed_at", "crawl_id"]):
                self._gone[key].append(_offers_in(rows))

    def before(self, version: Reading) -> list[Reading]:
        return self._readings[: self._readings.index(version)]

    def versions(self, import_id: str) -> list[Reading]:
        """Return the import's days if each is a version of the list, or else none."""
        days = [each for each in self._readings if each.crawl_id.startswith(import_id)]
        kept = [self.kept(later, [earlier])[earlier] for earlier, later in pairwise(days)]
        return days if succession.are_versions(days, kept) else []

    def later_imports(self, import_id: str) -> list[str]:
        """Return the other imports that have a list from after this one's first day, in order."""
        ids = [each.import_id for each in self._readings if each.is_list]
        later = ids[ids.index(import_id) :] if import_id in ids else []
        return [each for each in dict.fromkeys(later) if each != import_id]

    def kept(self, version: Reading, earlier: Sequence[Reading]) -> dict[Reading, int]:
        """Return how many offers of each earlier reading the version has."""
        offers = self._shown[version]
        return {each: int(are_among(self._shown[each], offers).sum()) for each in earlier}

    def namesakes(self, version: Reading, earlier: Reading) -> int:
        """Return how many offers of an earlier reading have a name or barcode of the version's."""
        known = {label for labels in self._labels(version) for label in labels}
        return sum(not known.isdisjoint(labels) for labels in self._labels(earlier))

    def still_held(self, earlier: Reading, version: Reading) -> int:
        """Return how many offers of an earlier reading the version has, or are not yet gone."""
        return self.kept(version, [earlier])[earlier] + len(self._standing(earlier, version))

    def dropped(self, version: Reading, replaced: list[Reading]) -> dict[str, str]:
        """Return the last names, by id, of the replaced readings' offers that nothing shows now."""
        if not replaced:
            return {}
        # Nobody knows yet what the other sources will show on a day to come.
        time = min(version.time, now())
        witnesses = succession.other_witnesses(
            version, self.before(version), replaced, time, self._calendar
        )
        settled = _union(self._standing(each, version) for each in witnesses)
        names: dict[str, str] = {}
        for reading in sorted(replaced, reverse=True):
            offers = self._standing(reading, version)
            if len(offers := offers[~are_among(offers, settled)]):
                names.update(self._names(reading, offers))
                settled = _union([settled, offers])
        return names

    def note_gone(self, ids: Sequence[str], time: datetime, crawl_id: str) -> None:
        self._gone[time, crawl_id].append(hashes_of(ids))

    def _standing(self, reading: Reading, version: Reading) -> Offers:
        """Return a reading's offers that the version lacks, and that were not gone by its time."""
        offers = self._shown[reading]
        offers = offers[~are_among(offers, self._shown[version])]
        since = (e for e in self._gone if e > reading[:2] and e[0] <= version.time)
        return offers[~are_among(offers, _union(o for each in since for o in self._gone[each]))]

    def _names(self, reading: Reading, offers: Offers) -> Iterator[tuple[str, str]]:
        for rows in self._rows(reading, "offer_id", "name"):
            rows = rows.filter(are_among(_offers_in(rows), offers))
            yield from zip(values_of(rows["offer_id"]), values_of(rows["name"]), strict=True)

    def _labels(self, reading: Reading) -> Iterator[list[str]]:
        """Yield each offer's normalised name, with its barcode if it has one."""
        for rows in self._rows(reading, "name", "gtin"):
            for name, gtin in zip(values_of(rows["name"]), values_of(rows["gtin"]), strict=True):
                yield [normal_name(name), gtin] if gtin else [normal_name(name)]

    def _rows(self, reading: Reading, *columns: str) -> Iterator[pa.RecordBatch]:
        for path in self._files[reading.crawl_id, reading.source]:
            for batch in read_batches(path, columns=[*columns, "crawl_id"]):
                yield batch.filter(pc.equal(batch["crawl_id"], reading.crawl_id))


def _groups(
    path: StorePath, keys: list[str], *columns: str
) -> Iterator[tuple[tuple[Any, ...], pa.RecordBatch]]:
    """Yield a file's rows in groups that agree in two `keys`, each with its values of those."""
    for batch in read_batches(path, columns=["offer_id", *keys, *columns]):
        first, second = (batch[key].dictionary_encode(null_encoding="encode") for key in keys)
        codes = first.indices.to_numpy().astype(np.int64) << 32 | second.indices.to_numpy()
        order = np.argsort(codes, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            rows = batch.take(places) if len(places) < len(batch) else batch
            yield tuple(rows[key][0].as_py() for key in keys), rows


def _offers_in(rows: pa.RecordBatch) -> Offers:
    return hashes_of(values_of(rows["offer_id"]))


def _union(parts: Iterable[Offers]) -> Offers:
    return distinct(np.concatenate([np.zeros(0, np.int64), *parts]))
