"""Learns a shop's template from a sample of its product pages' evidence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import median

from shopsift.extract.heuristics.kinds import ABOVE_THE_PRICE, BELOW_THE_PRICE
from shopsift.extract.template.evidence import PageEvidence, Shown

# A slot holds the price once it has done so with this many different values.
MIN_VALUES = 3
# An amount is fixed once this many pages whose other amounts differ have shown it.
_MIN_FIXED_PAGES = 5
# What the template says of a slot must be true on this share of the pages that have the slot.
_MIN_SHARE = 0.8
_MOST_SLOTS = 20
_MIN_INSTALMENTS = 3
# This is how far the rounding of a price of a few euros can move a ratio.
_RATIO_TOLERANCE = 0.004
# These are the standard rates of VAT in and around Europe.
_VAT_PERCENTAGES = (*range(17, 28), 25.5)

_Pages = dict[str, list[tuple[PageEvidence, Shown]]]


@dataclass(frozen=True)
class Template:
    """What a shop's product pages have in common. The store keeps these fields by name."""

    decimal_mark: str | None = None
    price_slots: list[str] = field(default_factory=list)
    # This maps a slot that holds the same amount for every product, such as a fee, to that amount.
    # A slot that holds the same share of every price, such as an instalment, is here too.
    fixed_slots: dict[str, str] = field(default_factory=dict)
    # This maps a slot whose price the markup always misses to the shown price over the markup's.
    markup_ratios: dict[str, float] = field(default_factory=dict)

    @property
    def slots(self) -> set[str]:
        """The slots in which a price is expected."""
        return {*self.price_slots, *self.markup_ratios}


def learn(sample: Sequence[PageEvidence], decimal_mark: str | None, earlier: Template) -> Template:
    """Return the template of these pages, with what they leave standing of an earlier one."""
    pages: _Pages = defaultdict(list)
    for page in sample:
        for amount in {each.slot: each for each in page.amounts}.values():
            pages[amount.slot].append((page, amount))
    fixed = {
        slot: value
        for slot, value in earlier.fixed_slots.items()
        if len({amount.value for _, amount in pages[slot]}) < MIN_VALUES
    }
    fixed |= {slot: value for slot in list(pages) if (value := _fixed_value(slot, pages))}
    fixed |= {slot: share for slot in pages if (share := _fixed_share(pages[slot]))}
    ratios = {
        slot: ratio
        for slot, ratio in earlier.markup_ratios.items()
        if all(has_ratio(page, amount, ratio) for page, amount in pages[slot])
    }
    ratios |= {slot: ratio for slot in pages if (ratio := _markup_ratio(pages[slot]))}
    prices = [
        slot
        for slot in dict.fromkeys([*pages, *earlier.price_slots])
        if slot not in fixed and _holds_price(pages[slot], fixed, slot in earlier.price_slots)
    ]
    return Template(
        decimal_mark or earlier.decimal_mark,
        sorted(sorted(prices, key=lambda slot: -len(pages[slot]))[:_MOST_SLOTS]),
        dict(list(fixed.items())[-_MOST_SLOTS:]),
        dict(list(ratios.items())[-_MOST_SLOTS:]),
    )


def has_ratio(page: PageEvidence, amount: Shown, ratio: float) -> bool:
    """Return whether an amount is the page's marked-up price times the ratio, but for rounding."""
    expected = float(page.marked_up or 0) * ratio
    return abs(float(amount.value) - expected) <= max(expected * _RATIO_TOLERANCE, 0.011)


def _holds_price(
    shown: list[tuple[PageEvidence, Shown]], fixed: dict[str, str], did_before: bool
) -> bool:
    """Return whether a slot has held the price where another source, or no rival, left no doubt."""
    right, wrong = [], 0
    for page, amount in shown:
        if amount.rejected in ABOVE_THE_PRICE | BELOW_THE_PRICE:
            return False
        if page.stated is None:
            right += [amount.value] * (_plausible_values(page, fixed) == {amount.value})
        elif page.stated == amount.value:
            right.append(amount.value)
        else:
            wrong += any(each.value == page.stated for each in page.amounts)
    is_proved = did_before or len(set(right)) >= MIN_VALUES
    return is_proved and len(right) >= _MIN_SHARE * (len(right) + wrong)


def _plausible_values(page: PageEvidence, fixed: dict[str, str]) -> set[Decimal]:
    # A text for screen readers may repeat the crossed-out price, and not be crossed out itself.
    former = {each.value for each in page.amounts if each.rejected in ABOVE_THE_PRICE}
    plausible = (e for e in page.amounts if not e.rejected and e.score > 0 and e.slot not in fixed)
    return {each.value for each in plausible} - former


def _fixed_value(slot: str, pages: _Pages) -> str | None:
    """Return the amount that a slot has for every product, if it is not the price.

    Everything in a shop may cost the same, so a likelier price that varies must stand beside it.
    """
    shown = [(p, a) for p, a in pages[slot] if not a.rejected and a.value != p.stated]
    if len(shown) < max(_MIN_FIXED_PAGES, _MIN_SHARE * len(pages[slot])):
        return None
    ((value, count),) = Counter(amount.value for _, amount in shown).most_common(1)
    rivals: dict[str, set[Decimal]] = defaultdict(set)
    for page, amount in shown:
        for other in page.amounts:
            is_likelier = other.value == page.stated or other.score > amount.score
            if not other.rejected and (is_likelier or _looks_plainer(other, amount)):
                rivals[other.slot].add(other.value)
    varies = any(len(values) >= MIN_VALUES for values in rivals.values())
    return f"{value.normalize():f}" if varies and count >= _MIN_SHARE * len(shown) else None


def _looks_plainer(one: Shown, other: Shown) -> bool:
    """Return whether an amount looks more like a price than another, wherever the two stand."""
    is_as_named = one.is_named >= other.is_named
    if other.is_labelled:
        return one.score > 0 and (is_as_named or not one.is_labelled)
    is_far_higher = one.value > _MIN_INSTALMENTS * other.value
    return one.score > 0 and is_as_named and is_far_higher and not one.is_labelled


def _fixed_share(shown: list[tuple[PageEvidence, Shown]]) -> str | None:
    """Return in words the small share of a plain amount that a slot has on every page."""
    ratios: dict[str, list[tuple[Decimal, float]]] = defaultdict(list)
    for page, amount in (each for each in shown if not each[1].rejected):
        for other in page.amounts if amount.value != page.stated else ():
            # An amount with a label may be the price of a whole case.
            if not (other.rejected or other.is_labelled) and other.score > 0:
                ratios[other.slot].append((amount.value, float(other.value / amount.value)))
    for pairs in ratios.values():
        usual = median(ratio for _, ratio in pairs)
        steady = [value for value, ratio in pairs if abs(ratio / usual - 1) < 0.01]
        is_steady = len(set(steady)) >= _MIN_FIXED_PAGES and len(steady) >= _MIN_SHARE * len(shown)
        if is_steady and usual > _MIN_INSTALMENTS - 0.05:
            return f"1/{usual:.0f} of the price"
    return None


def _markup_ratio(shown: list[tuple[PageEvidence, Shown]]) -> float | None:
    """Return the ratio by which a slot's price differs from the markup's on page after page."""
    missed = [
        (page, amount, float(amount.value / page.marked_up))
        for page, amount in shown
        if page.marked_up
        and all(each.value != page.marked_up for each in page.amounts)
        and not amount.rejected
        and amount.score >= max(0, *(each.score for each in page.amounts))
    ]
    if not missed:
        return None
    ratio = round(median(each for *_, each in missed), 4)
    agreeing = [amount.value for page, amount, _ in missed if has_ratio(page, amount, ratio)]
    is_steady = len(set(agreeing)) >= MIN_VALUES and len(agreeing) >= _MIN_SHARE * len(shown)
    # Beyond these ratios, the shown amount is an instalment or the like. The exception is markup
    # that counts in cents.
    is_a_price = ratio == 0.01 or (0.5 <= ratio <= 2 and abs(ratio - 1) > _RATIO_TOLERANCE)
    return ratio if is_steady and is_a_price else None


def is_vat_ratio(ratio: float) -> bool:
    """Return whether a ratio is that of a price with VAT to the one without."""
    return any(abs(ratio - 1 - each / 100) < 0.0008 for each in _VAT_PERCENTAGES)
