"""Generated shops, with the duplicate URLs and the traps that real ones have."""

import itertools
import random
from functools import cached_property
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support import Reply, json_ld

PER_PAGE = 5


def anchor(href, label="Vaata"):
    return f'<a href="{href}">{label}</a> '


def page(heading, main="", menu="", head=""):
    return f"<html><head><title>{heading}</title>{head}</head><body><nav>{menu}</nav><main><h1>{heading}</h1>{main}</main>"


class Shop:
    """A shop with paginated categories `/c/N` of products `/p/N`. Subclasses change a part."""

    categories, size = 4, 40

    def __init__(self):
        self.prices = {number: f"{number + 1}.50" for number in range(self.size)}

    def get(self, target, missing):
        parts = urlsplit(target)
        self.path, self.query = parts.path, dict(parse_qsl(parts.query))
        return self.route(*filter(None, parts.path.split("/"))) or missing

    def route(self, *segments):
        match segments:
            case ():
                return page("Pood", self.front(), self.menu())
            case ("c", number) if number.isdecimal():
                return self.listing(int(number))
            case ("p", number) if number.isdecimal() and int(number) in self.prices:
                return self.product(int(number))

    def front(self):
        return ""

    def menu(self):
        return "".join(anchor(self.link(f"/c/{n}"), f"Osakond {n}") for n in range(self.categories))

    def link(self, href):
        return href

    def members(self, category):
        return [number for number in self.prices if number % self.categories == category]

    def listing(self, category):
        number, members = int(self.query.get("page", 1)), self.members(category)
        shown = members[(number - 1) * PER_PAGE :][:PER_PAGE]
        main = "".join(self.tile(each, category) for each in shown) + self.controls(category)
        if self.has_next(number, members):
            query = urlencode(self.query | {"page": number + 1})
            main += anchor(self.link(f"{self.path}?{query}"), "Järgmine")
        return page(f"Osakond {category}", main, self.menu())

    def has_next(self, number, members):
        return number * PER_PAGE < len(members)

    def tile(self, number, category):
        return anchor(self.link(f"/p/{number}"), f"Toode {number}")

    def controls(self, category):
        return ""

    def name(self, number):
        return f"Toode {number}"

    def product(self, number, main="", head=""):
        name = self.name(number)
        offer = {"@type": "Offer", "price": self.prices[number], "priceCurrency": "EUR"}
        markup = json_ld({"@type": "Product", "name": name, "sku": name, "offers": offer})
        return page(name, main + markup, self.menu(), head)

    @property
    def names(self):
        return sorted(f"Toode {number}" for number in self.prices)


class Referring(Shop):
    """Each product is in every category, under a URL that says where the visitor came from."""

    def members(self, category):
        return list(self.prices)

    def tile(self, number, category):
        return anchor(self.link(f"/p/{number}?from={category}"), f"Toode {number}")


class Nested(Referring):
    """Each product is in every category, under that category's path."""

    def tile(self, number, category):
        return anchor(f"/osakond-{category}/toode-{number}", f"Toode {number}")

    def route(self, *segments):
        if segments and segments[-1].startswith("toode-"):
            return self.product(int(segments[-1][6:]))
        return super().route(*segments)


class SometimesMatters(Referring):
    """The parameter picks another article on every fourth product, and no listing says so."""

    def name(self, number):
        return f"Toode {number}" + f" suurus {self.query['from']}" * (
            number % 4 == 3 and number > 8
        )

    @property
    def names(self):
        special = [number for number in self.prices if number % 4 == 3 and number > 8]
        plain = [f"Toode {number}" for number in self.prices if number not in special]
        return sorted(plain + [f"Toode {n} suurus {size}" for n in special for size in range(4)])


class PricedVariant(Referring):
    """One link in the whole shop is to another article, and only the price beside it says so."""

    def product(self, number):
        if (number, self.query["from"]) != (37, "3"):
            return super().product(number)
        return super().product(number).replace("Toode 37", "Toode 37 XL").replace("38.50", "44.00")

    def tile(self, number, category):
        price = "44,00" if (number, category) == (37, 3) else self.prices[number].replace(".", ",")
        return f"<div>{super().tile(number, category)}<b>{price} €</b></div>"

    @property
    def names(self):
        return sorted([*super().names, "Toode 37 XL"])


class LabelledVariant(Referring):
    """One link in the whole shop is to another article, and its label says so."""

    def name(self, number):
        return f"Toode {number}" + " punane" * ((number, self.query.get("from")) == (37, "3"))

    def tile(self, number, category):
        label = f"Toode {number}" + " punane" * ((number, category) == (37, 3))
        return anchor(f"/p/{number}?from={category}", label)

    @property
    def names(self):
        return sorted([*super().names, "Toode 37 punane"])


class OwnVariants(Shop):
    """Every product links to itself in two colours, which only three of them come in."""

    special = (13, 26, 39)

    def name(self, number):
        colour = self.query.get("colour") if number in self.special else None
        return f"Toode {number} {colour}" if colour else f"Toode {number}"

    def product(self, number):
        return super().product(
            number, "".join(anchor(f"?colour={c}", c) for c in ("must", "valge"))
        )

    @property
    def names(self):
        coloured = [f"Toode {n} {colour}" for n in self.special for colour in ("must", "valge")]
        return sorted(super().names + coloured)


class WrongCanonicals(Shop):
    """Products are `/toode?id=N`, and every page declares its URL without the query canonical."""

    def tile(self, number, category):
        return anchor(f"/toode?id={number}", f"Toode {number}")

    def route(self, *segments):
        is_product = segments == ("toode",)
        html = (
            self.product(int(self.query.get("id", 0))) if is_product else super().route(*segments)
        )
        return html and html.replace("</head>", f'<link rel="canonical" href="{self.path}"></head>')


class Filtered(Shop):
    """Each listing has 3 sort orders and 2 ** 10 combinations of filters."""

    def members(self, category):
        members = super().members(category)
        for name in ("colour", "size"):
            chosen = self.query.get(name, "0,1,2,3,4").split(",")
            members = [each for each in members if str(each // (1 + len(name)) % 5) in chosen]
        return members[:: -1 if self.query.get("sort") == "dear" else 1]

    def controls(self, category):
        query = {name: value for name, value in self.query.items() if name != "page"}
        changes = [{"sort": "cheap"}, {"sort": "dear"}]
        for name, value in itertools.product(("colour", "size"), "01234"):
            chosen = set(filter(None, query.get(name, "").split(","))) ^ {value}
            changes.append({name: ",".join(sorted(chosen))})
        queries = ({k: v for k, v in (query | change).items() if v} for change in changes)
        return "".join(anchor(f"{self.path}?{urlencode(each)}", "vali") for each in queries)


class Truncated(Filtered):
    """Listings have one page, so most products show only under a filter."""

    def has_next(self, number, members):
        return False


class Searching(Shop):
    """Every search page links to two more searches."""

    def product(self, number):
        return super().product(number, anchor(f"/otsing?q=s{number}", "sarnased"))

    def route(self, *segments):
        if segments != ("otsing",):
            return super().route(*segments)
        word = self.query["q"]
        more = anchor(f"/otsing?q={word}a") + anchor(f"/otsing?q={word}b")
        return page(f"Otsing: {word}", self.tile(len(word), 0) + more, self.menu())


class Calendar(Shop):
    """The front page leads to a calendar without end."""

    def front(self):
        return anchor("/kalender/2026-01")

    def route(self, *segments):
        if segments[:1] != ("kalender",):
            return super().route(*segments)
        year, month = map(int, segments[1].split("-")[:2])
        months = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        main = "".join(anchor(f"/kalender/{y}-{m + 1:02}", "»") for y, m in months)
        main += "".join(anchor(f"/kalender/{year}-{month:02}-{d:02}", d) for d in range(1, 29))
        return page(f"Kalender {segments[1]}", main, self.menu())


class Growing(Shop):
    """Any path under `/info/` gives a page with relative links, so the paths grow for ever."""

    def front(self):
        return anchor("/info/")

    def route(self, *segments):
        if segments[:1] != ("info",):
            return super().route(*segments)
        return page("Info", anchor("tarne/") + anchor("kontakt/") + anchor("abi/") + self.path)


class Maze(Shop):
    """There are endless pages, and nothing in their URLs shows it."""

    def front(self):
        return anchor("/lugu/1")

    def route(self, *segments):
        if segments[:1] != ("lugu",):
            return super().route(*segments)
        number = int(segments[1])
        return page(
            f"Lugu {number}", anchor(f"/lugu/{2 * number}") + anchor(f"/lugu/{2 * number + 1}")
        )


class Sessions(Shop):
    """Every page puts a new token, under a name of its own, in all its links."""

    @cached_property
    def tokens(self):
        """How soon the trap is seen depends on the tokens, so each shop starts with the same."""
        return itertools.count(0xA1B2C3D4E5F6, 7919)

    def get(self, target, missing):
        self.token = f"{next(self.tokens):x}"
        return super().get(target, missing)

    def link(self, href):
        parts = urlsplit(href)
        return f"{parts.path}?{urlencode(dict(parse_qsl(parts.query)) | {'kylastus': self.token})}"


class RestlessSessions(Sessions):
    """The listings also print the token, so none is the same twice."""

    def controls(self, category):
        return f"Täna on sind vaadatud {self.token} korda"


class EndlessPages(Shop):
    """Every listing links to a next page, even after its last product."""

    def has_next(self, number, members):
        return True


class DeepPages(Shop):
    """One listing repeats the others' products on 40 pages, and has one of its own on the last."""

    categories, size = 5, 201

    def members(self, category):
        return list(self.prices) if category == 4 else list(range(category, 200, 4))


class StaleSitemap(Shop):
    """The sitemap has all products but one, whose category comes after 30 empty ones."""

    categories = 35

    def members(self, category):
        return [39] if category == 34 else list(range(category, 39, 4)) * (category < 4)

    def route(self, *segments):
        if segments != ("sitemap.xml",):
            return super().route(*segments)
        entries = "".join(f"<url><loc>/p/{n}</loc></url>" for n in [*range(39), 777])
        return Reply(200, f"<urlset>{entries}</urlset>", {"Content-Type": "application/xml"})


class QueryTree(Shop):
    """Categories share one path and one heading, and only the tree's fourth level has products."""

    size = 81

    def menu(self):
        return anchor("/pood")

    def route(self, *segments):
        if segments != ("pood",):
            return super().route(*segments)
        node = int(self.query.get("kat", 0))
        if node >= 40:
            return page("Pood", self.tile(node - 40, 0), self.menu())
        return page("Pood", "".join(anchor(f"/pood?kat={3 * node + n}") for n in (1, 2, 3)))


class CountedSessions(RestlessSessions):
    """The session token is a small number."""

    tokens = itertools.count(0x100, 0x10)


class Tagged(Shop):
    """Filters accumulate inside one segment of the path, as in `/c/1/must+suur`."""

    tags = ("must", "valge", "punane", "sinine", "suur", "kerge", "uus", "soodne")

    def route(self, *segments):
        if segments[:1] != ("c",):
            return super().route(*segments)
        chosen = set(segments[2].split("+")) if segments[2:] else set()
        more = ("+".join(sorted(chosen | {tag})) for tag in self.tags)
        main = "".join(anchor(f"/c/{segments[1]}/{tags}", "vali") for tags in more)
        main += "".join(self.tile(n, 0) for n in self.members(int(segments[1]))[len(chosen) :])
        return page(f"Osakond {segments[1]}", main, self.menu())


class ShowMore(Shop):
    """A list of everything, with its own name for the page number, ends in unlisted products."""

    size = 70

    def members(self, category):
        return super().members(category)[:15]

    def front(self):
        return anchor("/koik")

    def route(self, *segments):
        if segments != ("koik",):
            return super().route(*segments)
        start = int(self.query.get("alates", 0))
        more = anchor(f"/koik?alates={start + 2}", "Lae juurde") * (start < 68)
        return page("Kõik", self.tile(start, 0) + self.tile(start + 1, 0) + more)


class OneHeading(Shop):
    """Categories are a parameter under one heading. Thirty repeat others, and one does not."""

    size = 41

    def members(self, category):
        return super().members(category)[:10]

    def front(self):
        return anchor("/pood")

    def route(self, *segments):
        if segments != ("pood",):
            return super().route(*segments)
        number = int(self.query.get("kat", 0))
        menu = "".join(anchor(f"/pood?kat={each}") for each in range(1, 32))
        return page("Pood", self.tile(40 if number == 31 else number, 0), menu)


class MarkedUpListings(Shop):
    """Each category is marked up as a product, on all its pages."""

    categories, size = 8, 120

    def controls(self, category):
        offers = {"@type": "AggregateOffer", "lowPrice": "1.50", "highPrice": "99.50"}
        return json_ld({"@type": "Product", "name": f"Osakond {category}", "offers": offers})

    def tile(self, number, category):
        return f"<div>{super().tile(number, category)}<b>{self.prices[number]} €</b></div>"


class Flavours(Referring):
    """Four flavours have one name, one price and no codes. Only the page's text differs."""

    size = 15

    def product(self, number):
        html = super().product(number, f"<p>Maitse {'ABCD'[int(self.query['from'])]}</p>")
        return html.replace('"sku"', '"note"')


class RareVariant(Referring):
    """The links in `special` are to other articles, and nothing in them shows it."""

    special = ()

    def name(self, number):
        return f"Toode {number}" + " XL" * ((number, self.query.get("from")) in self.special)

    @property
    def names(self):
        return sorted([*super().names, *(f"Toode {number} XL" for number, _ in self.special)])


class HiddenByFilter(Shop):
    """A listing links to thirty narrower ones, of which one has an otherwise unlisted product."""

    size, hiding = 41, (2, "t23")

    def members(self, category):
        listed, value = super().members(category)[:10], self.value()
        if (category, value) == self.hiding:
            return [40]
        return listed[int(value[1:]) % 5 :: 5] if value else listed

    def value(self):
        return self.query.get("toon")

    def controls(self, category):
        return "".join(anchor(f"/c/{category}?toon=t{n}", "vali") for n in range(30))


class HiddenOnAFiltersLastPage(HiddenByFilter):
    def members(self, category):
        listed = Shop.members(self, category)[:10]
        return (
            [*listed, 40]
            if (category, self.value()) == self.hiding
            else listed[: 3 if self.value() else 10]
        )


class HiddenByIdleFilter(HiddenByFilter):
    """The other values change nothing, so that a URL rule would drop the parameter."""

    categories, size, hiding = 5, 41, (4, "t23")

    def members(self, category):
        return [40] if (category, self.value()) == self.hiding else list(range(category, 40, 5))[:8]


class HiddenBySearch(HiddenByFilter):
    """The filter's parameter has the name of a search's, as PrestaShop's has."""

    def value(self):
        return self.query.get("q")

    def controls(self, category):
        return super().controls(category).replace("toon=", "q=")


class HiddenByShade(HiddenByFilter):
    """A value's own page names further values, of which one has the product."""

    hiding = (2, "t2301")

    def controls(self, category):
        finer = [f"{self.value()}01"] if len(self.value() or "none") < 4 else []
        return super().controls(category) + "".join(anchor(f"?toon={each}") for each in finer)


class HiddenInSubcategory(HiddenByFilter):
    """Each category has a subcategory, which repeats it and has the same filter."""

    def route(self, *segments):
        return super().route(*segments[:2])

    def members(self, category):
        members = super().members(category)
        return [2] if members == [40] and not self.path.endswith("/uued") else members

    def controls(self, category):
        filters = super().controls(category).replace(f"/c/{category}?", f"{self.path}?")
        return filters + anchor(f"/c/{category}/uued")


class Mixtures(Shop):
    """Eight filters of four values combine freely, and each page has its own mixture of products."""

    categories, size = 1, 30

    def chosen(self):
        return {name: value for name, value in self.query.items() if name != "page"}

    def href(self, chosen):
        return f"/c/0?{urlencode(chosen)}"

    def members(self, category):
        chosen = sorted(self.chosen().items())
        return random.Random(str(chosen)).sample(range(self.size), 4) if chosen else range(30)

    def controls(self, category):
        changes = ({name: value} for name in "abcdefgh" for value in "wxyz")
        return "".join(anchor(self.href(self.chosen() | each), "vali") for each in changes)


class HeadedMixtures(Mixtures):
    """The heading names the chosen filters, and three or more of them match nothing."""

    def members(self, category):
        return super().members(category) if len(self.chosen()) < 3 else []

    def listing(self, category):
        return super().listing(category).replace("<h1>", "<h1>" + str(self.chosen() or ""))


class PresetMixtures(Mixtures):
    """Every link has all eight parameters, so none adds to the URL of its page."""

    def menu(self):
        return anchor(self.href({}))

    def chosen(self):
        return {name: value for name, value in super().chosen().items() if value != "any"}

    def href(self, chosen):
        return super().href(dict.fromkeys("abcdefgh", "any") | chosen)


class NumberedMixtures(Mixtures):
    """The values are numbers, so that each filter looks like pagination."""

    values = "1234"

    def label(self, value):
        return value

    def controls(self, category):
        changes = itertools.product("abcdefgh", self.values)
        return "".join(anchor(self.href(self.chosen() | {n: v}), self.label(v)) for n, v in changes)


class RaisedMixtures(NumberedMixtures):
    """Only one link raises each number, as a link to the next page does."""

    values = "012"

    def label(self, value):
        return "vali"


class PathMixtures(HeadedMixtures):
    """The filters are folders of the path."""

    def route(self, *segments):
        return super().route(*segments[:2])

    def chosen(self):
        return dict(segment.split("-") for segment in self.path.split("/")[3:])

    def href(self, chosen):
        return "/c/0/" + "/".join(map("-".join, sorted(chosen.items())))


class FrontMixtures(Mixtures):
    """The listing is the front page."""

    def route(self, *segments):
        return super().route(*segments) if segments else self.listing(0)

    def menu(self):
        return ""

    def href(self, chosen):
        return f"/?{urlencode(chosen)}"


class Weeks(Shop):
    """A calendar without end, whose URLs look like no date, and whose events lead back into it."""

    def front(self):
        return anchor("/kava?n=0")

    def route(self, *segments):
        if segments[:1] == ("kontsert",):
            return page(f"Kontsert {segments[1]}", anchor(f"/kava?n={int(segments[1]) + 2}"))
        if segments != ("kava",):
            return super().route(*segments)
        week = int(self.query["n"])
        main = "".join(anchor(f"/kava?n={week + step}") for step in (-52, -1, 1, 52))
        return page(f"Nädal {week}", main + anchor(f"/kontsert/{week}"))
