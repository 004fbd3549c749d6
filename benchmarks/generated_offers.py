"""Generate a country's worth of offers, night after night, with their true products.

A trade is a group of shops that sell one of `training.catalogue`'s kinds of goods. Its random seeds
differ from those of training. Shops differ in size as real ones do, a few products are sold by
dozens of shops and many by one, and some shops repeat a listing.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import accumulate
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from shopsift.store.folder import Store
from shopsift.store.segments.segment_files import Segment
from training.catalogue import FAMILIES, Maker, Product
from training.markets import Shop

TRADE_OFFERS, TRADE_SHOPS = 18_000, 40
GENERIC = "Kinkekaart"
Row = dict[str, Any]


class Trade:
    """About `size` offers of one kind of goods.

    The fraction `generic` of them are named by the same word and a number, which skews blocking.
    """

    def __init__(self, number: int, generic: float, size: int = TRADE_OFFERS) -> None:
        self.number = number
        self.rng = rng = random.Random(50_000 + number)
        maker = Maker(rng, size // 2)
        self.products = maker.products(FAMILIES[number % len(FAMILIES)])
        names = rng.sample(range(400), TRADE_SHOPS)
        self.shops = [Shop(f"pood{name}.ee", maker.language, 0.6, 0.1) for name in names]
        self.has_barcodes = {shop.name: rng.random() < 0.4 for shop in self.shops}
        self._sizes = list(accumulate(1 / (rank + 2) for rank in range(TRADE_SHOPS)))
        self._popularity = list(accumulate(rng.lognormvariate(0, 1.2) for _ in self.products))
        self._sold: dict[tuple[Shop, int], Row] = {}
        self.offers: list[Row] = []
        for count in range(round(generic * size)):
            name = f"{GENERIC} nr{rng.randrange(10**12)}"
            self._add(self._offer(rng.choice(self.shops), -1 - count, Product("", [], 20), name))
        while len(self.offers) < size:
            self._list_one()

    def change(self, share: float) -> None:
        """Change this share of the offers: a third are new, a third renamed, a third repriced."""
        rng, count = self.rng, round(share * len(self.offers) / 3)
        picked = rng.sample(list(self._sold.items()), 2 * count)
        for (shop, which), offer in picked[:count]:
            offer["name"] = shop.listing(0, self.products[which]).name
        for _, offer in picked[count:]:
            self._reprice(offer)
        wanted = len(self.offers) + count
        while len(self.offers) < wanted:
            self._list_one()

    def reprice(self, share: float) -> None:
        for offer in self.rng.sample(self.offers, round(share * len(self.offers))):
            self._reprice(offer)

    def _reprice(self, offer: Row) -> None:
        offer["price"] = round(offer["price"] * Decimal(self.rng.uniform(0.5, 1.3)), 2)

    def _list_one(self) -> None:
        rng = self.rng
        (shop,) = rng.choices(self.shops, cum_weights=self._sizes)
        (which,) = rng.choices(range(len(self.products)), cum_weights=self._popularity)
        if (shop, which) not in self._sold:
            offer = self._offer(shop, which, self.products[which])
            self._sold[shop, which] = self._add(offer)
            if rng.random() < 0.05:
                self._add(offer | {"url": offer["url"] + "/uus"})

    def _offer(self, shop: Shop, which: int, product: Product, name: str = "") -> Row:
        listing, number = shop.listing(0, product), len(self.offers)
        own_picture = f"{shop.name}/pildid/{self.number}-{number}"
        picture = f"tootja.ee/{listing.image}" if listing.image else own_picture
        has_barcode = self.has_barcodes[shop.name] and self.rng.random() < 0.8 and not name
        return {
            "shop": shop.name,
            "url": f"https://{shop.name}/toode/{self.number}-{number}",
            "name": name or listing.name,
            "brand": listing.brand or None,
            "mpn": listing.mpn or None,
            "description": listing.description,
            # The category holds the true product, since matching does not read it.
            "category": f"{self.number}/{which}",
            "sku": f"A{self.number}x{number}",
            "gtin": f"474{self.number:04}{which:06}" if has_barcode else None,
            "price": Decimal(f"{max(listing.price or product.price, 0.1):.2f}"),
            "currency": "EUR",
            "availability": "InStock",
            "image_url": f"https://{picture}.jpg",
        }

    def _add(self, offer: Row) -> Row:
        offer["page_url"] = offer["url"]
        offer["offer_id"] = xxh3_128_hexdigest(offer["url"].encode())[:20]
        self.offers.append(offer)
        return offer


def _segments(trade: Trade, night: int) -> Iterator[tuple[str, list[Row]]]:
    time = datetime(2026, 1, 5, 2, tzinfo=UTC) + timedelta(days=night)
    crawl = {"crawl_id": f"{time:%Y%m%dT%H%M%S%f}Z-000000", "observed_at": time, "revision": 0}
    for shop in trade.shops:
        rows = [offer | crawl for offer in trade.offers if offer["shop"] == shop.name]
        yield f"{shop.name}/{crawl['crawl_id']}-{trade.number:05}", rows


def crawl_trade(
    folder: Path, number: int, night: int, generic: float, size: int, repriced: float
) -> None:
    """Store one night's observations of a trade's offers. Each night, 2% of them change.

    If a share to be `repriced` is given, those offers' prices change instead, and nothing else.
    """
    trade, store = Trade(number, generic, size), Store(folder)
    for _ in range(night):
        if repriced:
            trade.reprice(repriced)
        else:
            trade.change(0.02)
    for name, rows in _segments(trade, night):
        Segment(store, name).commit({"observations": rows}, 0)


def crawl(
    folder: Path, offers: int, night: int = 0, generic: float = 0, repriced: float = 0
) -> None:
    from joblib import Parallel, delayed

    Store(folder, create=True)
    trades = -(-offers // TRADE_OFFERS)
    how = night, generic, offers // trades, repriced
    Parallel(-1)(delayed(crawl_trade)(folder, number, *how) for number in range(trades))
