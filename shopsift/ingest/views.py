"""Recognises the views of a product page, which show its prices in another currency or without VAT.

A switch is the word of a URL that chooses a view, such as `currency=USD` or `/usd`. No word is
known beforehand: a switch is found by comparing two pages that show the same articles.
"""

from collections.abc import Sequence
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.patterns import looks_like_token, name_of, url_parts, words_of
from shopsift.ingest.page_summary import digest
from shopsift.records import Offer

# A word is a switch once it has acted as one for this many products.
_MIN_PRODUCTS = 3
# Variants may differ in nothing but their URL and price, so an article keeps a few pages.
_MOST_PAGES, _MOST_SWITCHES = 8, 200
# Two amounts that were each rounded to a cent may miss their ratio by this much.
_ROUNDING = 0.0115
_VAT_PERCENTAGES = (*range(5, 28), 5.5, 8.1, 25.5)


class PagePlace(NamedTuple):
    """Where a page stands among the shop's URLs."""

    key: str
    canonical: str | None
    # These are the page's links to itself with other parameters, from within its main part.
    choices: Sequence[str]
    # An archive may span years, in which a shop changes its currency. Only one day is compared.
    day: str = ""


class _View(NamedTuple):
    key: str
    canonical: str | None
    choices: Sequence[str]
    currency: str | None
    # These are the offers' amounts as the page shows them, and `is_net` says that they lack VAT.
    amounts: list[float]
    is_net: bool


class Standing(Enum):
    # The page's offers are to be kept.
    KEPT = auto()
    # They repeat those of a page that is closer to what a new visitor gets.
    SWITCHED = auto()
    # More pages may show that the page is a view, or may give its plain form.
    UNDECIDED = auto()


class Ruling(NamedTuple):
    standing: Standing
    # This is the key of an earlier page that has turned out to be a view of this one.
    replaces: str | None = None
    # This is the page's key without its switch. That page should be fetched too.
    plain_key: str | None = None


class Views:
    """Compares one shop's pages of the same articles, and keeps its findings in `tables`."""

    def __init__(self, tables: Tables) -> None:
        self._pages, self._votes = tables("view_pages"), tables("view_votes")
        self._state = tables("views")

    @property
    def switches(self) -> dict[str, str]:
        """Map each known switch to the segment that stands in its place in a plain URL, or ""."""
        return self._state.get("switches") or {}

    def plain_key(self, key: str) -> str | None:
        """Return a key without its switches, or None if it has none."""
        if not (switches := self.switches):
            return None
        plain = key
        for word in words_of(key) & switches.keys():
            plain = _without(plain, word, switches[word])
        return plain if plain != key else None

    def judge(self, place: PagePlace, offers: Sequence[Offer], *, is_final: bool) -> Ruling:
        """Rule on a product page. It may be judged again until the ruling is not `UNDECIDED`."""
        article, view = _article(offers, place.day), _view(place, offers)
        if view.currency:
            self._state.add("currency", view.currency)
        others = [_View(*row) for row in self._pages.get(article) or []]
        # A page that is read again has a new price, unless a cookie has changed its currency.
        others = [each for each in others if (each.key, each.currency) != (view.key, view.currency)]
        others.sort(key=lambda other: len(_words(other.key) ^ _words(view.key)))
        is_undecided, replaced, plain_key = False, None, None
        for other in others:
            plain, switched = sorted((other, view), key=lambda e: self._rank(e, other, view))
            are_views = self._are_views(article, plain, switched)
            is_undecided |= are_views is None
            if are_views:
                word, instead = _switch_between(plain, switched) or ("/", "")
                plain_key = None if word[0] == "/" else _without(view.key, word, instead)
                if switched is view:
                    return Ruling(Standing.SWITCHED, plain_key=plain_key)
                replaced = other
                break
        plain_key = self.plain_key(view.key) or plain_key
        awaits_plain = not others and self.plain_key(view.key)
        if (is_undecided or awaits_plain) and not (replaced or is_final):
            return Ruling(Standing.UNDECIDED, plain_key=plain_key)
        self._pages.set(article, [*(e for e in others if e is not replaced), view][:_MOST_PAGES])
        return Ruling(Standing.KEPT, replaced and replaced.key, plain_key)

    def _rank(self, view: _View, *pair: _View) -> tuple[bool | int, ...]:
        """Return an order in which the page that a new visitor gets comes first."""
        other = pair[view is pair[0]]
        return (
            _words(other.key) < _words(view.key),
            view.canonical == other.key != view.key,
            self.plain_key(view.key) is not None,
            # The first product that a crawl reads is the nearest to where a visitor begins.
            view.currency != self._state.get("currency"),
            len(url_parts(view.key).parameters),
        )

    def _are_views(self, article: str, plain: _View, other: _View) -> bool | None:
        """Return whether two pages are views of each other, or None if more products must tell."""
        switch = _switch_between(plain, other)
        if not all([*plain.amounts, *other.amounts]):
            return False
        if plain.currency and other.currency and plain.currency != other.currency:
            self._vote(switch, "currency", article)
            return True
        if plain.amounts == other.amounts:
            # A link back to the usual view, such as `currency=EUR`, changes nothing.
            names = {name_of(word) for word in self.switches}
            is_related = switch is not None and name_of(switch[0]) in names
            self._vote(switch, "same", article, may_prove=is_related)
            return False
        if not (percentages := _vat_percentages(plain.amounts, other.amounts)):
            return False
        if plain.is_net != other.is_net:
            self._vote(switch, "net", article)
            return True
        if switch is None or switch[0] in self.switches:
            return switch is not None
        # A larger size that is chosen beside the buy button may well cost a fifth more.
        if other.key in plain.choices and other.amounts > plain.amounts:
            percentages = [each for each in percentages if each % 5]
        proofs = [self._vote(switch, f"vat {each}", article) for each in percentages]
        return (any(proofs) or None) if proofs else False

    def _vote(
        self, switch: tuple[str, str] | None, effect: str, article: str, *, may_prove: bool = True
    ) -> bool:
        """Count a product on which a word had an effect. Return whether it is proved a switch."""
        if switch is None:
            return False
        name = " ".join([*switch, effect])
        articles = self._votes.get(name) or []
        if article not in articles and len(articles) < _MIN_PRODUCTS:
            self._votes.set(name, articles := [*articles, article])
        is_proved = may_prove and len(articles) >= _MIN_PRODUCTS
        if is_proved and len(switches := self.switches) < _MOST_SWITCHES:
            self._state.set("switches", switches | dict([switch]))
        return is_proved


def _article(offers: Sequence[Offer], day: str) -> str:
    codes = [(o.name, o.sku_source != "url" and o.sku, o.gtin, o.mpn, o.condition) for o in offers]
    return digest([day, codes])


def _view(place: PagePlace, offers: Sequence[Offer]) -> _View:
    def net_amount(offer: Offer) -> Decimal | None:
        shows_only_net = offer.is_vat_computed or offer.price in (None, offer.net_price)
        return offer.net_price if shows_only_net else None

    amounts = [float(net_amount(offer) or offer.price or 0) for offer in offers]
    is_net = net_amount(offers[0]) is not None
    return _View(place.key, place.canonical, place.choices, offers[0].currency, amounts, is_net)


def _words(key: str) -> set[str]:
    """Return a key's words without the parameters that may hold a session's token."""
    return {w for w in words_of(key) if w[0] == "/" or not looks_like_token(w.partition("=")[2])}


def _switch_between(plain: _View, other: _View) -> tuple[str, str] | None:
    """Return the one word that `other` adds, with the segment that it replaces or else ""."""
    ours, theirs = _words(plain.key), _words(other.key)
    if len(theirs - ours) != 1 or len(ours - theirs) > 1:
        return None
    (word,), instead = theirs - ours, next(iter(ours - theirs), "")
    if word[0] == "/":
        return (word, instead) if instead[:1] in ("", "/") else None
    return (word, "") if name_of(instead) in ("", name_of(word)) else None


def _without(key: str, word: str, instead: str) -> str:
    parts = url_parts(key)
    if word[0] != "/":
        kept = tuple(each for each in parts.parameters if name_of(each) != name_of(word))
        return parts._replace(parameters=kept).key
    path = f"{parts.path}/".replace(f"{word}/", f"{instead}/", 1)[:-1]
    return parts._replace(path=path or "/").key


def _vat_percentages(one: list[float], other: list[float]) -> list[float]:
    """Return the rates of VAT that would turn each amount of one page into the other's."""
    pairs = list(zip(*sorted((one, other)), strict=True))
    return [
        rate
        for rate in _VAT_PERCENTAGES
        if all(abs(net * (1 + rate / 100) - gross) <= _ROUNDING for net, gross in pairs)
    ]
