"""Telling apart by their prices the known offers that nothing else tells apart."""

from collections.abc import Mapping, Sequence
from math import inf

from shopsift.dedup.offers.sightings import KnownOffers, Sighting, amount_of, price_ratio


def paired_by_price(
    choices: Mapping[int, list[str]], sightings: Sequence[Sighting], known: KnownOffers
) -> dict[int, str]:
    """Give sightings, by their positions, a different one each of the offers that they may be of.

    Most prices stay as they were, so equal ones are paired first. If the rest are equally many, the
    cheapest stays the cheapest. Otherwise the nearest are paired. Ties keep the given order.
    """
    pairs = [(index, offer_id) for index, ids in choices.items() for offer_id in ids]
    offers = list(dict.fromkeys(offer_id for _, offer_id in pairs))
    if len(pairs) == len(choices) == len(offers):
        return dict(pairs)
    last = {offer_id: known.last_price(offer_id) for offer_id in offers}
    found: dict[int, str] = {}

    def take(some: list[tuple[int, str]]) -> None:
        for index, offer_id in some:
            if index not in found and offer_id in choices[index] and offer_id not in found.values():
                found[index] = offer_id

    take([(index, each) for index, each in pairs if sightings[index].price == last[each]])
    ours = [index for index in choices if index not in found]
    theirs = [each for each in offers if each not in found.values() and last[each]]
    if len(ours) == len(theirs):
        ours.sort(key=lambda index: amount_of(sightings[index].price) or 0)
        theirs.sort(key=lambda each: amount_of(last[each]) or 0)
        take(list(zip(ours, theirs, strict=True)))
    take(sorted(pairs, key=lambda p: price_ratio(sightings[p[0]].price, last[p[1]]) or inf))
    return found
