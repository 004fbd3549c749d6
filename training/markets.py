"""Generated markets: shops that each list some of a catalogue's products in their own words.

The labelled sets are nearly all two shops of English electronics. These add what they lack: many
shops, ranges that hardly overlap or wholly do, sizes and flavours, compounds and abbreviations.
"""

import random
from collections.abc import Iterator

from shopsift.dedup.products.record import Listing
from training.catalogue import FAMILIES, Language, Maker, Part, Product

_LARGER_UNITS = {"g": ("kg", 1000), "ml": ("l", 1000), "mm": ("cm", 10)}


class Shop:
    """A shop with random habits of naming and pricing. `noise` scales how much it alters names."""

    def __init__(self, name: str, language: Language, noise: float, prices: float | None) -> None:
        self.name, self.language, self.rng = name, language, language.rng
        rng = self.rng
        self.noise = noise * rng.uniform(0.3, 1.5)
        # Some shops leave out the very thing that tells a product from its siblings.
        self.vagueness = rng.choice([0] * 7 + [0.1, 0.2, 0.6]) * min(1, noise)
        self.wordiness = rng.choice([0.2, 0.7, 1, 1, 1.5, 2])
        self.names_brand = rng.choice([1, 1, 1, 0.97, 0.9, 0.7, 0.1] if noise > 0.3 else [1])
        self.brand_field = rng.choice(["", "", "brand", "brand", "supplier"])
        self.order = rng.choice(["brand first", "brand first", "kind first", "brand last"])
        self.names_mpn = rng.choice([0, 0, 0, 0.1, 0.8])
        self.has_mpn, self.describes = rng.random() < 0.1, rng.random() < 0.1
        self.has_makers_pictures = rng.random() < 0.25
        self.fillers = [language.word(1, 3) for _ in range(rng.choice([1, 3, 10, 40]))]
        self.filling = rng.choice([0, 0, 0.1, 0.3, 0.7]) * min(1, 2 * noise)
        self.shortens = rng.choice([0, 0, 0, 0.2]) * self.noise
        self.spread = prices if prices and rng.random() < 0.8 else None
        self.markup = rng.lognormvariate(0, prices or 0)

    def happens(self, share: float) -> bool:
        return self.rng.random() < share

    def listing(self, number: int, product: Product) -> Listing:
        parts = [p for p in product.parts if not self.happens((1 - p.kept) * self.noise)]
        if self.happens(self.vagueness):
            parts = [p for p in parts if p.role != "code" and not self.happens(0.2)]
        remarks = [p for p in product.remarks if self.happens(p.kept * self.wordiness)]
        words = [self._worded(part) for part in parts or product.parts]
        if self.order == "kind first":
            words.insert(1, product.brand * self.happens(self.names_brand))
        for part in remarks:
            at = self.rng.randint(0, len(words)) if self.happens(0.3) else len(words)
            words.insert(at, self._worded(part))
        words = list(self._compounded(words))
        if self.happens(0.3 * self.noise):
            self.rng.shuffle(words)
        if self.order != "kind first" and self.happens(self.names_brand):
            words.insert(0 if self.order == "brand first" else len(words), product.brand)
        while self.happens(self.filling):
            words.append(self.rng.choice(self.fillers))
        if self.happens(self.names_mpn) and product.mpn:
            words.append(product.mpn)
        while self.happens(0.06 * self.noise * self.wordiness):
            digits = self.language.digits(self.rng.choice([1, 1, 2, 4, 6]))
            words.append(self.language.letters(0, 1) + digits)
        brands = {"brand": product.brand, "supplier": self.language.synonym(product.brand)}
        described = " ".join(
            part.text for part in product.parts + product.remarks if self.happens(0.6)
        )
        price = self.spread and product.price * self.markup * self._price_noise(self.spread)
        return Listing(
            offer_id=f"{number:07}",
            shop=self.name,
            name=" ".join(filter(None, words)) or product.brand,
            brand=brands.get(self.brand_field),
            mpn=product.mpn if self.has_mpn else None,
            description=f"{described} {' '.join(self.fillers[:9])}" if self.describes else None,
            image=product.picture if self.has_makers_pictures and self.happens(0.5) else None,
            price=price and round(price, 2),
        )

    def _price_noise(self, spread: float) -> float:
        return self.rng.lognormvariate(0, spread * (4 if self.happens(0.07) else 1))

    def _worded(self, part: Part) -> str:
        text = part.text
        if part.role == "amount":
            amount = float(text) * (1.1 if self.happens(0.01 * self.noise) else 1)
            unit, factor = part.unit, 1
            if unit in _LARGER_UNITS and self.happens(0.4):
                unit, factor = _LARGER_UNITS[unit]
            unit = "" if self.happens(0.02 * self.noise) else unit.replace("in", " inch")
            return f"{amount / factor:g}{self.rng.choice(['', ' '])}{unit}"
        if part.role == "code":
            if self.happens(0.08 * self.noise):
                # Shops give a code with or without the letters for a country or a colour.
                text = text + self.language.letters(1, 3) if self.happens(0.6) else text[:-1]
            if self.happens(0.04 * self.noise):
                text = text.partition(" ")[2] or text
            return text.replace(" ", self.rng.choice(["", "", "", "", "-", " "]))
        if part.role == "size":
            return f"size {text}"
        if part.role not in ("word", "kind"):
            return text
        if self.happens((0.15 if part.role == "kind" else 0.06) * self.noise):
            text = self.language.synonym(text)
        if self.happens(0.25 * self.noise):
            text = text[:-1] + self.rng.choice(["", "a", "i", "ega", "ed", "ne", "line"])
        return text[: self.rng.randint(3, 6)] + "." if self.happens(self.shortens) else text

    def _compounded(self, words: list[str]) -> Iterator[str]:
        last = ""
        for word in words:
            if last.isalpha() and word.isalpha() and self.happens(0.06 * self.noise):
                last += word
            else:
                yield last
                last = word
        yield last


def market(seed: int, offers: int, *, thin: bool = False) -> tuple[list[Listing], list[int]]:
    """Return about `offers` listings, and the number of each one's product.

    In a `thin` market no shop has two siblings, so a wrong match has no better one to lose to.
    """
    rng = random.Random(seed)
    count = rng.choice([2, 2, 3, 3, 4, 4, 6, 10, 16, 25, 40])
    # This is the share of the catalogue that a typical shop has.
    cover = rng.choice([0.08, 0.15, 0.25, 0.4, 0.6, 0.9]) * min(1, (5 / count) ** 0.5)
    shares = [min(1.0, cover * rng.lognormvariate(0, 0.6)) for _ in range(count)]
    shares = [rng.uniform(0.7, 0.99) for _ in shares[:4]] if thin else shares
    shares[0] = 1.0 if rng.random() < 0.15 else shares[0]
    maker = Maker(rng, max(4, round(offers * (4 if thin else 1) / sum(shares))))
    products = maker.products(FAMILIES[seed % len(FAMILIES)])
    noise = rng.choice([0.1, 0.3, 0.5, 0.7, 1, 1.3, 1.6, 2])
    noise *= 0.5 if thin else 1
    prices = rng.choice([None, None, 0.05, 0.1, 0.2])
    twice = rng.choice([0, 0, 0.01, 0.06])
    popularity = [rng.lognormvariate(-0.2, 0.6) for _ in products]
    listings: list[Listing] = []
    truth = []
    for number, share in enumerate(shares):
        shop = Shop(f"shop{number}", maker.language, noise, prices)
        # A shop takes some brands whole and others not at all.
        liking = {each.brand: rng.choice([0.1, 1, 1, 1.9]) for each in products}
        alike = len(liking) < 5 or share == 1
        stock = list(enumerate(products))
        if thin:
            # A family's first product is the likeliest.
            stock.sort(key=lambda each: -each[0] + (rng.random() < 0.4) * rng.uniform(0, 9))
            stock = list({product.family: (which, product) for which, product in stock}.values())
        for which, product in stock:
            wanted = share * (1 if alike else liking[product.brand])
            if share == 1 or rng.random() < wanted * popularity[which]:
                for _ in range(1 + (rng.random() < twice)):
                    listings.append(shop.listing(len(listings), product))
                    truth.append(which)
    return listings, truth
