"""Lists what shops call things: in Estonian, Russian and English first, then around Europe.

Phrases are in lower case. A `*` stands for the rest of a word.
"""

import re

from shopsift.extract.values.prices import LETTER


def phrases(text: str) -> list[str]:
    """Return the phrases of a comma-separated list."""
    return [" ".join(each.split()) for each in text.split(",") if each.strip()]


def pattern(text: str) -> re.Pattern[str]:
    """Return a regular expression that finds any of the listed phrases as whole words."""
    spaced: list[str] = []
    unspaced: list[str] = []
    for each in phrases(text):
        (unspaced if each >= "\u3000" else spaced).append(re.escape(each).replace(r"\*", r"\w*"))
    words = rf"(?<!{LETTER})(?:{'|'.join(spaced)})(?!{LETTER})"
    return re.compile(f"(?:{'|'.join([words, *unspaced])})")


BUY = frozenset(
    phrases("""
    lisa ostukorvi, lisa korvi, ostukorvi, osta, osta kohe, osta nüüd, telli, telli kohe,
    lisa toode ostukorvi, pane korvi, lisa tellimusse, korvi,
    в корзину, добавить в корзину, положить в корзину, купить, купить сейчас, заказать,
    купить в 1 клик, купить в один клик, купити, до кошика, у кошик, в кошик, додати в кошик,
    add to cart, add to basket, add to bag, add to trolley, add to shopping cart, add to order,
    add to shopping bag, add to my bag, add to my cart, buy, buy now, buy it now, order now,
    pre-order, pre-order now, start order, place bid,
    lisää ostoskoriin, ostoskoriin, lisää koriin, pievienot grozam, ielikt grozā, grozā, pirkt,
    į krepšelį, įdėti į krepšelį, pirkti, köp, lägg i varukorg, lägg i varukorgen, lägg i kundvagn,
    kjøp, legg i handlekurv, køb, læg i kurv, tilføj til kurv, in den warenkorb, kaufen,
    in den einkaufswagen, jetzt kaufen, ajouter au panier, acheter, acheter maintenant,
    añadir al carrito, añadir a la cesta, agregar al carrito, comprar, comprar ahora, comprar agora,
    adicionar ao carrinho, aggiungi al carrello, acquista, acquista ora, compra, in winkelwagen,
    in winkelmand, bestellen, do koszyka, dodaj do koszyka, kup teraz, do košíku, do košíka, koupit,
    kúpiť, přidat do košíku, vložit do košíku, pridať do košíka, vložiť do košíka, kosárba,
    adaugă în coș, adauga in cos, купи, добави в количката, dodaj u košaricu, v košarico,
    προσθήκη στο καλάθι, sepete ekle, dodaj v košarico, dodaj v voziček, v voziček, kupi, kupi zdaj,
    u košaricu, stavi u košaricu, dodaj u korpu, kupi odmah, naruči,
    加入购物车, 加入購物車, 放入購物車,
    立即购买, 立即購買, 直接購買, 马上购买, カートに入れる
""")
)

# Each kind of amount that is not the price has the phrases that stand near it, and a regular
# expression for its element's class or id. The key is the reason that `--explain` shows.
OTHER_AMOUNTS = {
    "instalment": (
        """kuus, kuu, liising*, osas, платеж*, месяц, p/m, kuumakse*, järelmaks*, osamakse*,
            sissemakse, в месяц, мес, рассрочк*, кредит*,
        month*, /mo, instalment*, installment*, payments of, /kk, mēnesī, mėn, mån, monat*, mtl,
        mois, /mes, al mes, mese, maand, rata, raty, miesi*, měsíčně, mesačne, splátk*, parcela*,
        cuotas, x de, sem juros, obrok*, mesec, mesečn*, mjesec, mjesečn*,
        分期, 每期""",
        r"instal+ment|leas(?:e|ing)|monthly|financ|credit|klarna|liising|jarelmaks",
    ),
    "loyalty price": (
        """kliendikaardi*, püsikliendi*, kliendihind, kliendi hind, klubi*,
        partner*, sõbra*, kaardihind, цена клиента, клубн*, cardholder*, kaardiga, partnerkaardi*,
        säästukaardi*,
        liikme*, по карте, с картой, клубная, для членов, постоянн*, member*, loyalty, club*,
        with card, kanta-asiak*, ar karti, su kortele, medlem*, mitglied*, z kartą, s kartou,
        klub*, člen*, član*, s kartico, s karticom, lojalit*, lojalum*, kundenkarte, с карт*,
        aitäh, rimi kaardi*, 会员价, 會員價""",
        r"loyal|(?<!non-)(?<!non)(?<!re)member|club|card-price|partner|bonus",
    ),
    "delivery cost": (
        """tarne*, transpor*, kohaletoimetami*, kuller*, pakiautomaa*, omniva, smartpost, dpd,
        saatmi*, pant, tagatisraha, доставк*, курьер*, delivery, shipping, postage, deposit,
        toimitus*, piegād*, pristatym*, frakt*, versand*, lieferung, pfand, livraison, envío,
        frete, spedizione, verzend*, dostaw*, wysyłk*, doprav*, szállítás*, livrare, orders over,
        dostav*, poštnin*, poštarin*, 运费, 運費, 免運, 包邮""",
        r"shipping|deliver|freight|transport|postage|deposit",
    ),
    "basket total": (
        "ostukorv, vahesumma, корзина, subtotal, item(s), your cart, your basket",
        r"mini-?(?:cart|basket)|(?:cart|basket)-(?:total|sum|amount|count|price)|header-cart",
    ),
    "saving": (
        """sääst, säästa, säästad, allahindlus, võit, võidad, экономи*, выгода, скидка, save,
            saving*, off, coupon,
        säästö*, ersparnis, sie sparen, économi*, ahorr*, risparmi*, oszczędz*, ušetř*, ušetr*,
        prihran*, ušted*, 节省, 現省, 立省""",
        r"saving|you-?save|price-save|discount-(?:amount|value)|reduction-amount|coupon",
    ),
    "tax": ("käibemaks, sh km, в т.ч. ндс, vat amount", r"tax-amount|vat-amount"),
    "past price": (
        "30 päeva*, 30 дней, 30 days, 30 dni, 30 tage*, lowest price, madalaim",
        r"omnibus|lowest-\S*30|30-?days",
    ),
    "another variant's": ("other sizes, other colours, other colors", r"swatch"),
    "bulk price": ("or more, või rohkem, või enam, и более, hulgihind, опт, оптом", r"\btier|bulk"),
    "unit price": (
        "ühikuhind, ühiku hind, kilohind, liitrihind, kg hind, цена за кг, unit price, grundpreis",
        r"per-?unit|product-unit-?price|price-?unit|comp(?:arison)?-price|base-unit|\bppu\b",
    ),
}
_NO = pattern("""
    ilma, без, without, ilman, bez, brez, ohne, sans, sin, sem, senza, zonder, utan, uten,
    uden, fără
""").pattern
_CARD = r"kaar[dt]|карт|card|kort|kart|cart[eaã]|tarjeta|tessera|club|klub|member|medlem"
# This is "without" and a card of any name, or a word for those who have none.
NO_CARD = re.compile(
    rf"{_NO} (?:[\w-]+ ){{0,2}}?[\w-]*(?:{_CARD})\w*(?: (?:card|kart|карт)\w*)?"
    r"|\bbe (?:\w+ ){0,2}kortel\w*"
    r"|\b(?:non|nicht|mitte|icke|ikke)[- ]?(?:member|mitglied|liik|medlem|club)\w*|\b\w*kaardita\b"
)
PER_UNIT = re.compile(
    r"\W{0,3}(?:/|per |за |pro |par |al |por )\s?(?:\d+(?:[.,]\d+)?\s?)?"
    r"(?:kg|g|l|ltr|ml|cl|m|m2|m²|m3|m³|jm|кг|г|л|мл|м|м2|м²"
    r"|oz|fl oz|lb|count|litre|liter|liiter|литр|kilo)\b"
)
# The words for these kinds follow their amount as often as they precede it.
TRAILING = ("instalment", "loyalty price")
THRESHOLD = pattern("alates, üle, от, свыше, over, from, above, ab, dès, desde, od, yli, no, nuo")
FREE = pattern("free, tasuta, бесплатн*, gratis, gratuit*, kostenl*, ilmainen, bezmaksas, darmow*")
REGULAR = pattern("""
    tavahind, vana hind, enne, endine hind, täishind, soovituslik*, старая цена, обычная цена,
    было, прежняя цена, was, regular price, old price, list price, original price, rrp, msrp,
    normal price, normaalihinta, norm, ovh, parastā cena, įprasta kaina, ord. pris, uvp, statt,
    unverb*, ancien prix, prix conseillé, antes, pvp*, prezzo consigliato, listino, adviesprijs,
    stara cena, cena regularna, původní cena, pôvodná cena, běžná cena, bežná cena,
    suggested price, recommended price, retail price, redna cena, redovna cijena, stara cijena,
    原价, 原價, 市场价, 市價, 定价, 定價, 建議售價
""")
PRICE = pattern("""
    hind, kokku, итого, alates, от, from, ab, only, ainult, vaid, sale,
    nüüd, сейчас, jetzt, maintenant, ahora, teraz, soodushind,
    müügihind, e-poe hind, цена, стоимость, ціна, price, now, hinta, cena, kaina,
    pris, preis, prix, precio, preço, prezzo, prijs, ár, preț, fiyat, km-ga, с ндс, incl, inkl, ttc,
    s dph, brutto, cijena, 价格, 價格, 售价, 售價, 特价, 特價, 现价, 促销价, 優惠價, 網路價
""")
SIZE = pattern("""
    size, suurus*, размер*, розмір, koko, izmērs, dydis, storlek, størrelse, größe, taille, talla,
    tamaño, tamanho, taglia, maat, rozmiar, velikost, veľkosť, veličina, méret,
    mărime, 尺码, 尺寸
""")
FROM = pattern("""
    alates, al, от, від, from, starting, starting at, starts at, as low as, alkaen, alk, sākot no,
    nuo, från, fra, ab, vanaf, dès, à partir, partir de, desde, partire da, od, de la, από, 起
""")
MULTI_BUY = pattern("""
    osta, ostes, võta, купи*, при покупке, buy, pērc, pirk*, köp, kjøp, køb, kauf*, nimm, achetez,
    compra, lleva, leve, koop, kup, kupi, kupte
""")

SOLD_OUT = pattern("""
    otsas, läbi müüdud, välja müüdud, pole saadaval, ei ole saadaval, pole laos, ei ole laos,
    laos puudub, нет в наличии, нет на складе, распродан*, закончил*, отсутствует,
    немає в наявності,
    out of stock, sold out, currently unavailable, not available, no longer available, not in stock,
    loppu, ei varastossa, nav pieejams, nav noliktavā, išparduota, neturime, slut i lager, utsolgt,
    udsolgt, ausverkauft, nicht verfügbar, nicht auf lager, nicht lieferbar, ni na zalogi,
    razprodano, rasprodano, nema na zalihi, 缺货, 缺貨, 售完, 售罄, épuisé, indisponible,
    rupture de stock, agotado, no disponible, esgotado, indisponível, esaurito, non disponibile,
    uitverkocht, niedostępny, brak w magazynie, vyprodáno, vypredané, není skladem, elfogyott
""")
NOT = pattern("ei, pole, не, нет, not, no")
ON_ORDER = pattern("tellimisel, ettetellimisel, järeltellimisel, под заказ, backorder, on order")
IN_STOCK = pattern("""
    laos, saadaval, в наличии, на складе, в наявності, in stock, varastossa, noliktavā,
    sandėlyje, i lager, på lager, auf lager, lieferbar, en stock, em stock, disponibile,
    op voorraad, dostępny, skladem, skladom, na sklade, raktáron, în stoc,
    na zalogi, na zalihi, 有货, 現貨, 现货
""")

_LABELS = {
    "sku": """tootekood, toote kood, kood, artikkel, artikli nr, artiklinumber, artikli kood,
        tootenumber, toote nr, laokood, артикул, арт, код, код товара, код продукта, номер товара,
        код товару, sku, sku number, asin, product code, item code, code, item, item no,
        item number, item id, product id, product no, product number, article, article no,
        article number, art, art no, art nr, ref, reference, stock code, catalogue number,
        catalog number, style, style no, style number, web id, web code, listing id, ad id, post id,
        tuotenumero, tuotekoodi, preces kods, artikuls, kods, prekės kodas, kodas, artikelnummer,
        artikelnr, artikel nr, artnr, varenummer, varenr, bestellnummer, bestell nr, produktnummer,
        référence, réf, code produit, code article, referencia, referência, código, cód, codice,
        código de producto, código do produto, id produto, codice prodotto, codice articolo, cod,
        riferimento, productcode, kod produktu, kod, indeks, numer katalogowy, nr katalogowy,
        kód, kód produktu, kód zboží, kód tovaru, katalogové číslo, obj číslo, cikkszám, cod produs,
        šifra artikla, šifra izdelka, šifra proizvoda, kataloški broj, kataloška številka, 货号,
        貨號, 商品编号, 商品編號, 商品货号, šifra, κωδικός, κωδικός προϊόντος, ürün kodu""",
    "gtin": """ean, ean13, ean 13, ean kood, ean code, gtin, upc, isbn, isbn 13, isbn 10, barcode,
        triipkood, ribakood, vöötkood, штрихкод, штрих код, viivakoodi, svītrkods, kod ean,
        brūkšninis kodas, code ean, ean kód""",
    "mpn": """tootja kood, tootjakood, tootja tootekood, код производителя, артикул производителя,
        mpn, part number, manufacturer part number, item model number, model number,
        herstellernummer, kod producenta""",
    "brand": """kaubamärk, bränd, tootja, бренд, производитель, торговая марка, виробник, brand,
        brands, brand name, manufacturer, tuotemerkki, valmistaja, zīmols, ražotājs, gamintojas,
        prekės ženklas, varumärke, marke, hersteller, marque, fabricant, marca, merk, marka,
        producent, značka, výrobce, výrobca, márka""",
    "availability": """saadavus, laoseis, наличие, доступность, наявність, availability, stock,
        stock status, saatavuus, pieejamība, verfügbarkeit, disponibilité, disponibilidad,
        disponibilità, dostępność, dostupnost""",
}
LABELS = {label: field for field, text in _LABELS.items() for label in phrases(text)}
# A first breadcrumb with one of these names is the front page, and not a category.
HOME = frozenset(
    phrases("""avaleht, esileht, kodu, pood, e-pood, tooted, главная, каталог, магазин, home, shop,
    products, catalog, etusivu, sākums, pradžia, startseite, accueil, inicio, головна""")
)
