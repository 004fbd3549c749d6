"""A shop's crawls in order, and whether an offer's absence from each means anything."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.store.folder import Store, time_of
from shopsift.store.fs.atomic import StorePath
from shopsift.store.segments.segment_files import Segment, files_of, read_batches
from shopsift.store.verdicts import has_fallen, is_whole, verdicts_of

# What a crawl says of an offer that it did not find.
NOT_SEEN, PARTIAL, FAILED = "not_seen", "crawl_partial", "crawl_failed"


@dataclass
class Crawl:
    began: datetime
    # One, but for a day's imports, which count as one crawl.
    ids: list[str]
    offers: int
    absence: str
    is_import: bool = False
    files: list[StorePath] = field(default_factory=list)

    @property
    def day(self) -> date:
        return self.began.date()


def crawls_by_shop(store: Store, segments: Iterable[Segment]) -> dict[str, list[Crawl]]:
    """For each shop with observations in these segments, its crawls, oldest first."""
    crawls = {}
    for _, its_segments in groupby(segments, lambda each: each.name.partition("/")[0]):
        if files := files_of(list(its_segments), "observations"):
            shop = next(read_batches(files[0], 1, ["shop"]))["shop"][0].as_py()
            crawls[shop] = _crawls(store, shop, files)
    return dict(sorted(crawls.items()))


def files_in(crawls: Iterable[Crawl]) -> list[StorePath]:
    return list(dict.fromkeys(path for crawl in crawls for path in crawl.files))


def _crawls(store: Store, shop: str, files: list[StorePath]) -> list[Crawl]:
    by_id = {}
    for verdict in verdicts_of(store, shop):
        crawl_id, offers = verdict["crawl_id"], verdict["offers"]
        absence = NOT_SEEN if is_whole(verdict) else PARTIAL if offers else FAILED
        by_id[crawl_id] = Crawl(time_of(crawl_id), [crawl_id], offers, absence)
    pieces = defaultdict(list)
    for path in files:
        batches = read_batches(path, columns=["crawl_id"])
        ids = {each for batch in batches for each in pc.unique(batch["crawl_id"]).to_pylist()}
        for crawl_id in ids & by_id.keys():
            by_id[crawl_id].files.append(path)
        for piece in _pieces(path) if ids - by_id.keys() else ():
            if piece.ids[0] not in by_id:
                pieces[piece.day if piece.is_import else piece.ids[0]].append(piece)
    crawls = [*by_id.values(), *map(_joined, pieces.values())]
    crawls.sort(key=lambda crawl: (crawl.began, crawl.ids))
    _judge_imports(crawls)
    return crawls


def _pieces(path: StorePath) -> Iterator[Crawl]:
    """Without a verdict, rows that come from no page are a table's or a feed's.

    The others are saved pages, the add-on's, or a crawl's that has not ended: never a whole shop.
    """
    for batch in read_batches(path, columns=["crawl_id", "observed_at", "page_url"]):
        groups = pa.table(batch).group_by("crawl_id")
        sums = groups.aggregate([("observed_at", "min"), ("page_url", "count"), ([], "count_all")])
        for row in sums.to_pylist():
            began, is_import = row["observed_at_min"], not row["page_url_count"]
            yield Crawl(began, [row["crawl_id"]], row["count_all"], PARTIAL, is_import, [path])


def _joined(pieces: list[Crawl]) -> Crawl:
    pieces.sort(key=lambda piece: (piece.began, piece.ids))
    ids = list(dict.fromkeys(piece.ids[0] for piece in pieces))
    if len(ids) == 1:
        offers = sum(piece.offers for piece in pieces)
    else:
        # A feed that is imported twice in a day has no more offers for it.
        batches = (
            batch.filter(pc.field("crawl_id").isin(ids))
            for path in files_in(pieces)
            for batch in read_batches(path, columns=["offer_id", "crawl_id"])
        )
        offers = len(pc.unique(pa.Table.from_batches(batches)["offer_id"]))
    return Crawl(pieces[0].began, ids, offers, PARTIAL, pieces[0].is_import, files_in(pieces))


def _judge_imports(crawls: list[Crawl]) -> None:
    """An import is taken for the whole shop, unless it is much smaller than the shop last was."""
    whole = 0
    for crawl in crawls:
        if crawl.is_import and not has_fallen(whole, crawl.offers):
            crawl.absence = NOT_SEEN
        if crawl.absence == NOT_SEEN:
            whole = crawl.offers
