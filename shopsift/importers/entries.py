"""`Entry`, which every file reader yields, and `ReadOptions`, which every reader takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Any

from shopsift.dedup.pages.features import PageFeatures
from shopsift.dedup.pages.signatures.methods import Auto, Signature
from shopsift.importers.batches import ReadPairs, Spread
from shopsift.records import LANGUAGES, Columns, Offer, Page

# A table is read without these, which are slow to load.
if TYPE_CHECKING:
    from shopsift.extract.selectors import ShopRules
    from shopsift.extract.template.learner import Template
    from shopsift.importers.pages.revisits import Originals
    from shopsift.ingest.settler import Reading


@dataclass(slots=True, kw_only=True)
class Entry:
    """One row of a table, or one page, with its offers."""

    # This says where in the file it is, such as "line 12", for messages.
    place: str
    offers: list[Offer] = field(default_factory=list)
    # An entry may stand for many rows that have an offer each, as `row_columns` describes.
    rows: Columns | None = None
    page: Page | None = None
    features: PageFeatures | None = None
    # A product page has this until its offers are settled.
    reading: "Reading | None" = None
    # This is the key of an earlier page whose offers were only a view of these.
    replaces: str | None = None
    shop: str | None = None
    # This is the row's own id, if the table has a column of ids.
    id: str | None = None
    # This is the page's URL. A row has none.
    url: str | None = None
    # This digest covers all the row's cells, those of unrecognised columns too.
    digest: str | None = None
    # This digest covers only the cells that describe the article, so it outlasts a new price.
    traits: str | None = None
    time: datetime | None = None
    # This says why the entry is skipped or, if it has offers, what was left out of them.
    problem: str | None = None
    # This is a message for the user about the file as a whole.
    note: str | None = None
    # `match` writes an output row for every table row, even for one that is skipped.
    is_row: bool = False
    # A skipped row has the name of its offer, if that is known, or "" if it is plainly no offer.
    skipped_name: str | None = None
    # This is true in the last rows of a file that does not end with a line break.
    may_be_cut: bool = False


def _no_template(shop: str) -> "Template":
    from shopsift.extract.template.learner import Template

    return Template()


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user says about the files to read, and how to reach Spark if it is used."""

    shop: str | None = None
    # This is the shop of only those offers for which the file names none.
    default_shop: str | None = None
    # This maps a field to the heading of its column.
    columns: Mapping[str, str] = field(default_factory=dict)
    currency: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    time: datetime | None = None
    # This is the time zone of the dates that name none.
    zone: tzinfo = UTC
    # This is the URL that an HTML file was saved from.
    url: str | None = None
    # This is the URL that a feed came from. Its rows' links may be relative to that, and the rows
    # hold at `time`, whatever dates they have.
    feed_url: str | None = None
    # With this, a `TableStart` entry comes before each table's rows, and says how they are read.
    describes_tables: bool = False
    # With this, the rows that have no problem come many to an entry, as its `rows`.
    in_columns: bool = False
    languages: Sequence[str] = LANGUAGES
    rules: Mapping[str, "ShopRules"] = field(default_factory=dict)
    signature: Signature = field(default_factory=Auto)
    # This gives the template that earlier crawls have learned of a shop.
    template_of: Callable[[str], "Template"] = _no_template
    # These functions run work on Spark. They are passed in because this layer cannot import it.
    spread: Spread = map
    read_pairs: ReadPairs | None = None
    # This finds the pages of revisit records in all the archives of one command.
    originals: "Originals | None" = None

    def shop_for(self, named: str | None) -> str | None:
        """Return the shop of an entry for which the file names this one, or none."""
        return self.shop or named or self.default_shop

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what reaches Spark or the store when the options are pickled for a worker."""
        local = {"spread": map, "read_pairs": None, "originals": None, "template_of": _no_template}
        return vars(self) | local
