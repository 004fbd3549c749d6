"""Marker words, such as "Pro", "Zero" or "case", whose presence makes a name another product's."""

from functools import lru_cache

from shopsift.dedup.products.parsing.word_forms import form_matcher

# These tables give each marker's forms in Estonian, Russian and English, in the notation of
# `word_forms`.
_EDITIONS = {
    **{word: word for word in ("plus", "pro", "max", "mini", "maxi", "ultra", "air", "slim")},
    **{word: word for word in ("compact", "deluxe", "premium", "xl", "xxl")},
    "digital": "digitaledition",
    "light": "light lite lait",
    "junior": "junior kids",
}
WEARERS = {
    "men": "men mens meeste- muzsk- herren",
    "women": "women womens ladies naiste- zensk- damen",
}
USED = (
    "-kasutatud taastatud refurb- renewed restored reconditioned vosstanovlenn- utsen- poderzann- "
    "defekt- iluve- vitrinn- naidiseksemplar"
)
_VARIANTS = {
    "sugar-free": "zero suhkruvaba- suhkruta sugarfree sokeriton diet",
    "lactose-free": "laktoosivaba- bezlaktozn- laktoositon",
    "gluten-free": "gluteenivaba- bezgljuten- gluteeniton",
    "alcohol-free": "alkoholivaba- bezalkogoln- alkoholfrei",
    "decaf": "decaf- kofeiinivaba-",
    "used": f"used {USED}",
    "upgrade": "upgrade",
    "cellular": "cellular",
    "sharp": "#",
    "refill": "refill taitepak- taide",
    **WEARERS,
}
_ACCESSORIES = {
    "case": "case cover sleeve -umbris kaaned -kott chehol nakladka hulle",
    "protector": "protector kaitseklaas kaitsekile plenka",
    "charger": "charger -laadija zarjadnoe",
    "holder": "holder mount bracket strap -hoidik -kinnitus -rihm derzatel kronstein remesok",
    "cleaning": "cleaning puhastuskomplekt",
    "spare": "spare varuosa zapchast",
}
EDITIONS, ACCESSORIES = frozenset(_EDITIONS), frozenset(_ACCESSORIES)
_MARKERS = _EDITIONS | _VARIANTS | _ACCESSORIES
marker_of = lru_cache(maxsize=200_000)(form_matcher(_MARKERS))
