"""Generates the demo shops' pages. Each shop has its own markup and its own duplicate URLs."""

import json
import tomllib
from collections.abc import Callable
from html import escape
from importlib.resources import files
from typing import NamedTuple

_PER_PAGE = 4


class Article(NamedTuple):
    number: int
    name: str
    price: str
    gtin: str
    category: str


class Shop(NamedTuple):
    id: str
    # The store knows the shop by this host, wherever it is served.
    host: str
    name: str
    language: str
    markup: Callable[[Article], str]
    # The shop has each product at both of these paths, where `{}` is the product's number.
    product_paths: tuple[str, ...]


def _json_ld(article: Article) -> str:
    product = {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": f"{article.name} - Köögikaup",
        "sku": f"KK-{article.number:03}",
        "gtin13": article.gtin,
        "category": article.category,
        "offers": {"@type": "Offer", "price": article.price, "priceCurrency": "EUR"},
    }
    return f"""<script type="application/ld+json">{json.dumps(product)}</script>
        <h1>{escape(article.name)}</h1><p>{_price_text(article)}</p>"""


def _microdata(article: Article) -> str:
    return f"""<div itemscope itemtype="https://schema.org/Product">
        <h1 itemprop="name">{escape(article.name)}</h1>
        <p>Tootekood: <span itemprop="sku">{1000 + article.number}</span></p>
        <p itemprop="offers" itemscope itemtype="https://schema.org/Offer">
        <link itemprop="availability" href="https://schema.org/InStock">
        <span itemprop="price">{_price_text(article)}</span></p></div>"""


def _rdfa(article: Article) -> str:
    return f"""<div vocab="https://schema.org/" typeof="Product">
        <h1 property="name">{escape(article.name)}</h1>
        <p>Артикул: <span property="sku">Д-{article.number}</span></p>
        <meta property="gtin13" content="{article.gtin}">
        <p property="offers" typeof="Offer">
        <span property="price">{_price_text(article)}</span></p></div>"""


SHOPS = (
    Shop(
        "koogikaup",
        "koogikaup.example",
        "Köögikaup",
        "et",
        _json_ld,
        ("/toode/{}", "/toode/{}?utm_source=avaleht"),
    ),
    Shop(
        "kodupood",
        "kodupood.example",
        "Kodupood",
        "et",
        _microdata,
        ("/tooted/{}", "/soodus/tooted/{}"),
    ),
    Shop(
        "dom",
        "dom.example",
        "Уютный дом",
        "ru",
        _rdfa,
        ("/tovar?id={}&lang=ru", "/tovar?lang=ru&id={}"),
    ),
)


def pages_of(shop: Shop, origin: str) -> dict[str, str]:
    """Return the text of each of the shop's pages, by its path and query string."""
    products = tomllib.loads(files(__package__).joinpath("products.toml").read_text("utf-8"))
    articles = [
        Article(
            number,
            each[shop.language],
            each["prices"][shop.id],
            each.get("gtin", ""),
            each.get("category", ""),
        )
        for number, each in enumerate(products["product"], start=1)
        if shop.id in each["prices"]
    ]
    # No page links to the last product, so a crawl finds it only in the sitemap.
    listed, (plain, other) = articles[:-1], shop.product_paths
    locations = (escape(origin + plain.format(each.number)) for each in articles)
    pages = {
        "/": _page(shop, shop.name, _tiles(listed[:_PER_PAGE], other)),
        "/robots.txt": f"User-agent: *\nDisallow: /otsing\nSitemap: {origin}/sitemap.xml\n",
        "/sitemap.xml": '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
        + "".join(f"<url><loc>{location}</loc></url>" for location in locations)
        + "</urlset>",
    }
    for number, start in enumerate(range(0, len(listed), _PER_PAGE), start=1):
        listing = _tiles(listed[start : start + _PER_PAGE], plain)
        if start + _PER_PAGE < len(listed):
            listing += f'<a href="/kataloog?page={number + 1}">&raquo;</a>'
        pages[f"/kataloog?page={number}"] = _page(shop, shop.name, listing)
    for article in articles:
        content = shop.markup(article) + f'<a href="/?add-to-cart={article.number}">+</a>'
        content += f"<aside>{_tiles(listed[:2], other)}</aside>"
        for path in shop.product_paths:
            pages[path.format(article.number)] = _page(shop, article.name, content)
    return pages


def _page(shop: Shop, title: str, content: str) -> str:
    return f"""<!DOCTYPE html><html lang="{shop.language}"><head><meta charset="utf-8">
        <title>{escape(title)}</title><meta property="og:site_name" content="{shop.name}"></head>
        <body><nav><a href="/">{shop.name}</a> <a href="/kataloog?page=1">&#9776;</a>
        <a href="/otsing">&#128269;</a> <a href="/ostukorv">&#128722;</a></nav>
        <main>{content}</main></body></html>"""


def _tiles(articles: list[Article], path: str) -> str:
    return "".join(
        f"""<div itemscope itemtype="https://schema.org/Product">
        <a itemprop="url" href="{escape(path.format(each.number))}">
        <span itemprop="name">{escape(each.name)}</span></a> {_price_text(each)}</div>"""
        for each in articles
    )


def _price_text(article: Article) -> str:
    """Return the price as an Estonian shop writes it, such as `1 049,00 €`."""
    return f"{float(article.price):,.2f} €".replace(",", "\xa0").replace(".", ",")
