from decimal import Decimal

from scrapy.http import HtmlResponse

from shopsift import Offer
from shopsift.crawler.addon.callback_output import item_digest


def test_an_offer_is_the_same_item_by_whichever_category_it_was_reached():
    def digest(path, price):
        url = f"https://pood.ee/{path}/kann"
        offer = Offer(url=url, name="Kann", category=path, price=Decimal(price))
        return item_digest(offer, HtmlResponse(url), None)

    assert digest("kodu", 5) == digest("kook", 5) != digest("kook", 6)
