"""Finds what a page's notes say of VAT, where the price's own label does not settle it.

A note counts only if it is a statement about the prices and has no condition: it opens with the
prices or with the tax, as "All prices exclude VAT" does and "Trade prices exclude VAT" does not.
"""

import re

from shopsift.extract.heuristics import tax_words
from shopsift.extract.heuristics.amounts import Amount
from shopsift.extract.heuristics.kinds import names_a_service
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.heuristics.vocabulary import pattern
from shopsift.extract.html.tiles import class_names_of

_PRICES = pattern("""
    hinnad, hindadele, цены, ценам, ценах, ціни, prices, hinnat, hintoihin, cenas, cenām, kainos,
    priser*, preise, preisangaben, les prix, nos prix, precios, preços, prezzi, prijzen, ceny, cene,
    cijene, árak*, árai*, prețuri*
""")
_PRICE = pattern("""
    hin*, цен*, цін*, стоимост*, price*, pricing, cen*, kain*, pris*, preis*, prix, precio*, preço*,
    prezz*, prijs, prijzen, cijen*, ár, ára*, preț*
""")
# Only these words, and those of one or two letters, may come before the subject of a statement.
_OPENING = pattern("""
    kõik*, meie, poe, toodete, toote, toodud, näidatud, kuvatud, antud, tähelepanu, все, всі, наши,
    указанн*, внимание, all, our, the, this, please, note, that, listed, shown, displayed, quoted,
    stated, product, website, kaikki, visas, visos, norādīt*, nurodyt*, alla, alle, samtliga, våra,
    våre, vores, unsere, der, die, sämtliche, angegebenen, genannten, hinweis, tous, les, nos,
    todos, los, nuestros, tutti, nostri, onze, genoemde, vermelde, wszystkie, podan*, všechny,
    všetky, uveden*, vse, sve, naveden*, minden, feltüntetett, toate,
    koduleh*, veebi*, lehel, poes, olevad, olevatele, esitatud, сайте, site, online
""")
_CONDITION = pattern("""
    for, if, when, outside, export*, trade, business*, eligible, relief, log in, login, kui, korral,
    puhul, väljapoole, ekspor*, ärikli*, ettevõt*, firmadele, edasimüüja*, sisse*, для, если, при,
    экспорт*, für, bei, außerhalb, ausland*, jos, yrity*, för, pour, para, voor, dla, pro,
    customer*, buyer*, kliendi*, klientidele, isiku*, клиент*, лиц*, kunden, non-eu
""")
# These words open the second half of "with and without VAT".
_ALTERNATIVE = re.compile(r"\b(?:with|с|mit|ar|su|koos|km-ga) (?:and|or|и|или|und|oder|un|ir|ja) $")
# A place after the tax limits the note, as in "Prices exclude VAT in Jersey".
_PLACE = re.compile(r"\W*(?:in|to|nach|в) (?:the )?[A-ZА-Я][^\W\d_A-Z]")
_SWITCH = re.compile(r"switch|toggle|dropdown|selector")
_WORD = re.compile(r"[^\W\d]{3,}")
_EARLIER_SENTENCES = re.compile(r".*(?:[.!] | [-–—] |[|•·*])", re.DOTALL)
_NEXT_SENTENCE = re.compile(r"[.!] +[A-ZÀ-ÞА-Я]|[|•·]")
_AMOUNT = re.compile(r"\d(?![\d.,]* ?%)")
_HEADER, _FOOTER, _AFTER_PRICE, _LONGEST = 30, 40, 5, 300


def net_price_note(layout: Layout, paid: Amount) -> str | None:
    """Return a note under the price, or in the header or footer, that says that VAT is added."""
    under = _under(paid)
    notes = {
        at: text for at, text in _notes(layout, paid).items() if at in under or _PRICES.search(text)
    }
    net = [at for at, text in notes.items() if tax_words.find_net(text)]
    if not net or any(map(tax_words.says_gross, [*notes.values(), paid.words])):
        return None
    return next((notes[at] for at in net if _is_statement(layout, at)), None)


def charges_no_vat(layout: Layout, paid: Amount) -> bool:
    """Return whether the seller is not registered for VAT, or sells this under a margin scheme."""
    notes = _notes(layout, paid)
    own = [paid.words, *(notes.get(at, "") for at in _under(paid))]
    return any(map(tax_words.MARGIN_SCHEME.search, own)) or any(
        tax_words.NOT_REGISTERED.search(text) and layout.owner(at).tag != "a"
        for at, text in notes.items()
    )


def _under(paid: Amount) -> range:
    return range(paid.position, paid.position + 1 + _AFTER_PRICE)


def _notes(layout: Layout, paid: Amount) -> dict[int, str]:
    """Return the short texts from the price on, and then those of the header and the footer."""
    texts = layout.texts
    places = [*_under(paid), *range(_HEADER), *range(len(texts) - _FOOTER, len(texts))]
    return {
        at: texts[at].lower() for at in places if 0 <= at < len(texts) and len(texts[at]) < _LONGEST
    }


def _is_statement(layout: Layout, position: int) -> bool:
    """Return whether a text with words such as "without VAT" says that of the prices, plainly."""
    texts, element = layout.texts, layout.owner(position)
    written = " ".join(texts[position].split())
    # A label or a question in an element of its own limits what follows it.
    if position and texts[position - 1].endswith((":", "?")):
        written = f"{texts[position - 1]} {written}"
    text = written.lower()
    if not (net := tax_words.find_net(text)):
        return False
    subject = _PRICES.search(text, 0, net.start()) or _PRICE.search(text, 0, net.start())
    start = (subject or net).start()
    end = found.start() if (found := _NEXT_SENTENCE.search(written, net.end())) else len(text)
    opening, rest = _EARLIER_SENTENCES.sub("", text[:start]), text[net.end() : end]
    if _WORD.search(_OPENING.sub("", opening)) or _CONDITION.search(text[start:end]):
        return False
    middle = text[start : net.start()]
    if _AMOUNT.search(opening + middle + rest) or "§" in text or names_a_service(middle):
        return False
    if _ALTERNATIVE.search(middle) or _PLACE.match(written, net.end()):
        return False
    # Platforms link "plus VAT and delivery" to their terms. Any other link switches the prices.
    adds_delivery = names_a_service(text[net.end() :])
    around = [element, *element.iterancestors()][:3]
    is_control = any(each.tag in ("a", "button", "label", "option") for each in around)
    if (is_control and not adds_delivery) or layout.is_hidden(element):
        return False
    if any(_SWITCH.search(class_names_of(each)) for each in around):
        return False
    # Words that an amount follows are that amount's label, and so is a table's heading.
    is_label = element.tag in ("dt", "th") or _AMOUNT.search(
        "".join(texts[position + 1 : position + 2])[:6]
    )
    is_whole = bool(subject or adds_delivery or _PRICE.search(rest) or not _WORD.search(rest))
    return bool(_PRICES.search(text)) or (is_whole and not is_label)
