"""Lists a shop's crawls in order, with what an offer's absence from each of them means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.store.folder import Store, time_of
from shopsift.store.fs.atomic import StorePath
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import Segment, files_of
from shopsift.store.verdicts import has_fallen, is_whole, verdicts_of

# A crawl gives one of these statuses to an offer that it did not find. Only a complete crawl gives
# NOT_SEEN, which is evidence that the offer is gone.
NOT_SEEN, PARTIAL, FAILED = "not_seen", "crawl_partial", "crawl_failed"


@dataclass
class Crawl:
    began: datetime
    # A crawl has one id, but all of a day's imports count as one crawl and so share this list.
    ids: list[str]
    # The number of offers that it found.
    offers: int
    # NOT_SEEN, PARTIAL or FAILED.
    absence: str
    is_import: bool = False
    files: list[StorePath] = field(default_factory=list)

    @property
    def day(self) -> date:
        return self.began.date()


def crawls_by_shop(store: Store, segments: Iterable[Segment]) -> dict[str, list[Crawl]]:
    """Return the crawls of each shop that has observations in these segments, oldest first."""
    crawls = {}
    for _, its_segments in groupby(segments, lambda each: each.name.partition("/")[0]):
        if files := files_of(list(its_segments), "observations"):
            shop = next(read_batches(files[0], 1, ["shop"]))["shop"][0].as_py()
            crawls[shop] = _crawls(store, shop, files)
    return dict(sorted(crawls.items()))


def files_in(crawls: Iterable[Crawl]) -> list[StorePath]:
    """Return the files that hold these crawls' observations, each file once."""
    return list(dict.fromkeys(path for crawl in crawls for path in crawl.files))


def _crawls(store: Store, shop: str, files: list[StorePath]) -> list[Crawl]:
    by_id = {}
    for verdict in verdicts_of(store, shop):
        crawl_id, offers = verdict["crawl_id"], verdict["offers"]
        absence = NOT_SEEN if is_whole(verdict) else PARTIAL if offers else FAILED
        by_id[crawl_id] = Crawl(time_of(crawl_id), [crawl_id], offers, absence)
    parts = defaultdict(list)
    for path in files:
        batches = read_batches(path, columns=["crawl_id"])
        ids = {each for batch in batches for each in pc.unique(batch["crawl_id"]).to_pylist()}
        for crawl_id in ids & by_id.keys():
            by_id[crawl_id].files.append(path)
        for part in _parts(path) if ids - by_id.keys() else ():
            if part.ids[0] not in by_id:
                parts[part.day if part.is_import else part.ids[0]].append(part)
    crawls = [*by_id.values(), *map(_joined, parts.values())]
    crawls.sort(key=lambda crawl: (crawl.began, crawl.ids))
    _judge_imports(crawls)
    return crawls


def _parts(path: StorePath) -> Iterator[Crawl]:
    """Yield a partial crawl for each crawl id in each batch of the file.

    These stand for crawls that have no verdict. Rows without a page URL were imported from a table
    or a feed. The others come from saved pages, from the add-on or from a crawl that has not ended,
    and never count as a whole shop.
    """
    for batch in read_batches(path, columns=["crawl_id", "observed_at", "page_url"]):
        groups = pa.table(batch).group_by("crawl_id")
        sums = groups.aggregate([("observed_at", "min"), ("page_url", "count"), ([], "count_all")])
        for row in sums.to_pylist():
            began, is_import = row["observed_at_min"], not row["page_url_count"]
            yield Crawl(began, [row["crawl_id"]], row["count_all"], PARTIAL, is_import, [path])


def _joined(parts: list[Crawl]) -> Crawl:
    """Return one crawl made of the parts of a crawl, or of a day's imports."""
    parts.sort(key=lambda part: (part.began, part.ids))
    ids = list(dict.fromkeys(part.ids[0] for part in parts))
    if len(ids) == 1:
        offers = sum(part.offers for part in parts)
    else:
        # Distinct offers are counted, since one feed may be imported twice in a day.
        batches = (
            batch.filter(pc.field("crawl_id").isin(ids))
            for path in files_in(parts)
            for batch in read_batches(path, columns=["offer_id", "crawl_id"])
        )
        offers = len(pc.unique(pa.Table.from_batches(batches)["offer_id"]))
    return Crawl(parts[0].began, ids, offers, PARTIAL, parts[0].is_import, files_in(parts))


def _judge_imports(crawls: list[Crawl]) -> None:
    """Mark each import as complete, unless it is much smaller than the last complete crawl."""
    last_complete_size = 0
    for crawl in crawls:
        if crawl.is_import and not has_fallen(last_complete_size, crawl.offers):
            crawl.absence = NOT_SEEN
        if crawl.absence == NOT_SEEN:
            last_complete_size = crawl.offers
