"""The pages that a crawl has fetched, found by any address that the rules make equal to theirs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.dust.rule import UrlRule, in_order, reduced
from shopsift.dedup.urls.patterns import page_number
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary


class Fetched(NamedTuple):
    key: str
    is_product: bool
    digest: str
    name: str
    prices: Sequence[str] = ()
    # Whether an earlier night knew it.
    is_old: bool = False

    @classmethod
    def of(cls, link: LinkSummary, summary: PageSummary) -> Self:
        return cls(
            link.key, summary.is_product, summary.digest, summary.name, summary.prices, link.is_old
        )


class Representative(NamedTuple):
    """A fetched page that the rules take for the page at some other address."""

    page: Fetched
    # The rules that this takes, each with the value that the other address has for it.
    rules: list[tuple[UrlRule, str]]


class RepresentativeIndex:
    def __init__(self, tables: Tables, rules: Iterable[UrlRule]) -> None:
        self._pages = tables("pages")
        # A reduced key -> the first page that has it, where that is not the page's own key.
        self._forms = tables("forms")
        self._choose(rules)

    def use(self, rules: Iterable[UrlRule]) -> None:
        self._choose(rules)
        self._forms.clear()
        for page in self:
            self._index(page)

    def __iter__(self) -> Iterator[Fetched]:
        return (Fetched(key, *rest) for key, rest in self._pages.items())

    def get(self, key: str | None) -> Fetched | None:
        row = key and self._pages.get(key)
        return Fetched(key, *row) if key and row else None

    def add(self, page: Fetched) -> None:
        self._pages.set(page.key, page[1:])
        self._index(page)

    def form_of(self, key: str, is_product: bool) -> str:
        return reduced(key, self._rules[is_product])[0]

    def find(self, key: str) -> Representative | None:
        for is_product, rules in self._rules.items():
            if not rules:
                continue
            form, lost = reduced(key, rules)
            page = self._at(form, is_product)
            if page and page.key != key and (is_product or on_one_page(key, page.key)):
                theirs = reduced(page.key, rules)[1]
                needed = [rule for rule in rules if lost.get(rule.id) != theirs.get(rule.id)]
                needed = needed or [rule for rule in rules if rule.id in lost]
                return Representative(page, [(rule, lost.get(rule.id, "")) for rule in needed])
        return None

    def conflict(self, rule: UrlRule) -> tuple[Fetched, Fetched] | None:
        """Two different pages that the rules in use merge with this one, and not without it."""
        kind = rule.on_products
        others = [each for each in self._rules[kind] if each is not rule]
        rules = in_order([*others, rule])
        touched = {form for form, lost in (reduced(p.key, rules) for p in self) if rule.id in lost}
        by_form: dict[str, list[Fetched]] = defaultdict(list)
        for page in self if touched else ():
            if (form := reduced(page.key, rules)[0]) not in touched:
                continue
            for other in by_form[form]:
                is_wrong = page.digest != other.digest and kind in (
                    page.is_product,
                    other.is_product,
                )
                if is_wrong and reduced(page.key, others)[0] != reduced(other.key, others)[0]:
                    return other, page
            if all(page.digest != other.digest for other in by_form[form]):
                by_form[form] = [*by_form[form][-3:], page]
        return None

    def _choose(self, rules: Iterable[UrlRule]) -> None:
        in_use = in_order(rule for rule in rules if rule.is_in_use)
        self._rules = {k: [rule for rule in in_use if rule.on_products == k] for k in (True, False)}

    def _index(self, page: Fetched) -> None:
        if (form := self.form_of(page.key, page.is_product)) != page.key:
            self._forms.add(f"{page.is_product:d}{form}", page.key)

    def _at(self, form: str, is_product: bool) -> Fetched | None:
        page = self.get(form)
        if page and page.is_product == is_product:
            return page
        return self.get(self._forms.get(f"{is_product:d}{form}"))


def on_one_page(one: str, other: str) -> bool:
    """Whether two addresses of a listing have one page number. No rule may cut pagination."""
    return max(page_number(one)[1] or 1, 1) == max(page_number(other)[1] or 1, 1)
