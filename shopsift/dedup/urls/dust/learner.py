"""Learning, during a crawl, which different URLs give the same page.

After DustBuster (Bar-Yossef, Keidar and Schonfeld, "Do not crawl in the DUST", 2009), which mines
substitutions from a log and validates them by sampling. Here the pairs are pages that proved to be
the same, a rule holds in a context, and sampling never ends. A link is skipped only once a page
that stands in for it has been fetched, so no address is ever made up.
"""

from collections.abc import Callable, Iterable
from datetime import date

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.dust.edits import Action, Edit, edits_between
from shopsift.dedup.urls.dust.representatives import (
    Fetched,
    Representative,
    RepresentativeIndex,
    on_one_page,
)
from shopsift.dedup.urls.dust.rule import UrlRule, reduced
from shopsift.dedup.urls.dust.validation import RuleValidator, traits_of
from shopsift.dedup.urls.patterns import section_of, url_parts
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.records import as_row

# Different pages that a rule needs; and that a shop's canonical links must be right about.
LEAST_SUPPORT = 4
_TWINS_KEPT = 3
# Each trial reads all the pages.
_MOST_TRIALS = 100


class DustLearner:
    def __init__(self, tables: Tables, today: date, on_withdrawal: Callable[[], None]) -> None:
        self._today, self._on_withdrawal = today, on_withdrawal
        self._saved, self._candidates = tables("rules"), tables("candidates")
        # A digest -> the first keys that gave it.
        self._twins = tables("twins")
        # A canonical address -> the first page to claim it; a redirect's target -> its link.
        self._claims, self._redirects = tables("claims"), tables("redirects")
        self._trust = tables("trust")
        self.rules = {name: UrlRule.from_row(row) for name, row in self._saved.items()}
        self.pages = RepresentativeIndex(tables, self.rules.values())
        self._trials = 0
        self._checks = RuleValidator(tables, self.pages, today)

    def remember(self, rules: Iterable[UrlRule]) -> None:
        """Start from the rules of earlier nights."""
        for rule in rules:
            self.rules[rule.id] = rule
            self._save(rule)
        self.pages.use(self.rules.values())

    def reason_to_skip(self, link: LinkSummary) -> Representative | None:
        """The page that the link would repeat; None where it is to be fetched, if only to check."""
        found = self.pages.find(link.key)
        return None if found is None or self._checks.wants(link, found) else found

    def saw(self, link: LinkSummary, summary: PageSummary) -> None:
        page = Fetched.of(link, summary)
        twins: list[str] = self._twins.get(page.digest) or []
        found = self.pages.find(page.key)
        self.pages.add(page)
        self._compare(link, page, found, twins)
        if len(twins) < _TWINS_KEPT and page.key not in twins:
            self._twins.set(page.digest, [*twins, page.key])
        if summary.canonical and summary.canonical != page.key:
            self._take_claim(link, page, summary.canonical)
        if claimant := self.pages.get(self._claims.get(page.key)):
            self._judge_claim(claimant, page)
        if redirected := self._redirects.get(page.key):
            self.saw_redirect(LinkSummary(*redirected), page.key)

    def saw_redirect(self, link: LinkSummary, target: str) -> None:
        if link.key == target:
            return
        if page := self.pages.get(target):
            self._compare(link, page._replace(key=link.key), self.pages.find(link.key), [target])
        else:
            self._redirects.add(target, link)

    def _compare(
        self, link: LinkSummary, page: Fetched, found: Representative | None, twins: list[str]
    ) -> None:
        if found and found.page.digest == page.digest:
            for rule, value in found.rules:
                self._checks.passed(rule)
                self._support(rule, page, found.page, traits_of(link, found.page, rule, value))
            return
        if found:
            self._withdraw([rule for rule, _ in found.rules], found.page, page)
        for twin in twins:
            self._propose(link, page, twin, is_proof=True)

    def _propose(self, link: LinkSummary, page: Fetched, twin: str, *, is_proof: bool) -> None:
        """Give a pair's support to the rules that would explain it."""
        kind, shop = page.is_product, shop_of(page.key)
        one, other = (url_parts(self.pages.form_of(key, kind)) for key in (page.key, twin))
        if not (kind or on_one_page(page.key, twin)):
            return
        across_shops = shop_of(one.key) != shop_of(other.key)
        if across_shops and one[1:] != other[1:]:
            return
        rules = []
        for edits in edits_between(one, other, of_products=kind):
            rule = self._widest(edits, shop if across_shops else shop_of(one.key), page)
            if rule and not rule.is_in_use:
                values = [edited[1] for each in (one, other) if (edited := rule.edit.apply(each))]
                stand_in = page._replace(key=twin)
                traits = {t for value in values for t in traits_of(link, stand_in, rule, value)}
                self._support(rule, page, stand_in, traits if is_proof else ())
                rules.append(rule)
        for rule in filter(_is_ripe, rules):
            is_explained = len({self.pages.form_of(key, kind) for key in (page.key, twin)}) == 1
            if not is_explained and self._trials < _MOST_TRIALS:
                self._try(rule)

    def _widest(self, edits: list[Edit], shop: str, page: Fetched) -> UrlRule | None:
        for section in ("", section_of(page.key)):
            for edit in edits:
                whose = shop_of(f"{edit.subject}/") if edit.action == Action.MIRROR else shop
                rule = UrlRule(whose, page.is_product, section, edit)
                row = self._candidates.get(rule.id)
                rule = self.rules.get(rule.id) or (UrlRule.from_row(row) if row else rule)
                if not rule.is_ruled_out:
                    return rule
                if rule.merged_products or rule.choice:
                    return None
        return None

    def _support(self, rule: UrlRule, page: Fetched, twin: Fetched, traits: Iterable[str]) -> None:
        rule.add_support(page.digest, [twin.key, page.key], sorted(traits))
        self._save(rule)

    def _try(self, rule: UrlRule) -> None:
        self.rules[rule.id] = rule
        self._trials += 1
        if pair := self.pages.conflict(rule):
            self._refute(rule, *pair)
        else:
            rule.is_proved = True
            self._checks.passed(rule)
            self._retire_within(rule)
            self.pages.use(self.rules.values())
        self._save(rule)

    def _retire_within(self, wide: UrlRule) -> None:
        """A narrower rule would only need checks of its own."""
        for rule in self.rules.values():
            is_rival = rule is not wide and rule.on_products == wide.on_products
            is_rival &= rule.edit.action != Action.FOLDERS
            pairs = rule.examples if is_rival and rule.is_in_use and not rule.choice else []
            if pairs and all(len({reduced(key, [wide])[0] for key in p}) == 1 for p in pairs):
                rule.is_proved, rule.listed_pairs = False, 0
                self._save(rule)

    def _withdraw(self, rules: list[UrlRule], one: Fetched, other: Fetched) -> None:
        """The least proved of the rules takes the blame. The others must be proved anew."""
        culprit, *suspects = sorted(rules, key=lambda r: (r.choice == "pinned", r.support))
        self._refute(culprit, one, other)
        self._save(culprit)
        if culprit.choice == "pinned":
            return
        for rule in suspects:
            rule.support, rule.nights, rule.pages, rule.proofs = 0, 0, [], {}
            self._save(rule)
        self.pages.use(self.rules.values())
        self._on_withdrawal()
        # The pair may be merged still, or others now, by the rules that are left.
        for rule in list(self.rules.values()):
            if rule.is_in_use and not rule.choice and (pair := self.pages.conflict(rule)):
                self._withdraw([rule], *pair)

    def _refute(self, rule: UrlRule, one: Fetched, other: Fetched) -> None:
        rule.counter_example, rule.withdrawn_on = [one.key, other.key], self._today.isoformat()
        rule.merged_products = one.is_product and other.is_product

    def _take_claim(self, link: LinkSummary, page: Fetched, canonical: str) -> None:
        """Once a shop's canonical links have proved right, each is support, but never proof."""
        witness = self.pages.get(canonical) or self.pages.get(self._claims.get(canonical))
        self._claims.add(canonical, page.key)
        right, wrong = self._trust.get(_trust_key(page)) or (0, 0)
        if witness:
            self._judge_claim(page, witness)
        elif right >= LEAST_SUPPORT and not wrong and shop_of(canonical) == shop_of(page.key):
            self._propose(link, page, canonical, is_proof=False)

    def _judge_claim(self, claimant: Fetched, witness: Fetched) -> None:
        right, wrong = self._trust.get(_trust_key(claimant)) or (0, 0)
        holds = claimant.digest == witness.digest
        self._trust.set(_trust_key(claimant), (right + holds, wrong + (not holds)))

    def _save(self, rule: UrlRule) -> None:
        (self._saved if rule.id in self.rules else self._candidates).set(rule.id, as_row(rule))


def _is_ripe(rule: UrlRule) -> bool:
    # Pairs that all differ in the same two folders speak for a rule about those alone.
    return rule.support >= LEAST_SUPPORT and (rule.value_count > 2 or not rule.edit.takes_any_path)


def _trust_key(page: Fetched) -> str:
    return f"{shop_of(page.key)} {page.is_product}"
