"""Sites that look like shops and are none, and shops that hide it. `test_discovery` has the form."""

from tests.support import Reply, json_ld, redirect

ABOUT = "".join(f'<a href="/{each}">{each}</a>' for each in ("meist", "kontakt", "uudised", "faq"))
TEXT = "<p>Oleme tegutsenud üle kahekümne aasta ja töötame üle kogu Eesti.</p>" * 6
WOO = '<link rel="stylesheet" href="/wp-content/plugins/woocommerce/assets/css/woocommerce.css">'
WOO_API = "/wp-json/wc/store/v1/products?per_page=100"
WOO_CART = '<a class="cart-contents" href="/cart/"><span>0,00 <span>€</span></span></a>'
SHELL = '<div id="root"></div><script src="/js/vendor.js"></script><script src="/js/main.1f.js"></script>'


def page(main, menu="", head=""):
    nav = f'<header><nav><a href="/">Avaleht</a>{menu}</nav></header>'
    return f"<html><head>{head}</head><body>{nav}<main>{main}</main><footer>{ABOUT}</footer>"


def cards(price, *names, button=""):
    return "".join(
        f'<div class="card"><a href="/v/{n}"><img src="{n}.jpg"><h3>{name}</h3></a><b>{price}</b>{button}</div>'
        for n, name in enumerate(names)
    )  # fmt: skip


def item(name, price, kind="Product", offers=None, **fields):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR", "availability": "InStock"}
    data = {"@type": kind, "name": name, "sku": "A-40417", "offers": offers or offer, **fields}
    return f'{json_ld(data)}<h1>{name}</h1><p class="price">{price} €</p>'


def details(*pairs):
    rows = (each.split(": ") for each in pairs)
    return "<table>{}</table>".format("".join(f"<tr><th>{a}<td>{b}" for a, b in rows))


def listing(name, price, body="", menu="", head="", **markup):
    """Return a site whose front page lists three things, and the page of the first."""
    return {
        "/": page(cards(f"{price} €", name, f"{name} II", f"{name} III"), menu),
        "/v/0": page(item(name, price, **markup) + body, menu, head),
    }


def script(code):
    return Reply(200, code, {"Content-Type": "text/javascript"})


def sold_by(*sellers):
    offers = [
        {"@type": "Offer", "price": 199, "seller": {"@type": "Organization", "name": each}}
        for each in sellers
    ]
    return {"@type": "AggregateOffer", "lowPrice": 199, "priceCurrency": "EUR", "offers": offers}


BUY_OR_RENT = '<a href="/buy">Osta</a><a href="/rent">Üüri</a>'
GOODS = page(cards("12,90 €", "Kruus", "Kann"), '<a href="/cart">Ostukorv</a>')
POSTS = "".join(
    f'<article><a href="/reis{n}"><img src="{n}.jpg"><h2>Reis {n}</h2></a><p>Bussipilet maksis meile seekord ainult 1{n} € ja sõit oli kiire.</p></article>'
    for n in range(3)
)  # fmt: skip
PACKAGES = "<p>Teeme poode: WooCommerce, Shopify ja Magento.</p>" + cards("990 €", "Start", "Pro")
LANGUAGES = ("et", "ru", "en", "fi", "lv", "lt")

NO_SHOPS = {
    "flats": (listing("3-toaline korter", 129000, menu=BUY_OR_RENT), False, "too high"),
    "rentals": (
        listing("Квартира в центре", 450, details("Комнат: 2", "Этаж: 3/5", "Общая площадь: 48")),
        False,
        "ads",
    ),
    "lakas": (listing("Kiadó lakás", 450, kind=["Product", "Apartment"]), False, "markup"),
    "cars": (
        listing("Škoda Octavia", 6900, details("Läbisõit: 180 000 km", "Käigukast: manuaal")),
        False,
        "ads",
    ),
    "autok": (listing("Opel Astra", 3900, kind="Car"), False, "markup"),
    "board": (listing("Diivan", 80, menu='<a href="/uus">+ Lisa kuulutus</a>'), False, "ads"),
    "flea": (listing("Велосипед", 80, "<button>Написать продавцу</button>"), False, "ads"),
    "blog": ({"/": page(POSTS, WOO_CART, WOO), WOO_API: "[]"}, False, "is empty"),
    "tester": (
        {
            "/": page('<a href="/p/klapid">Klappide test</a>' + TEXT, WOO_CART, WOO),
            "/p/klapid": page(item("Klapid X", 99), WOO_CART, WOO + '<meta property="og:type" content="article">'),
            WOO_API: "[]",
        },
        False,
        "is empty",
    ),
    "reviews": (
        listing("Aurik X2", 199, '<a href="/r/17" rel="nofollow sponsored">Buy now</a>'),
        False,
        "other sellers",
    ),
    "gadgets": (
        listing("Aurik X2", 199, '<a href="http://amazon.test/dp/1">Buy at Amazon</a>'),
        False,
        "other sellers",
    ),
    "compare": (
        listing("Aurik X2", 199, '<a href="/go/1">Osta</a><a href="/go/2">Osta</a>'),
        False,
        "other sellers",
    ),
    "hinnad": (
        listing("Aurik X2", 199, "".join(f'<a href="http://{n}.test/x/1">Mine poodi</a>' for n in "ab")),
        False,
        "other sellers",
    ),
    "arak": (listing("Aurik X2", 199, offers=sold_by("Üks", "Kaks")), False, "other sellers"),
    "deals": (
        {
            "/": page(TEXT + '<a href="/out/7">Mine poodi</a>'),
            "/out/7": redirect("http://tiles.test/"),
        },
        False,
        "no products",
    ),
    "studio": (
        {
            "/": page(TEXT, '<a href="/e-pood">E-pood</a>'),
            "/e-pood": page(PACKAGES),
            "/v/0": page('<h1>Start</h1><p class="price">990 €</p><button>Telli</button>'),
        },
        False,
        "build shops",
    ),
    "icons": (
        {"/": page(f'<a href="/x"><i class="fa fa-shopping-cart"></i><h3>E-poed</h3></a>{PACKAGES}')},
        False,
        "build shops",
    ),
    "portfolio": (
        {"/": page(f'{PACKAGES}<a href="http://tiles.test/">Vaata poodi</a>')},
        False,
        "build shops",
    ),
    "menu": (
        {"/": page(details("Seljanka: 6,50 €", "Šnitsel: 12 €") + '<a href="http://wolt.test/x">Telli</a>')},
        False,
        "other sellers",
    ),
    "dishes": (listing("Seljanka", 6, menu='<a href="/laud">Broneeri laud</a>'), False, "bookings"),
    "hotel": (listing("Sviit", 140, '<a href="/b?tuba=1">Broneeri</a>'), False, "bookings"),
    "szallo": (listing("Szoba", 90, kind=["Product", "HotelRoom"]), False, "markup"),
    "guests": (listing("Tuba", 85, "<input type=date><input type=date>"), False, "bookings"),
    "pizza": (listing("Diavola", 9, json_ld({"@type": "Restaurant"})), False, "Restaurant"),
    "vuokra": (listing("Kaksio", 650, details("Ala: 48 m²", "Kerros: 3")), False, "ads"),
    "table": (
        listing("Aurik X2", 199, "".join(f'<li>199 € <a href="http://{n}.test/1">Tovább</a>' for n in "abc")),
        False,
        "other sellers",
    ),
    "lander": (
        {
            "/": page(
                item("Lander.test", 2900) + "<p>This domain is for sale.</p><button>Add to cart</button>",
                "".join(f'<a href="/c/{n}">Category {n}</a>' for n in range(9)) + '<a href="/cart">Cart</a>',
            )
        },
        False,
        "parked",
    ),
    "broker": (
        {
            "/": page(
                "<h1>Hea nimi sinu ärile</h1><p>Domeen broker.test on müügis.</p><b>900 €</b><button>Lisa korvi</button>",
                "".join(f'<a href="/c/{n}">Valdkond {n}</a>' for n in range(9)),
            )
        },
        False,
        "parked",
    ),
    "app": ({"/": SHELL, "/js/main.1f.js": script('gtag("event","add_to_cart")')}, None, "scripts"),
}  # fmt: skip

HIDDEN_SHOPS = {
    "custom": (
        {
            "/": page(cards("12.90 EUR", "Kruus", "Kann"), '<a href="/tellimus.php">Minu tellimus</a>'),
            "/v/0": page('<h1>Kruus</h1><b>12.90 EUR</b><form method=post><input name=kogus value=1><input type=submit value="Lisa"></form>'),
        },
        "custom",
        "adds to the cart",
    ),
    "russian": (
        {
            "/": Reply(
                200,
                page(cards("1 290 руб.", "Чайник", "Самовар"), '<a href="/personal/cart/">Корзина</a>').encode("cp1251"),
                {"Content-Type": "text/html; charset=windows-1251"},
            )
        },
        "russian",
        "a cart",
    ),
    "zakaz": (
        {
            "/": page(TEXT, '<a href="/katalog/">Каталог</a>'),
            "/katalog/": page(cards("45 €", "Насос", "Фильтр")),
            "/v/0": page('<h1>Насос</h1><p>Артикул: NS-2041</p><p class="price">45 €</p><button>Заказать</button>'),
        },
        "zakaz",
        "a button to order",
    ),
    "bundle": (
        {"/": SHELL, "/js/main.1f.js": script(r'e("button",null,"\u0412 \u043a\u043e\u0440\u0437\u0438\u043d\u0443")')},
        "bundle",
        "its scripts",
    ),
    "state": (
        {"/": SHELL + '<script type="application/json">{"i18n":{"add":"Lisa ostukorvi"}}</script>'},
        "state",
        "its scripts",
    ),
    "routes": ({"/": SHELL, "/js/main.1f.js": script('[{path:"/cart"}]')}, "routes", "its scripts"),
    "titled": ({"/": f"<title>Aurik | Köögikaupade e-pood</title>{SHELL}"}, "titled", "calls itself"),
    "grid": ({"/": page(SHELL, '<a href="/cart">Ostukorv</a>')}, "grid", "a cart"),
    "rendered": (listing("Kruus", 12, '<div id="buy"></div>'), "rendered", "markup"),
    "flags": (
        {
            "/": "".join(f'<a href="/{each}/"><img src="{each}.png"></a>' for each in LANGUAGES) + ABOUT,
            "/et/": GOODS,
        },
        "flags",
        "/et/",
    ),
    "query": (
        {"/": "".join(f'<a href="/?lang={each}">{each}</a>' for each in LANGUAGES), "/?lang=et": GOODS},
        "query",
        "a cart",
    ),
    "buttons": (
        {"/": "<h1>Vali keel</h1><button onclick=\"location.href='/et/'\">Eesti</button>", "/et/": GOODS},
        "buttons",
        "/et/",
    ),
    "choice": (
        {"/": '<h1>Tere</h1><select><option value="/et/avaleht">Eesti</select>', "/et/avaleht": GOODS},
        "choice",
        "/et/avaleht",
    ),
    "alternate": (
        {"/": '<link rel=alternate hreflang=et href="/et/"><h1>Vali keel</h1><button>Eesti</button>', "/et/": GOODS},
        "alternate",
        "/et/",
    ),
    # These have a sign of another business too.
    "optician": (listing("Prillid", 90, menu='<a href="/aeg">Broneeri</a>'), "optician", "markup"),
    "tractors": (listing("Traktor", 18000, "<button>Osta</button>"), "tractors", "buy button"),
    "sushi": (
        listing("Maki", 9, json_ld({"@type": "Restaurant"}) + "<button>Telli</button>"),
        "sushi",
        "markup",
    ),
    "cookies": (
        listing("Kruus", 9, "".join(f'<li><a href="http://{n}.test/privacy">Loe veel</a>' for n in "abc")),
        "cookies",
        "markup",
    ),
    "pickup": (listing("Ratas", 499, "<button>Broneeri kaupluses</button>"), "pickup", "markup"),
    "credit": (
        listing("Ratas", 499, '<a href="http://a.test/1">Osta järelmaksuga</a><a href="http://b.test/1">Telli uudiskiri</a>'),
        "credit",
        "markup",
    ),
    "heaters": (listing("Радиатор", 90, "<p>Для комнат до 20 м²</p>"), "heaters", "markup"),
    "tyres": (listing("Rehv", 90, "<p>Läbisõit kuni 60 000 km</p>"), "tyres", "markup"),
    "headed": ({"/": page(cards("12,90 €", "Kruus", "Kann"), '<a href="/x"><h3>Ostukorv</h3></a>')}, "headed", "a cart"),
    "article": (
        {
            "/": page(cards("12,90 €", "Kruus", "Kann")),
            "/v/0": page('<header><h1>Kruus</h1><p class="price">12,90 €</p><a href="/osta?id=1">Osta</a></header>'),
        },
        "article",
        "buy button",
    ),
    "stripe": (listing("Mesi", 9, '<a href="http://pay.test/1">Osta</a>'), "stripe", "markup"),
    "parts": (
        listing("Piduriklots", 30, isAccessoryOrSparePartFor={"@type": "Car", "name": "Opel"}),
        "parts",
        "markup",
    ),
    "spa": (
        {
            "/": page(cards("90 €", "Tuba", "Sviit", button="<button>Broneeri</button>"), '<a href="/pood">E-pood</a>'),
            "/v/0": page(item("Tuba", 90) + "<button>Broneeri</button>"),
            "/pood": GOODS,
        },
        "spa",
        "/pood",
    ),
}  # fmt: skip
