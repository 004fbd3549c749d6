"""What sites call their cart, their shop and their products: Estonian first, then around Europe.

No word decides that a site is a shop. Words only name a link or a control, or choose the next page.
"""

import re

from shopsift.extract.heuristics.vocabulary import BUY, pattern, phrases


def _either(expressions: str) -> re.Pattern[str]:
    return re.compile(expressions, re.VERBOSE)


# These match a whole label, or a whole part of an address.
CART = _either(r"""
    (?: (?:my|your|view|minu|vaata|моя|ваша|mein|mon|mi) [-_ ]? )? (?: shopping [-_ ]? )?
    (?: cart | basket | bag | trolley | checkout | ostukorvi? | ostukäru | korv | korzina | корзина
      | кошик | ostoskori | (?:iepirkumu[-_ ])?grozs | (?:prekių[-_ ])?krep[sš]elis | varukorg
      | kundvagn | handlekurv | (?:indkøbs)?kurv | warenkorb | einkaufswagen | panier | carrito
      | cesta | carrinho | carrello | winkelwagen | winkelmand(?:je)? | koszyk | ko[sš][ií]k
      | kos[aá]r | co[sș] | ko[sš]arica | korpa | количка | καλάθι | sepet(?:im)? | 购物车 | 購物車
      | カート | 장바구니 | karfa | سلة(?:[ ]التسوق)? | ostukorvis | (?:в[ ])?корзине )
""")
# Alone, these may also name goods or a sport.
ALSO_NO_CART = _either(r"basket | bag | trolley | korv | kurv | cesta | panier | korpa | sepet")
# A cart's label may go on to say what is in it.
CONTENTS = pattern("""
    on, tühi, toode, toodet, tk, пуста, товар*, шт, руб, is, empty, item*, product*, tyhjä, tuote*,
    tukšs, prece*, tuščias, prek*, tom, varor, ist, leer, artikel, vide, article*, eur
""")
SHOP = _either(r"""
    (?: (?:e|i|el\.?|web|veebi|neti|online|internet[ao]?|verkko|netti?|интернет|інтернет) [-_ ]? )?
    (?: pood | poodi | poest? | shop | store | magazin | магазине? | kauppa(?:an)? | veikal[sāu]
      | parduotuv[eė] | butik | butikk | boutique | tienda | loja | negozio | winkel | sklep
      | obchod | trgovina | [aá]ruh[aá]z | web[aá]ruh[aá]z | webbshop | webbutik | kaubamaja
      | kauplus | ma[gğ]aza | κατάστημα | 商店 )
""")
CATALOGUE = _either(r"""
    products? | cat | catalog(?:ue)? | collections? | tooted | toodang | kaubad | tootevalik
    | (?:toote)?kataloog | (?:toote-?)?kategooriad? | product-category | katalog[aeis]{0,2}
    | каталог | товары | товари | продукция | tovary | tuotteet | produkt[aeiry]{0,2} | preces
    | prek[eė]s | produits | productos | produtos | prodotti | producten | term[eé]kek | produse
    | proizvodi | izdelki | sortiment
""")
# This matches the part of an address that comes before a product's name or number.
PRODUCT = _either(r"""
    p | dp | products? | product-page | item | goods | toode | tovar | товар | tuote | prece
    | produkt[as]{0,2} | prek[eė] | produit | producto | produto | prodotto | termek | produs
""")

# These buttons name a cart. Those that say "order" are also on the pages of every service.
_NAMES_A_CART = _either(r"""
    korv | корзин | кошик | cart | basket | bag | trolley | kori | groz | krepš | korg | vagn | kurv
    | korb | wagen | panier | carri | cesta | carrello | winkel | koszyk | koš | kosár | \bco[sș]
    | количк | καλάθι | sepet | vozič | korpu | 购物车 | 購物車 | カート
""")
ADD_TO_CART = frozenset(filter(_NAMES_A_CART.search, BUY))
ORDER = phrases("telli, telli kohe, заказать, order now, start order, bestellen, naruči")
_NOW = phrases("osta nyt, köp nu, kjøp nå, køb nu, pirkt tagad, pirkti dabar, koop nu, kup")
BUY_NOW = (BUY - ADD_TO_CART - {*ORDER}) | {*_NOW}
ONLINE_SHOP = pattern("""
    e-pood, veebipood, netipood, internetipood, интернет-магазин, інтернет-магазин, online shop,
    online store, onlineshop, online-shop, webshop, web shop, e-shop, eshop, verkkokauppa,
    interneta veikals, internetveikals, e-veikals, internetinė parduotuvė, el. parduotuvė,
    webbutik, nettbutikk, boutique en ligne, tienda online, loja online, sklep internetowy
""")

# These are the words of sites that only look like shops.
ADS = pattern("""
    lisa kuulutus, lisa uus kuulutus, sisesta kuulutus, kirjuta müüjale, võta müüjaga ühendust,
    подать объявление, добавить объявление, разместить объявление, написать продавцу, post an ad,
    post ad, place an ad, contact seller, contact the seller, contact agent, jätä ilmoitus,
    iesniegt sludinājumu, įdėti skelbimą, anzeige aufgeben, dodaj ogłoszenie
""")
DETAILS_OF_AN_AD = pattern("""
    läbisõit, käigukast, esmane reg, tubade arv, tube:, magamistube, korrus, üldpind, ehitusaasta,
    katastritunnus, пробег, коробка передач, год выпуска, комнат, этаж, общая площадь,
    год постройки, mileage, gearbox, first registration, bedrooms, bathrooms, year built, kerros,
    rakennusvuosi, mittarilukema, stāvs, istabas, nobraukums, aukštas, kambarių skaičius
""")
BOOK = pattern("broneeri, забронировать, book now, varaa, rezervēt, rezervuoti, jetzt buchen")
BOOK_A_PLACE = pattern("""
    broneeri laud, broneeri tuba, забронировать стол*, забронировать номер, book a table,
    book a room, reserve a table, varaa pöytä, varaa huone
""")
TO_A_SELLER = pattern("""
    osta, telli, poodi, mine poodi, vaata poes, vaata pakkumist, vaata hinda, купить, заказать,
    в магазин, перейти в магазин, buy, order, shop now, go to shop, go to store, visit store,
    view deal, view offer, see offer, check price, kauppaan, uz veikalu, į parduotuvę, zum shop,
    zum angebot, do sklepu, idź do sklepu
""")
# With one of these, "book", "buy" or "order" is a shop's offer of pickup, credit or a newsletter.
SHOPS_SERVICES = pattern("""
    broneeri kauplus*, broneeri poes*, broneeri toode, забронировать в магазине,
    забронировать товар, varaa myymäl*, järelmaks*, рассрочк*, в кредит, uudiskir*
""")
BUILDS_SHOPS = _either(r"""
    (?: e-poe | e-poodide | veebipoe | kodulehe | kodulehtede ) [ ]
    (?: tegemi | loomi | arend | valmistami )
    | (?: создание | разработка ) [ ] (?: интернет-магазин | сайт )
    | (?: e-?commerce | web ) [ ] (?: agency | development )
""")

# Every site has these pages, and none of them shows a product.
ABOUT = pattern("""
    about*, contact*, privacy*, terms, news, blog*, service*, pricing, prices, gallery, team, faq,
    cookie*, meist, ettevõt*, firmast, kontakt*, uudis*, teenus*, hinnakiri, hinnad, galerii,
    privaatsus*, tingimus*, broneeri*, о нас, о компании, контакт*, новост*, услуг*, цены, прайс*,
    yhteys*, meistä, palvelu*, hinnasto, uutis*, par mums, pakalpojum*, apie*, paslaug*, über*,
    impressum, datenschutz*, om oss, o nas
""")
DOMAIN = _either(r"""
    \b (?: (?: domeen | домен | verkkotunnu | domēn | domæn | domein | domén | domainn ) \w*
      | domen(?!ic)\w* | domains? | domän(?:en|namn\w*)?
      # These also begin the names of wine estates, and so count only if no such name follows.
      | (?: domaine | domäne | dom[ií]nio )
        (?= \W*$ | [ ] (?: [\w-]+\.\w | (?: est[aá]? | ist | steht | zum? | [aàè] | en | in ) \b ) )
    ) \b
""")
CLOSED = pattern("""
    hooldustö*, ajutiselt suletud, maintenance mode, under maintenance, for maintenance,
    scheduled maintenance, temporarily closed, temporarily unavailable, технические работы,
    техническом обслуживании, временно закрыт*, временно недоступ*, huoltokatko*, wartungsarbeiten,
    wartungsmodus, en maintenance, en mantenimiento, in manutenzione, przerwa techniczna
""")
FOR_SALE = pattern("""
    müügi*, müüa, müüakse, pargitud, registreeritud, aegunud, for sale, parked, expired, buy this,
    прода*, припаркован*, myytävänä, myynnissä, pārdo*, parduodam*, till salu, til salg*, verkauf*,
    kaufen, erwerben, à vendre, en vente, en venta, venda, in vendita, te koop, sprzeda*, prodej*
""")
