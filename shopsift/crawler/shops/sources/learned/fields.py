"""Learns an offer's fields other than its price, from examples that one reader is to read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from shopsift.crawler.shops.sources.learned.amounts import Amount, number_of
from shopsift.crawler.shops.sources.learned.articles import Example, text_of
from shopsift.crawler.shops.sources.learned.paths import MAX_STRING, Path, at
from shopsift.extract.apis.values import as_description
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.records import MAX_TEXT

OTHER_PRICES = ("regular_price", "member_price", "net_price")
# All hypotheses for these are kept, and must agree on a record.
EXACT_TEXTS = ("name", "sku", "gtin", "mpn", "promotion", "group_id")
# These change no price and no identity, so the best hypothesis is enough.
LOOSE_TEXTS = ("brand", "category", "image_url", "description")
_ENOUGH_AGREEMENT, _MOST_STOCK_VALUES = 0.75, 5


class Text(NamedTuple):
    """One hypothesis about a text: the values at the paths, with a space between them."""

    paths: tuple[Path, ...]
    prefix: str = ""
    suffix: str = ""
    adds_choices: bool = False

    def of(self, field: str, data: Any, choices: Sequence[str]) -> str | None:
        values = [at(data, path) for path in self.paths]
        if field == "description":
            return as_description(values[0][:MAX_STRING]) if type(values[0]) is str else None
        if not (text := " ".join(filter(None, map(text_of, values)))):
            return None
        if field == "image_url":
            return url if (url := self.prefix + text + self.suffix).startswith("http") else None
        if field in ("gtin", "sku", "mpn"):
            return read_gtin(text) if field == "gtin" else read_code(text)
        return " ".join([text, *choices])[:MAX_TEXT] if self.adds_choices else text


class Stock(NamedTuple):
    """One hypothesis about availability: what each state of the value at the path means."""

    path: Path
    meanings: dict[str, str | None]


def state_of(value: Any) -> str:
    if type(value) is bool:
        return str(value).lower()
    if (number := number_of(value)) is not None:
        return "positive" if number > 0 else "zero"
    return value[:80] if type(value) is str else "null"


def other_price(field: str, amount: Amount, data: Any, price: Decimal | None) -> Decimal | None:
    """Return a further price, unless it is on the wrong side of the price for a page to show it."""
    found = amount.of(data)
    if not (found and price):
        return None
    if field == "net_price":
        return found if found <= price else None
    return found if (found > price if field == "regular_price" else found < price) else None


def learn_amounts(field: str, examples: Sequence[Example]) -> tuple[Amount, ...]:
    first = next((each for each in examples if getattr(each.offer, field)), None)
    if first is None:
        return ()
    for with_vat in (False, True):
        found = [
            amount
            for amount in first.amounts(getattr(first.offer, field), with_vat=with_vat)
            if all(
                other_price(field, amount, each.data, each.offer.price)
                == getattr(each.offer, field)
                for each in examples
            )
        ]
        if found:
            return tuple(sorted(found, key=str))
    return ()


def learn_texts(field: str, examples: Sequence[Example]) -> tuple[Text, ...]:
    shown = [each for each in examples if getattr(each.offer, field)]
    # A few examples propose the hypotheses, and all of them vote.
    proposed = dict.fromkeys(text for e in shown[:2] + shown[-2:] for text in _proposed(field, e))
    # A page that shows no promotion has none, but one that shows no code may merely hide it.
    voters = examples if field == "promotion" else shown
    votes = Counter(
        text
        for text in list(proposed)[:12]
        for each in voters
        if text.of(field, each.data, _choices(each)) == getattr(each.offer, field)
    )
    most = max(votes.values(), default=0)
    share = _ENOUGH_AGREEMENT if field in (*LOOSE_TEXTS, "name") else 1
    best = [text for text, count in votes.items() if count == most >= share * len(voters)]
    return tuple(best[:1] if field in LOOSE_TEXTS else best)


def _choices(example: Example) -> list[str]:
    return list((example.offer.options or {}).values())


def _proposed(field: str, example: Example) -> Iterator[Text]:
    shown, paths = getattr(example.offer, field), example.paths_by_text
    if field == "name":
        yield from _names(shown, paths, adds_choices=False)
        ending = " ".join(["", *_choices(example)])
        if ending and example.variants is not None and shown.endswith(ending):
            yield from _names(shown.removesuffix(ending), paths, adds_choices=True)
    elif field == "description":
        start = shown.split()[0] if shown.strip() else shown
        texts = [(p, v) for p, v in example.leaves.items() if type(v) is str and start in v]
        found = (Text((path,)) for path, value in texts if len(value) >= len(shown))
        yield from (each for each in found if each.of(field, example.data, ()) == shown)
    elif field == "image_url":
        for text in sorted((t for t in paths if len(t) > 4 and t in shown), key=len, reverse=True):
            prefix, _, suffix = shown.partition(text)
            yield Text((paths[text][0],), prefix, suffix)
    else:
        yield from (Text((path,)) for path in paths.get(shown, ()))


def _names(name: str, paths: dict[str, list[Path]], *, adds_choices: bool) -> Iterator[Text]:
    """Yield the paths of a name, or else of its two halves, such as a brand and a model."""
    found: list[tuple[Path, ...]] = [(path,) for path in paths.get(name, ())]
    words = [] if found else name.split(" ")[:30]
    for count in range(1, len(words)):
        start = " ".join(words[:count])
        end = name[len(start) + 1 :]
        found += [(one, other) for one in paths.get(start, ()) for other in paths.get(end, ())]
    return (Text(each, adds_choices=adds_choices) for each in found)


def learn_stock(examples: Sequence[Example]) -> tuple[Stock, ...]:
    """Return the hypotheses that tell the examples' availabilities apart, if those differ."""
    kinds = {each.offer.availability: each for each in examples}
    paths = dict.fromkeys(path for each in kinds.values() for path in each.leaves)
    found = [stock for path in paths if len(kinds) > 1 and (stock := _stock(path, examples))]
    # Among few examples every name tells them apart, so the fewest states are the most likely.
    proved = [each for each in found if len(each.meanings) < len(examples)]
    return tuple(proved or found)


def _stock(path: Path, examples: Sequence[Example]) -> Stock | None:
    meanings: dict[str, str | None] = {}
    for each in examples:
        shown = each.offer.availability
        if meanings.setdefault(state_of(at(each.data, path)), shown) != shown:
            return None
        if len(meanings) > _MOST_STOCK_VALUES:
            return None
    return Stock(path, meanings)
