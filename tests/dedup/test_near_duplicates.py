"""What `auto` takes for a duplicate, and what it keeps apart."""

import random
from functools import partial

import pytest

from shopsift.dedup.pages.detector import DuplicateDetector
from shopsift.dedup.pages.signatures.methods import Auto
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import Document
from shopsift.ingest.page_content import PageContent
from shopsift.store.journal.kv import JsonTable, connect
from tests.support import json_ld

WORDS = ["".join(random.Random(n).choices("aeiouklmnprstv", k=7)) for n in range(2000)]


def prose(seed, count=80):
    return " ".join(random.Random(seed).choices(WORDS, k=count))


def page(heading, main, crumbs="Pood"):
    """No tag says what is the menu, the banner or the footer."""
    menu = "".join(f'<div><a href="/m/{n}">{prose(n, 2)}</a></div>' for n in range(30))
    top = f'<title>{heading}</title>{menu}<div class="breadcrumb">{crumbs}</div>'
    return f"{top}<h1>{heading}</h1>{main}<div>{prose('footer', 300)}</div>"


def article(number, extra="", **options):
    return page(
        f"Lugu {number}",
        "".join(f"<p>{prose(f'{number} {n}')}</p>" for n in range(4)) + extra,
        **options,
    )


def related(*numbers):
    tiles = "".join(f'<li><a href="/p/{n}">{prose(n, 30)}</a> {n},90 €</li>' for n in numbers)
    return f'<ul class="related">{tiles}</ul>'


def product(name="Kann", price="9.90", main="", crumbs="Pood", **fields):
    markup = json_ld({"@type": "Product", "name": name, "offers": {"price": price}, **fields})
    return page(name, f"<p>{prose('kann')}</p>{main}{markup}", crumbs)


def listing(*numbers):
    return page(
        "Kannud",
        f"<p>{prose('seo', 400)}</p>"
        + "".join(f'<div><a href="/p/{n}">Kann {n}</a> 9,90 €</div>' for n in numbers),
    )


def reasons(*pages, extract=True):
    detector, found = DuplicateDetector(Auto(), partial(JsonTable, connect(None))), []
    for number, html in enumerate(pages):
        document = Document(f"https://pood.ee/leht{chr(97 + number)}", html.encode())
        content = PageContent(
            document, html.encode(), OfferExtractor(document).offers() if extract else []
        )
        original = detector.detect(content.features(Auto())).original
        found.append(original and original.reason)
    return found


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (product(), product(), "same content"),
        (
            product(main=related(1, 2)),
            product(main=related(3, 4, 5), crumbs="Pood > Köök"),
            "same offers",
        ),
        (product(sku="K", main="Laos 4 tk"), product(sku="K", main="Laos 3 tk"), "same offers"),
        (product(), product(price="8.90"), None),
        (product("Kann 1 l"), product("Kann 2 l"), None),
        (product(sku="A1"), product(sku="A2"), None),
        (product(main="<p>Maht 1 l</p>"), product(main="<p>Maht 2 l</p>"), None),
        (product(main="<p>Värv: must</p>"), product(main="<p>Värv: valge</p>"), None),
        (product(sku="K"), product(sku="K", main=f"<p>{prose('arvustused')}</p>"), None),
        (
            article(1, "<p>Vaadatud 12, kell 10:15:07</p>"),
            article(1, "<p>Vaadatud 13, kell 10:16:41</p>"),
            "same text",
        ),
        (
            article(1, related(1)),
            article(1, related(2) + "<p>Jaga sõbraga</p>", crumbs="Sport"),
            "same text",
        ),
        (article(1, "<p>Kaal 5 kg</p>"), article(1, "<p>Kaal 6 kg</p>"), None),
        (article(1), article(2), None),
        *(
            (product(main=f"<p>{one}</p>", **codes), product(main=f"<p>{other}</p>", **codes), None)
            for one, other, codes in (
                ("Suurus M", "Suurus XL", {}),
                ("120", "20", {}),
                ("80</p><p>150", "150</p><p>80", {}),
                ('<a href="/x">300 ml</a>', '<a href="/x">500 ml</a>', {}),
                ("Mõõtkava 1:18", "Mõõtkava 1:43", {}),
                ("Kliendihind 7,90 €", "Kliendihind 6,90 €", {"sku": "K"}),
            )
        ),
        *(
            (article(1, text.format(one)), article(1, text.format(other)), reason)
            for text, one, other, reason in (
                ('<div class="promo-price">{} €</div>', "9,90", "7,90", None),
                ("<p>Online: {} €</p>", "19.90", "14.90", None),
                ("<p>Kontsert {}</p>", "12.03.2027", "19.03.2027", None),
                ("<p>{} views</p>", "1.2K", "1.3K", "same text"),
                ('<span class="views">{}</span>', "120", "121", "same text"),
                ("<p>{}</p>", "Jaga seda lugu", "Prindi", "same text"),
            )
        ),
        (
            product(main='<p><a href="/1">Tass</a></p><p>1,90 €</p>'),
            product(main='<p><a href="/2">Kauss</a></p><p>2,90 €</p>'),
            "same offers",
        ),
        (page("404 Not Found", ""), page("404 Not Found T-shirt", ""), None),
        (page("Nothing found", ""), page("Oops! We could not find the page", ""), "soft 404"),
        (listing(1, 2), listing(1, 2) + "<!-- 1 -->", "same text"),
        (listing(1, 2), listing(1, 3), None),
        (
            page("Lehte ei leitud", related(1)),
            page("Lehte ei leitud", "<p>Proovi /lehtb asemel otsingut</p>"),
            "soft 404",
        ),
        (
            page("Pood", "<p>Страница /lehta не найдена</p>"),
            page("Pood", "<p>Страница /lehtb не найдена</p>"),
            "soft 404",
        ),
        (page("Nothing", ""), page("Error 404", ""), None),
        (page("Peugeot 404", ""), page("Error 404", ""), None),
        (
            page("Kannud", "<p>Tooteid ei leitud</p>"),
            page("Tassid", "<p>Tooteid ei leitud</p>"),
            None,
        ),
        ("<div id=app></div><script>a=1</script>", "<div id=app></div><script>a=2</script>", None),
    ],
    ids=lambda value: value if value is None or len(value) < 15 else "",
)
def test_a_pair(first, second, reason):
    others = [article(number) for number in range(10, 15)]
    assert reasons(*others, first, second)[5:] == [None, reason]


def test_the_template_is_learned_from_what_pages_repeat():
    banners = [f"<div>{prose(name, 60)}</div>" for name in ("kevad", "suvi")]
    others = [article(number, banners[number % 2]) for number in range(10, 20)]
    first, again = article(1, banners[0]), article(1, banners[1])
    assert reasons(first, again) == [None, None]
    # The first page came before anything was known.
    assert reasons(first, *others, again) == [None] * 11 + ["same text"]


def test_short_pages_in_a_large_template_stay_apart():
    assert not any(
        reasons(*(page("Uudised", f"<p>{prose(number, 6)}</p>") for number in range(20)))
    )


def test_without_extraction_a_changed_price_is_not_lost():
    pages = [product(main=f"<p>Hind {price} €</p>") for price in ("9,90", "8,90")]
    pages += [product(main=f"<p>Hind 9,90 €</p><p>{word}</p>") for word in ("must", "valge")]
    pages.append(product(main="<p>Hind 9,90 €</p>" + related(7), crumbs="Pood > Köök"))
    assert reasons(*pages, extract=False) == [None] * 4 + ["same text"]


def test_a_size_that_many_products_have_still_counts():
    pages = [
        page(name, f"<p>Pikkus {size} mm</p><p>0,20 €</p>")
        for name in ("Kruvi", "Polt", "Nael", "Neet", "Tihvt", "Tikk")
        for size in (40, 50, 60)
    ]
    assert not any(reasons(*pages, extract=False))
