"""Running every signature over the pages of an archive."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from shopsift.dedup.pages.detector import FIGURES, DuplicateDetector
from shopsift.dedup.pages.features import PageFeatures
from shopsift.dedup.pages.near_index import MAX_DISTANCE
from shopsift.dedup.pages.signatures.methods import Signature, SimHash
from shopsift.errors import PageError, first_line
from shopsift.importers.entries import ReadOptions
from shopsift.importers.pages.page_entries import document_of
from shopsift.importers.pages.warc_records import StoredPage
from shopsift.ingest.ingester import Ingester
from shopsift.ingest.page_summary import offer_digests
from shopsift.reports.compare.url_stages import UrlStages
from shopsift.store.journal.kv import JsonTable, connect
from shopsift.text import as_text

_MAX_EXAMPLES = 2
_MAX_EXCERPT_CHARACTERS = 20_000


class Excerpt(NamedTuple):
    """What the report shows of a page that is an example of a right or wrong merge."""

    url: str
    # `offers` are the names and prices to show, and `digests` identify them for comparison.
    offers: list[str]
    digests: list[str]
    text: str


@dataclass
class SignatureResult:
    """One signature's figures and examples, and its duplicate detector for each shop."""

    signature: Signature
    figures: Counter[str] = field(default_factory=Counter)
    # These are the first merges of each kind, as pairs of an original and its supposed duplicate.
    right: list[tuple[Excerpt, Excerpt]] = field(default_factory=list)
    wrong: list[tuple[Excerpt, Excerpt]] = field(default_factory=list)
    detectors: dict[str, DuplicateDetector] = field(default_factory=dict)

    def row(self) -> dict[str, float]:
        row: dict[str, float] = {name: self.figures[name] for name in FIGURES}
        row["cpu_ms_per_page"] = round(row.pop("cpu_microseconds") / 1000 / max(row["pages"], 1), 3)
        return row


class Comparison:
    """Runs several signatures over the same pages, and counts what each finds and loses.

    A `detailed` comparison also keeps examples, and tries SimHash at every distance in `sweep`.
    """

    def __init__(
        self, signatures: Iterable[Signature], read_options: ReadOptions, *, detailed: bool
    ) -> None:
        self._ingester = Ingester(read_options.rules, read_options.signature)
        self._database = connect(None)
        self._excerpts = JsonTable(self._database, "shown") if detailed else None
        self._seen = JsonTable(self._database, "compared")
        self.results = {each.name: SignatureResult(each) for each in signatures}
        self.sweep = [
            SignatureResult(SimHash(bits)) for bits in range(MAX_DISTANCE + 1) if detailed
        ]
        self.stages = UrlStages(self._database)
        self.pages = self.offers = 0
        # This counts the pages that failed, by the error's message.
        self.problems = Counter[str]()

    def add(self, stored: StoredPage) -> None:
        """Compare one more page. A page that fails is counted in `problems`."""
        try:
            self._add(stored)
        except Exception as error:  # noqa: BLE001 - one bad page never ends a run
            self.problems[first_line(error)] += 1

    def _add(self, stored: StoredPage) -> None:
        if stored.url is None:
            return
        ingested = self._ingester.ingest(document_of(stored), stored.body)
        if ingested.error:
            raise ingested.error
        key, shop, offers, content = ingested.key, ingested.shop, ingested.offers, ingested.content
        digests = offer_digests(offers)
        if self.stages.is_new(stored.url):
            self.stages.add(ingested)
        # A page that was recorded twice counts again only if its offers have changed.
        if not self._seen.add(f"page {key} {digests}"):
            return
        offer_labels = [
            " ".join(filter(None, (o.name, as_text(o.price) if o.price else "", o.currency)))
            for o in offers
        ]
        page = Excerpt(stored.url, offer_labels, digests, content.text[:_MAX_EXCERPT_CHARACTERS])
        if self._excerpts:
            self._excerpts.add(page.url, page)
        for number, result in enumerate([*self.results.values(), *self.sweep]):
            if shop not in result.detectors:
                tables = partial(JsonTable, self._database, owner=f"{number}:{shop}")
                result.detectors[shop] = DuplicateDetector(result.signature, tables)
            try:
                self._detect(result, shop, content.features(result.signature), page)
            except PageError as error:
                result.figures["pages"] += 1
                self.problems[str(error)] += 1
        self.pages += 1
        self.offers += sum(self._seen.add(f"offer {shop} {digest}") for digest in digests)

    def _detect(
        self, result: SignatureResult, shop: str, features: PageFeatures, page: Excerpt
    ) -> None:
        original, figures = result.detectors[shop].detect(features)
        result.figures.update(figures)
        if original and self._excerpts and page.digests:
            earlier = Excerpt(*self._excerpts.get(original.url))
            kind = result.right if {*page.digests} <= {*earlier.digests} else result.wrong
            if len(kind) < _MAX_EXAMPLES and all(page.digests != each.digests for _, each in kind):
                kind.append((earlier, page))
