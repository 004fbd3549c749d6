"""Generated markets: shops that each list some of a catalogue's products in their own words.

The labelled sets are nearly all two shops of English electronics. These add what they lack: many
shops, ranges that hardly overlap or wholly do, sizes, flavours, own brands and a second language.
"""

import random

from shopsift.dedup.products.record import Listing
from training.catalogue import FAMILIES, Maker
from training.shops import Shop


def market(
    seed: int, offers: int, *, thin: bool = False, bilingual: bool = False
) -> tuple[list[Listing], list[int]]:
    """Return about `offers` listings, and the number of each one's product.

    In a `thin` market no shop has two siblings, so a wrong match has no better one to lose to. A
    `bilingual` one has few shops with much in common, and half write a second language.
    """
    rng = random.Random(seed)
    count = rng.choice([2, 2, 3, 3, 4, 4, 6, 10, 16, 25, 40])
    # This is the share of the catalogue that a typical shop has.
    cover = rng.choice([0.08, 0.15, 0.25, 0.4, 0.6, 0.9]) * min(1, (5 / count) ** 0.5)
    if bilingual:
        count, cover = rng.choice([2, 2, 2, 3, 4]), rng.choice([0.3, 0.5, 0.7, 0.9])
    shares = [min(1.0, cover * rng.lognormvariate(0, 0.6)) for _ in range(count)]
    shares = [rng.uniform(0.7, 0.99) for _ in shares[:4]] if thin else shares
    shares[0] = 1.0 if rng.random() < 0.15 else shares[0]
    maker = Maker(rng, max(4, round(offers * (4 if thin else 1) / sum(shares))))
    products = maker.products(FAMILIES[seed % len(FAMILIES)])
    noise = rng.choice([0.1, 0.3, 0.5, 0.7, 1, 1.3, 1.6, 2])
    noise *= 0.5 if thin else 0.7 if bilingual else 1
    prices = rng.choice([None, None, 0.05, 0.1, 0.2])
    twice = rng.choice([0, 0, 0.01, 0.06])
    popularity = [rng.lognormvariate(-0.2, 0.6) for _ in products]
    foreign = rng.choice(["latin", "cyrillic", "cyrillic", "cyrillic"])
    foreign *= bilingual or rng.random() < 0.1
    listings: list[Listing] = []
    truth = []
    for number, share in enumerate(shares):
        shop = Shop(f"shop{number}", maker.language, noise, prices, foreign * (number % 2))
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
            is_stocked = share == 1 or rng.random() < wanted * popularity[which]
            if product.seller % len(shares) == number if product.seller else is_stocked:
                for _ in range(1 + (rng.random() < twice)):
                    listings.append(shop.listing(len(listings), product))
                    truth.append(which)
    return listings, truth
