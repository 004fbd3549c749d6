"""Generated shops, which name products as untidily as real ones do."""

from collections.abc import Iterator

from shopsift.dedup.products.record import Listing
from training.catalogue import Part, Product
from training.language import Language, in_cyrillic

_LARGER_UNITS = {"g": ("kg", 1000), "ml": ("l", 1000), "mm": ("cm", 10)}
_ENDINGS = ["", "a", "i", "ega", "ed", "ne", "line"]


class Shop:
    """A shop with random habits of naming and pricing.

    `noise` scales how much it alters names. A `foreign` shop writes in the second language, whose
    alphabet it names: "latin" or "cyrillic".
    """

    def __init__(
        self, name: str, language: Language, noise: float, prices: float | None, foreign: str = ""
    ) -> None:
        self.name, self.language, self.rng, self.foreign = name, language, language.rng, foreign
        pick = self.rng.choice
        self.noise = noise * self.rng.uniform(0.3, 1.5)
        # Some shops leave out the very thing that tells a product from its siblings.
        self.vagueness = pick([0] * 7 + [0.1, 0.2, 0.6]) * min(1, noise)
        self.wordiness = pick([0.2, 0.7, 1, 1, 1.5, 2])
        self.names_brand = pick([1, 1, 1, 0.97, 0.9, 0.9, 0.7, 0.1] if noise > 0.3 else [1])
        self.brand_field = pick(["", "", "", "brand", "brand", "supplier", "first word"])
        self.order = pick(["brand first", "brand first", "kind first", "brand last"])
        self.capitals = pick(["names"] * 5 + ["none", "none", "all"])
        self.names_mpn = pick([0, 0, 0, 0.1, 0.8])
        self.has_mpn, self.describes = self.happens(0.1), self.happens(0.1)
        self.has_makers_pictures = self.happens(0.25)
        self.fillers = [language.word(1, 3) for _ in range(pick([1, 3, 10, 40, 200]))]
        self.filling = pick([0, 0, 0.1, 0.3, 0.6]) * min(1, 2 * noise)
        # Shops in two countries agree even less on what is worth saying.
        self.filling = pick([0.2, 0.5, 0.65]) if foreign else self.filling
        self.shortens = pick([0, 0, 0.05, 0.2]) * self.noise
        self.compounds = pick([0.02, 0.06, 0.2]) * self.noise
        self.borrows = pick([0, 0, 0.03, 0.1])
        self.transliterates = pick([0.1, 0.3, 0.6]) * (foreign == "cyrillic")
        self.spread = prices if prices and self.happens(0.8) else None
        self.markup = self.rng.lognormvariate(0, prices or 0)
        # A shop mostly keeps to its way with each word: its habit is a number from 0 to 1.
        self._habits: dict[tuple[str, str], float] = {}

    def happens(self, share: float) -> bool:
        return self.rng.random() < share

    def tends_to(self, act: str, word: str, share: float) -> bool:
        """Return whether the shop does something to a word, as it does to `share` of all words."""
        habit = self._habits.setdefault((act, word), self.rng.random())
        return (habit if self.happens(0.65) else self.rng.random()) < share

    def listing(self, number: int, product: Product) -> Listing:
        name = self._name(product)
        brands = {
            "brand": product.brand,
            "supplier": self.language.synonym(product.brand[0]),
            "first word": " ".join(name.split()[: self.rng.randint(1, 2)]),
        }
        described = " ".join(
            part.text for part in product.parts + product.remarks if self.happens(0.6)
        )
        price = self.spread and product.price * self.markup * self._price_noise(self.spread)
        return Listing(
            offer_id=f"{number:07}",
            shop=self.name,
            name=name,
            brand=brands.get(self.brand_field),
            mpn=product.mpn if self.has_mpn else None,
            description=f"{described} {' '.join(self.fillers[:9])}" if self.describes else None,
            image=product.picture if self.has_makers_pictures and self.happens(0.5) else None,
            price=price and round(price, 2),
        )

    def _name(self, product: Product) -> str:
        parts = [p for p in product.parts if not self.happens((1 - p.kept) * self.noise)]
        if self.happens(self.vagueness):
            parts = [p for p in parts if p.role != "code" and not self.happens(0.2)]
        words = [self._worded(part) for part in parts or product.parts]
        for part in product.remarks:
            if self.tends_to("remark", part.text, part.kept * self.wordiness):
                at = self.rng.randint(0, len(words)) if self.happens(0.4) else len(words)
                words.insert(at, self._worded(part))
        words = list(filter(None, self._compounded(words)))
        if self.happens(0.3 * self.noise):
            self.rng.shuffle(words)
        if product.seller or self.happens(self.names_brand):
            at = {"brand first": 0, "kind first": 1}.get(self.order, len(words))
            words.insert(at, self._proper(product.brand))
        while self.happens(self.filling):
            words.append(
                self._written(self.fillers[int(len(self.fillers) * self.rng.random() ** 2)])
            )
        if self.happens(self.names_mpn) and product.mpn:
            words.append(product.mpn)
        while self.happens(0.06 * self.noise * self.wordiness):
            digits = self.language.digits(self.rng.choice([1, 1, 2, 4, 6]))
            words.append(self.language.letters(0, 1) + digits)
        name = " ".join(words) or product.brand
        name = {"none": name.lower(), "all": name.title()}.get(self.capitals, name)
        return name[0].upper() + name[1:]

    def _price_noise(self, spread: float) -> float:
        return self.rng.lognormvariate(0, spread * (4 if self.happens(0.07) else 1))

    def _worded(self, part: Part) -> str:
        if part.role == "amount":
            return self._amount(part)
        if part.role == "code":
            return self._code(part.text)
        if part.role == "size":
            return f"size {part.text}"
        if part.role == "name":
            return self._proper(part.text)
        return self._common(part) if part.role in ("word", "kind") else part.text

    def _amount(self, part: Part) -> str:
        amount = float(part.text) * (1.1 if self.happens(0.01 * self.noise) else 1)
        unit, factor = part.unit, 1
        if part.pieces > 1:
            piece, pieces = f"{amount / part.pieces:g}{unit}", f"{part.pieces} pcs"
            whole = [f"{amount:g}{unit}", f"{amount:g}{unit} {pieces}"]
            ways = whole if unit == "g" else [f"{piece} {pieces}"]
            return self.rng.choice([f"{part.pieces}x{piece}"] * 2 + ways)
        if unit in _LARGER_UNITS and self.happens(0.4):
            unit, factor = _LARGER_UNITS[unit]
        unit = "" if self.happens(0.02 * self.noise) else unit.replace("in", " inch")
        return f"{amount / factor:g}{self.rng.choice(['', ' '])}{unit}"

    def _code(self, code: str) -> str:
        if self.happens(0.08 * self.noise):
            # Shops give a code with or without the letters for a country or a colour.
            code = code + self.language.letters(1, 3) if self.happens(0.6) else code[:-1]
        if self.happens(0.04 * self.noise):
            code = code.partition(" ")[2] or code
        return code.replace(" ", self.rng.choice(["", "", "", "", "-", " "]))

    def _proper(self, name: str) -> str:
        """Return a brand or a product line, which is never translated."""
        if name.replace(" ", "").isalpha() and self.tends_to("spell", name, self.transliterates):
            name = in_cyrillic(self.language.by_ear(name))
        elif self.happens(0.01 * self.noise):
            name = self.language.by_ear(name)
        return name if self.foreign and self.happens(0.5) else name.title()

    def _common(self, part: Part) -> str:
        word = part.text
        rewords = (0.15 if part.role == "kind" else 0.06) * self.noise + 0.15 * bool(self.foreign)
        if self.tends_to("reword", word, rewords):
            word = self.language.synonym(word)
        # A shop may leave a word as the package has it, in the other language.
        if bool(self.foreign) != self.happens(self.borrows):
            word = self.language.translation(word)
        if self.happens(0.25 * self.noise):
            word = word[:-1] + self.rng.choice(_ENDINGS)
        if part.role == "word" and not self.foreign and self.happens(0.08 * self.noise):
            word += self.language.common("suffixes", 3)
        word = word[: self.rng.randint(3, 6)] + "." if self.happens(self.shortens) else word
        return self._written(word)

    def _written(self, word: str) -> str:
        return in_cyrillic(word) if self.foreign == "cyrillic" else word

    def _compounded(self, words: list[str]) -> Iterator[str]:
        last = ""
        for word in words:
            are_common = last.isalpha() and word.isalpha() and (last + word).islower()
            if are_common and self.happens(self.compounds / (4 if self.foreign else 1)):
                last += word
            else:
                yield last
                last = word
        yield last
