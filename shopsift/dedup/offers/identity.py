"""Which of a shop's known offers a page shows, so that an offer keeps one id for good.

Where the evidence is weak, the answer is a new offer: the nightly job can merge two offers, but
nothing can split one.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from shopsift.dedup.offers.agreement import agree, is_repriced
from shopsift.dedup.offers.identifiers import codes_differ, differ
from shopsift.dedup.offers.namesakes import paired_by_price
from shopsift.dedup.offers.parents import parents_of, without_choices
from shopsift.dedup.offers.renaming import is_same_article
from shopsift.dedup.offers.sightings import Alias, KnownOffers, Sighting, digest_of
from shopsift.dedup.products.parsing.name_similarity import colours_in, could_be_renamed, numbers_in

# A rule yields the ids of the known offers that a sighting may be of, the likeliest first.
_Rule = Callable[[Sighting, KnownOffers], Iterator[str]]
_LANGUAGE_FOLDER = re.compile(r"^(\w+://[^/]+/)[a-z]{2}(?:[-_][a-zA-Z]{2})?/")


def identify(shop: str, sightings: Sequence[Sighting], known: KnownOffers) -> list[str]:
    """Return a different offer id for each of one page's sightings: a known id, or a new one."""
    ids: dict[int, str] = {}
    taken: set[str] = set()
    # These are the offers that a rule has named, but that this crawl has seen otherwise.
    disputed: dict[int, list[str]] = defaultdict(list)
    # A page's only offer goes on under its id when its choices become known.
    parents = [parents_of(each, known) if len(sightings) > 1 else set() for each in sightings]

    def candidates(rule: _Rule, index: int) -> list[str]:
        """Return an offer that this crawl has seen just so, or else those that it has not seen."""
        unseen = []
        found = (each for each in rule(sightings[index], known) if each not in parents[index])
        for offer_id in dict.fromkeys(each for each in found if each not in taken):
            if not (earlier := known.in_this_crawl(offer_id)):
                unseen.append(offer_id)
            elif all(agree(each, sightings[index]) for each in earlier):
                return [offer_id]
            else:
                disputed[index].append(offer_id)
        return unseen

    # Each rule runs over the whole page, so that a weak match cannot take an id from a strong one.
    for rule in _RULES:
        if not (waiting := [index for index in range(len(sightings)) if index not in ids]):
            break
        if choices := {index: found for index in waiting if (found := candidates(rule, index))}:
            ids |= paired_by_price(choices, sightings, known)
            taken.update(ids.values())
    for index, sighting in enumerate(sightings):
        if index not in ids:
            free = (each for each in disputed[index] if each not in taken)
            repriced = next((each for each in free if is_repriced(each, sighting, known)), None)
            ids[index] = repriced or _new_id(shop, sighting, taken, known)
            taken.add(ids[index])
    return [ids[index] for index in range(len(sightings))]


def first_id(shop: str, key: str | None, name: str, sku: str | None, gtin: str | None) -> str:
    """Return the id of a new offer, unless the shop has had another with the same values."""
    return digest_of(shop, key, name, sku, gtin)


def _new_id(shop: str, sighting: Sighting, taken: set[str], known: KnownOffers) -> str:
    offer_id = first_id(shop, *sighting.alias[:4])
    if offer_id in taken or known.has(offer_id):
        offer_id = digest_of(offer_id, sighting.price, *sighting.alias[4:])
    while offer_id in taken or known.has(offer_id):
        offer_id = digest_of(offer_id)
    return offer_id


def _sharing(
    *fields: str, unique: bool = False, check: Callable[[Alias, Alias], bool] | None = None
) -> _Rule:
    """Return a rule that finds the offers that agree with a sighting in all these fields.

    With `unique`, it finds nothing if several offers do. `check` is given the known alias and then
    the new one.
    """

    def rule(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
        new = sighting.alias
        values = {field: getattr(new, field) for field in fields}
        candidates = [] if None in values.values() else known.find(**values)
        if not unique or len({offer_id for offer_id, _ in candidates}) == 1:
            for offer_id, old in candidates:
                if not codes_differ(old, new) and (check is None or check(old, new)):
                    yield offer_id

    return rule


def _unchanged(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the offers that have been shown just like this, oldest first."""
    new = sighting.alias
    values = {f: value for f in ("key", "gtin", "sku", "name") if (value := getattr(new, f))}
    return (offer_id for offer_id, old in reversed(known.find(**values)) if old == new)


def _same_page(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    return filter(None, map(known.marked, sighting.marks))


def _linked_translation(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the offers on pages that this one names in hreflang, or that name this one."""
    new = sighting.alias
    named = [each for key in sighting.translations.values() for each, _ in known.find(key=key)]
    for offer_id in filter(None, [*named, known.marked(f"translation {new.key}")]):
        # The other page may show another offer by now, so this crawl must have seen it.
        earlier = known.in_this_crawl(offer_id)
        if earlier and all(differ(each.alias.language, new.language) for each in earlier):
            yield offer_id


def _same_path_translated(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the offers of this name whose URL differs only in the folder for the language."""
    new = sighting.alias
    path = _LANGUAGE_FOLDER.sub(r"\1", new.key or "")
    for offer_id, old in known.find(name=new.name) if new.key and new.language else ():
        is_same_path = _LANGUAGE_FOLDER.sub(r"\1", old.key or "") == path
        if is_same_path and differ(old.language, new.language) and not codes_differ(old, new):
            yield offer_id


def _internal_id_replaced(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the offer of this URL and name whose SKU was a bare number, and is now a real code."""
    new = sighting.alias
    is_code = new.key and new.key == sighting.page and new.sku and not new.sku.isdigit()
    for offer_id, old in known.find(key=new.key or "", name=new.name) if is_code else ():
        is_alike = not codes_differ(old._replace(sku=None), new) and not differ(
            old.image, new.image
        )
        if (old.sku or "").isdigit() and is_alike:
            yield offer_id


def _same_sku_translated(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the only offer with the sighting's SKU, if it is known in another language."""

    def translates(old: Alias, new: Alias) -> bool:
        if not differ(old.language, new.language) or _numbers_or_colours_differ(old.name, new.name):
            return False
        # Some shop platforms translate a picture's file name, but keep its number in the folder's.
        folders = {each.rpartition("/")[0] for each in (old.image, new.image) if each}
        renamed = len(folders) == 1 and re.search(r"/?\d+-[^/]*$", folders.pop())
        return bool(renamed or not differ(old.image, new.image))

    new = sighting.alias
    candidates = known.find(sku=new.sku) if new.sku else []
    # An offer that this very page used to show is no translation, and its SKU may have been reused.
    former = {
        offer_id
        for offer_id, old in candidates
        if old.key == new.key and not differ(old.language, new.language)
    }
    candidates = [(offer_id, old) for offer_id, old in candidates if offer_id not in former]
    if len({offer_id for offer_id, _ in candidates}) > 1:
        return
    for offer_id, old in candidates:
        if codes_differ(old, new) or not translates(old, new):
            continue
        # Where a page names its translation, no other page can be that translation.
        if not any(
            differ(one.translations.get(other.alias.language or ""), other.alias.key)
            for earlier in known.in_this_crawl(offer_id)
            for one, other in ((earlier, sighting), (sighting, earlier))
        ):
            yield offer_id


def _numbers_or_colours_differ(one: str, other: str) -> bool:
    """Compare what survives translation: numbers and colours, where both names have any."""
    readings = ((sorted(read(one)), sorted(read(other))) for read in (numbers_in, colours_in))
    return any(ours and theirs and ours != theirs for ours, theirs in readings)


def _reworded(*fields: str) -> _Rule:
    """Return a rule that finds the only offer with these fields, unless it was other goods."""

    def rule(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
        def check(old: Alias, new: Alias) -> bool:
            return "key" in fields or _neither_has_url(old, new)

        new = sighting.alias
        for offer_id in dict.fromkeys(_sharing(*fields, unique=True, check=check)(sighting, known)):
            names = (old for _, old in known.find(**{f: getattr(new, f) for f in fields}))
            if any(is_same_article(offer_id, old, sighting, known) for old in names):
                yield offer_id

    return rule


def _renamed(old: Alias, new: Alias) -> bool:
    return could_be_renamed(old.name, new.name)


def _same_name(old: Alias, new: Alias) -> bool:
    return old.name == new.name


def _same_row(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the URL-less offers of this name, oldest first, so that namesakes keep their order."""
    return reversed(list(_sharing("name", check=_neither_has_url)(sighting, known)))


def _neither_has_url(old: Alias, new: Alias) -> bool:
    return not any((each.key or "").startswith("http") for each in (old, new))


# The strongest evidence comes first. `isolation` relies on which values a rule needs to be equal.
_RULES = (
    _unchanged,
    _sharing("key", "name", "sku"),
    _sharing("key", "name"),
    _sharing("gtin", "name"),
    _sharing("sku", "name", "image"),
    _sharing("sku", "name", unique=True),
    _same_page,
    without_choices,
    _internal_id_replaced,
    _sharing("image", unique=True, check=_same_name),
    _sharing("name", "image", "description"),
    _linked_translation,
    _same_sku_translated,
    _same_path_translated,
    _reworded("key", "gtin"),
    _reworded("key", "sku"),
    _sharing("gtin", unique=True, check=_renamed),
    _sharing("sku", unique=True, check=_renamed),
    _sharing(
        "key",
        unique=True,
        check=lambda old, new: _renamed(old, new) and not _neither_has_url(old, new),
    ),
    _same_row,
    _reworded("gtin"),
    _reworded("sku"),
)
