"""The lists, archives and sites from which the store of a format is made."""

from urllib.parse import urlsplit

from tests import shops
from tests.support import BEER, SIX_PACK, Reply, product, redirect, warc

FEED = """shop,name,price,gtin
a.ee,"Veekeetja Aurik 1,7 l",{price}.90,4740000000018
b.ee,"Чайник Aurik 1,7 л",22.50,4740000000018
a.ee,Savist kann,12.00,
b.ee,Керамический кувшин,11.00,
"""
OWN_LIST = f"""Nimetus;Ribakood;Ost;Letil
Veekeetja Aurik 1,7 l;4740000000018;15,00;25,90
{BEER};4740019000016;0,80;1,39
Pajulabidas;;1,00;2,90
"""
WHOLESALE = f'name,price,gtin\nTaldrik,4.50 €,\n"{SIX_PACK}",7.20 €,4740019000016\n'
# Each shop's goods are plainly unlike the others', so that no later model will join them.
WOODS = "kase tamme saare lepa vahtra pärna haava kuuse männi kadaka jalaka pihla".split()  # noqa: SIM905
SHOP, FEED_URL = "http://pood.test", "http://hulgi.test/hinnad.csv"
DOMAINS = {"leitud.test": "<h1>Mesi</h1>9 €<button>Lisa korvi</button>", "firma.test": "<h1>Tere"}


def pages_of(shop, price, *names):
    pages = ((f"http://{shop}/{n}", product(name, price)) for n, name in enumerate(names))
    return b"".join(warc(*each, date="2025-01-09T06:00:00Z") for each in pages)


CUT_OFF = pages_of("pooleli.ee", "0.30", "Nööp", "Haaknõel")[:-50]


class Proxied(shops.Referring):
    """A shop that is served as the crawler's proxy, so that the shop's name has no port."""

    def get(self, target, missing):
        return super().get(target.removeprefix(SHOP), missing)


class Moving(shops.Shop):
    """A shop that shows its prices, and gives its pages ETags."""

    categories, size = 1, 12

    def __init__(self):
        self.prices = {number: f"{900 + number}.50" for number in range(self.size)}

    def name(self, number):
        return f"Vokk {WOODS[number]}puust"

    def product(self, number):
        shown = f'<p class="price">{self.prices[number].replace(".", ",")} €</p>'
        return Reply(200, super().product(number, shown), {"ETag": f'"{number}"'})


class Web:
    """All the sites, served as one proxy."""

    def __init__(self):
        from tests.crawler.test_scripted_shops import Scripted

        class Sledges(Scripted):
            def record(self, n, cents):
                return super().record(n, cents + 15000) | {"label": f"Kelk {WOODS[n]}jalastega"}

        feed = Reply(200, WHOLESALE, {"Content-Type": "text/csv"})
        self.hosts = {
            "pood.test": shops.Referring(),
            "app.test": Sledges(12),
            "vana.test": Moving(),
            "hulgi.test": {urlsplit(FEED_URL).path: feed},
            **{host: {"/": page} for host, page in DOMAINS.items()},
            None: {"/news": "Thanks"},
        }

    def get(self, target, missing):
        host = urlsplit(target).hostname
        path = target.removeprefix(f"http://{host}")
        if host == "vana.test" and "uus.test" in self.hosts:
            return redirect(f"http://uus.test{path}", 301)
        return self.hosts.get(host, {}).get(path, missing)
