"""Generated products in families of siblings, named as five kinds of goods are named."""

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from training.language import Language

COLOURS = ["black", "white", "red", "blue", "green", "grey", "silver", "pink", "gold", "brown"]
EDITIONS = ["plus", "pro", "max", "mini", "lite", "ultra", "zero", "light", "premium", "xl"]


@dataclass(frozen=True)
class Part:
    """A piece of a name. `role` says how shops treat it, and `kept` how often they include it."""

    role: str
    text: str
    kept: float = 1.0
    unit: str = ""
    # An amount may be the sum of this many pieces, such as tea bags or bottles.
    pieces: int = 1


@dataclass
class Product:
    brand: str
    parts: list[Part]
    price: float
    # Remarks are words that shops may add, and that tell it from none of its siblings.
    remarks: list[Part] = field(default_factory=list)
    mpn: str = ""
    picture: str = ""
    family: str = ""
    # A product of an own brand has a number here, which picks the one shop that sells it.
    seller: int = 0


# An axis lists the values in which siblings differ: each one's parts, and its price factor.
Axis = list[tuple[list[Part], float]]


class Maker:
    """A generator of a catalogue of about `size` products."""

    def __init__(self, rng: random.Random, size: int) -> None:
        self.rng, self.size = rng, size
        self.language = Language(rng)
        self._brands = max(1, round(size / rng.choice([8, 15, 40, 100, 400])))
        self._kinds = max(3, size // rng.choice([10, 25, 80]))
        self._imitated = rng.choice([0, 0.1, 0.3, 0.5])

    def products(self, family: Callable[["Maker", str], Iterator[Product]]) -> list[Product]:
        made: dict[tuple[object, ...], Product] = {}
        while len(made) < self.size:
            name, shares_picture = self.language.word(4), self.rng.random() < 0.4
            siblings = list(family(self, self.brand()))
            while family not in (appliances, gadgets) and self.rng.random() < self._imitated:
                siblings += self.imitations(siblings)
            if family in (appliances, gadgets) and self.rng.random() < 0.2:
                siblings.append(self.accessory(siblings[0]))
            for each in siblings:
                each.family, each.picture = name, name if shares_picture else self.language.word(4)
                made.setdefault((each.brand, *sorted(p.text for p in each.parts)), each)
        return list(made.values())

    def brand(self) -> str:
        brand = self.language.common("brands", self._brands, 1, 3)
        return f"{brand} {self.language.synonym(brand)}" if ord(brand[0]) % 4 == 0 else brand

    def imitations(self, products: list[Product]) -> Iterator[Product]:
        """Yield the same kinds of goods from another maker, or under a shop's own brand."""
        seller = self.rng.choice([0, self.rng.randint(1, 6)])
        brand = self.language.synonym(f"seller {seller}") if seller else self.brand()
        factor = self.jitter(0.2) * (0.75 if seller else 1)
        for each in self.few(list(products), 5):
            parts = [part for part in each.parts if part.role != "name"]
            if brand != each.brand and any(part.role == "kind" for part in parts):
                yield Product(brand, parts, each.price * factor, each.remarks, seller=seller)

    def accessory(self, product: Product) -> Product:
        """Return an accessory, which is named after the product that it is for."""
        kind = self.rng.choice(["case", "charger", "holder", "protector", self.language.word()])
        parts = [Part("name", kind), *[Part("name", "for")] * (self.rng.random() < 0.5)]
        parts += [part for part in product.parts if part.role in ("name", "code")]
        return Product(product.brand, parts, product.price / 15 * self.jitter(0.7))

    def few(self, values: list, most: int) -> list:
        count = min(len(values), 1 + int(most * self.rng.random() ** 2))
        return self.rng.sample(values, count)

    def words(
        self, pool: str, size: int, count: int, kept: float, role: str = "word"
    ) -> list[Part]:
        return [Part(role, self.language.common(pool, size), kept) for _ in range(count)]

    def kind(self, kept: float) -> list[Part]:
        return self.words("kinds", self._kinds, 1, kept, "kind")

    def flavours(self, most: int, role: str = "word") -> Axis:
        counts = [self.rng.choice([1, 1, 1, 2, 2]) for _ in self.few([0] * most, most)]
        counts[0] *= self.rng.random() < 0.6
        pool = 20 + self.size // 6
        chosen = [self.words(role, pool, n, 0.985, role) for n in counts]
        # Carrot and apple juice stands beside apple juice.
        for one, other in itertools.pairwise(chosen):
            other[1:] = one[:1] if other[1:] and one and self.rng.random() < 0.4 else other[1:]
        return [(parts, self.jitter(0.07)) for parts in chosen]

    def amounts(self, values: list[float], unit: str, most: int, kept: float = 0.98) -> Axis:
        chosen = self.few(values, most)
        return [([Part("amount", f"{v:g}", kept, unit)], (v / chosen[0]) ** 0.75) for v in chosen]

    def colours(self, most: int, kept: float) -> Axis:
        return [([Part("colour", colour, kept)], 1.0) for colour in self.few(COLOURS, most)]

    def editions(self, share: float) -> Axis:
        others = self.few(EDITIONS, 2) if self.rng.random() < share else []
        return [([], 1.0), *(([Part("name", each)], 1.3 * self.jitter(0.1)) for each in others)]

    def jitter(self, spread: float) -> float:
        return self.rng.lognormvariate(0, spread)

    def siblings(self, base: Product, *axes: Axis) -> Iterator[Product]:
        """Yield variants of `base` for some of the combinations of the axes' values."""
        every = list(itertools.product(*axes))
        for choice in self.rng.sample(every, min(len(every), 14, 1 + len(every) * 3 // 4)):
            price = base.price
            for _, factor in choice:
                price *= factor
            parts = [*base.parts, *(part for parts, _ in choice for part in parts)]
            yield replace(base, parts=parts, price=price)


def groceries(maker: Maker, brand: str) -> Iterator[Product]:
    """Yield a family of groceries, which differ in flavour, amount and pack."""
    pick = maker.rng.choice
    kind = maker.kind(0.92)
    parts = kind + maker.words("lines", maker.size, pick([0, 0, 1, 1, 2]), 0.9, "name")
    # Each kind of goods has its own usual remarks and sizes, whoever makes it.
    usual = random.Random(kind[0].text)
    remarks = maker.words(f"remarks on {kind[0].text}", 4, pick([0, 1, 1, 2]), 0.45)
    remarks += maker.words("remarks", 40, pick([0, 0, 1, 2]), 0.35)
    remarks += maker.words("details", maker.size, pick([0, 0, 0, 1]), 0.4, pick(["word", "name"]))
    if usual.random() < 0.35:
        remarks.append(Part("amount", pick(["2.5", "4.5", "5", "12", "20", "40"]), 0.6, "%"))
    unit = usual.choice(["g", "g", "ml"])
    grams = usual.sample(range(20, 520, 10), usual.choice([2, 4, 12]))
    sizes = maker.amounts(grams if unit == "g" else [250, 330, 500, 750, 1000], unit, 2)
    if unit == "g" and usual.random() < 0.15:
        bags = usual.choice([4, 8, 10, 20])
        sizes = [([replace(amount, pieces=bags)], factor) for (amount,), factor in sizes]
    elif maker.rng.random() < 0.1:
        count, ((single,), _) = pick([4, 6, 12, 24]), sizes[0]
        pack = replace(single, text=f"{float(single.text) * count:g}", pieces=count)
        sizes.append(([pack], count * 0.9))
    base = Product(brand, parts, 2.5 * maker.jitter(0.6), remarks)
    return maker.siblings(base, maker.flavours(7), sizes, maker.editions(0.08))


def supplies(maker: Maker, brand: str) -> Iterator[Product]:
    """Yield a family of paints, cleaners or cosmetics, with many words for their use."""
    pick = maker.rng.choice
    parts = maker.kind(0.8) + maker.words("uses", 40 + maker.size // 8, pick([1, 2, 3]), 0.7)
    parts += maker.words("lines", 5 + maker.size // 10, pick([0, 1, 1]), 0.9, "name")
    base = Product(brand, parts, 8 * maker.jitter(0.7), maker.words("remarks", 80, 5, 0.3))
    sizes = maker.amounts([250, 400, 500, 750, 1000, 3000, 5000, 10000], pick(["ml", "g"]), 4)
    variants = maker.colours(5, 0.97) if maker.rng.random() < 0.15 else maker.flavours(3, "name")
    for each in maker.siblings(base, variants, sizes):
        each.mpn = f"{maker.language.digits(3)}-{maker.language.digits(pick([1, 2, 3]))}"
        yield each


def appliances(maker: Maker, brand: str) -> Iterator[Product]:
    """Yield a family of appliances, whose model codes differ in a character or two."""
    pick, language = maker.rng.choice, maker.language
    pieces = [language.letters(1, 4), language.digits(pick([2, 3, 4])), language.letters(0, 3)]
    parts = maker.kind(0.85) + maker.words("lines", 40, pick([0, 0, 1]), 0.45, "name")
    remarks, price = maker.words("remarks", 70, 7, 0.22), 300 * maker.jitter(0.8)
    for _ in maker.few([0] * 10, 10):
        changed = pick([1, 1, 1, 2, 2])
        new = language.letters(1, 3) if changed == 2 else language.digits(len(pieces[1]))
        pieces[changed] = pieces[1][: pick([0, 1, len(new) - 1])] if changed == 1 else ""
        pieces[changed] += new[len(pieces[changed]) :]
        specs = [
            Part("amount", pick(["6000", "7000", "8000", "9000"]), 0.5, "g"),
            Part("amount", pick(["450", "600", "800"]), 0.25, "mm"),
            Part("amount", pick(["1200", "1400", "1600"]), 0.4, "rpm"),
            Part("number", pick(["4", "6", "12", "13", "14", "2018"]), 0.3),
            Part("code", pick(["4k", "ddr4", "usb3", "am4", "h265", "ip67"]), 0.3),
            Part("colour", pick(COLOURS[:2] * 3 + COLOURS), 0.55),
        ]
        code = Part("code", " ".join(filter(None, pieces)), 0.95)
        own = [*remarks, *maker.rng.sample(specs, 4)]
        yield Product(brand, [code, *parts], price * maker.jitter(0.25), own, "".join(pieces))


def gadgets(maker: Maker, brand: str) -> Iterator[Product]:
    """Yield a family of gadgets, named by line, model number, edition, capacity and colour."""
    pick, language = maker.rng.choice, maker.language
    line = maker.words("lines", 5 + maker.size // 40, pick([0, 1, 1]), 0.95, "name")
    prefix, first = language.letters(0, 1), maker.rng.choice([1, 3, 5, 10, 100, 520, 3300])
    numbers = [f"{prefix}{first + step}" for step in maker.few([0, 1, 2, 3, 4, 10, 20], 4)]
    models: Axis = [([Part("name", each)], maker.jitter(0.3)) for each in numbers]
    remarks = [*maker.kind(0.5), *maker.words("remarks", 40, 6, 0.22)]
    remarks += [Part("number", language.digits(pick([1, 2, 4])), 0.2) for _ in range(3)]
    remarks += [Part("amount", pick(["2", "3", "4", "6"]), 0.25, "gb")]
    remarks += [Part("amount", language.digits(4), 0.3, pick(["mhz", "mah"]))]
    remarks.append(Part("amount", pick(["4.7", "5", "5.5", "6.1"]), 0.3, "in"))
    base = Product(brand, line, 200 * maker.jitter(0.7), remarks)
    sizes = maker.amounts([8, 16, 32, 64, 128, 256], "gb", 2, pick([0.6, 0.9, 0.98]))
    colours = maker.colours(pick([1, 1, 3]), pick([0.6, 0.95]))
    for each in maker.siblings(base, models, maker.editions(0.4), sizes, colours):
        each.mpn = language.letters(2, 3) + language.digits(4) + language.letters(0, 3)
        yield each


def wares(maker: Maker, brand: str) -> Iterator[Product]:
    """Yield a family of clothes, screws or furniture: one name in many sizes and colours."""
    pick = maker.rng.choice
    parts = maker.kind(0.97) + maker.words("lines", maker.size, pick([0, 1, 1, 2]), 0.95, "name")
    base = Product(brand, parts, 25 * maker.jitter(0.9), maker.words("remarks", 60, 2, 0.35))
    numbers = maker.few(range(36, 47), 6)
    sizes = pick(
        [
            [([Part("size", each)], 1.0) for each in maker.few(["s", "m", "l", "xl"], 4)],
            [([Part("number", str(each))], 1.0) for each in numbers],
            maker.amounts([30, 40, 50, 60, 80, 240, 280, 1200], "mm", 5),
            maker.amounts([10, 20, 50, 100, 200], "pcs", 3),
        ]
    )
    return maker.siblings(base, sizes, pick([maker.colours(4, 0.98), maker.flavours(3)]))


FAMILIES = [groceries, supplies, appliances, groceries, gadgets, wares]
