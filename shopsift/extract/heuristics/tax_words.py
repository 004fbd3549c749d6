"""Recognises the words by which a shop says that an amount is with or without VAT.

Such a phrase is a name of the tax and a word such as "without", in any pairing. Texts are in lower
case.
"""

import re
from decimal import Decimal

from shopsift.extract.heuristics.vocabulary import pattern

_TAX = pattern("""
    km, käibemaks*, ндс, нсо, налог*, пдв, ддс, vat, v.a.t, tax, taxes, gst, alv, arvonlisävero*,
    pvn, pvm, moms, mva, mwst, ust, mehrwertsteuer, umsatzsteuer, tva, iva, btw, dph, ddv, pdv, áfa,
    φπα, kdv, impuestos, impostos, tasse, imposte, belasting*, podatku, mokesčių, nodokļ*
""").pattern
_WITHOUT = pattern("""
    plus, pluss, ilma, lisandub, ei sisalda, без, без учета, без учёта, не включ*, плюс, ex, exc,
    excl*, exclusive of, exkl*, ekskl*, without, before, not include*, not including, ei sisällä,
    ilman, bez, brez, ohne, zzgl, zuzüglich, hors, sin, sem, más, fără, χωρίς, utan, uten, uden,
    ne vključuje*, ne vsebuje*, ne uključuj*
""").pattern
_LEFT_OUT = pattern("""
    not included, excl*, extra, esclus*, no incluido*, não incluído*, hariç, nélkül, ni vključen*,
    nije uključen*, не включ*, lisandub
""").pattern
_WITH = pattern("""
    inc, incl*, inclusive of, inkl*, sis, sisalda*, sisältää, koos, sh, с, з, вкл*, с учетом,
    с учётом, в т.ч, with, s, sa, z, ar, su, mit, con, com, cu, med, vč, včetně, vključuje*
""").pattern
_HIGHEST_RATE = 27
_RATE = r"\d\d?(?:[.,]\d)? ?%"
_GAP = rf"[\s.]*(?:(?:{_RATE}|gesetzl\w*\.?|ges\.|sales)\s*)*"
_NET_WORDS = pattern("""
    km-ta, kmta, maksudeta, käibemaksuta, netohin*, net price*, nettopreis*, veroton, verottom*, ht,
    be pvm, be mokesčių, 未税, 未稅, 不含税, 不含稅, 税抜, 税別
""").pattern
_GROSS_WORDS = pattern("km-ga, käibemaksuga, maksudega, ttc, brutto, bruttó, 税込").pattern

_MEASURES = pattern("""
    kaal*, maht, kogus, waga, masa, peso, gewicht*, *inhalt, *menge, paino, svars, svoris, vikt,
    vægt, weight, hmotnost, tömeg, súly
""").pattern

# A rate of 0% is how Finns and Estonians say "without". Elsewhere it is a rate like any other.
_NET = re.compile(
    rf"(?:(?<!\d)(?<!\d )\+|{_WITHOUT}){_GAP}{_TAX}|{_TAX}[\s.]*(?:is )?{_LEFT_OUT}"
    rf"|\balv[\s.]*0(?![\d.,])|\b(?:km|käibemaks|moms)[\s.]*0 ?%|{_NET_WORDS}|\bnett[oó]\b"
)
# "Netto" is also said of a weight, and a price that includes VAT of 0% is final.
_ONLY_LOOKS_NET = re.compile(
    rf"{_MEASURES}\W*nett[oó]|nett[oó]\W*(?:{_MEASURES}|[\d.,]+ ?(?:k?g|m?l)\b)"
    rf"|(?<!ei ){_WITH}{_GAP}{_TAX}[\s.]*0(?![\d.,])"
)
_GROSS = re.compile(rf"{_WITH}{_GAP}{_TAX}|{_TAX}[\s.]*incl|{_GROSS_WORDS}|含[税稅]")
_STATED_RATE = re.compile(
    rf"(?<![\d.,-])({_RATE}){_GAP}{_TAX}|{_TAX}[\s.(]*(?:(?:at|of|@) ?)?({_RATE})"
)
NOT_REGISTERED = re.compile(
    rf"{pattern('ei ole, pole, not, не явля*, nejsme, nejsem, nie sme, neesam, nesame').pattern}"
    r" (?:\w+ )?(?:käibemaksukohus|km[- ]kohus|vat[- ]regist|registered for vat|плательщик|plátc"
    r"|(?:alv|arvonlisävero)-?velvolli|platc|platitel"
    r"|pvn maks|pvm mok)"
    r"|kleinunternehm|§ ?19\b|neplátc|neplatc|\bусн\b|ндс не облага|не облага\w+ ндс|\b293 ?b\b"
    r"|работаем без ндс|tva non applicable"
    r"|zwolnion\w+ z vat|ni(?:smo)? zavezan|ni(?:je|smo) u sustavu pdv|forfettario|alanyi adómentes"
)
MARGIN_SCHEME = re.compile(
    r"margin scheme|vat margin|marginaal|kasuminorm|differenzbest|§ ?25 ?a|vinstmarginal|brugtmoms"
    r"|margeregeling|vat[- ]marża|sur la marge|del margine|zvláštní režim"
)


def find_net(text: str) -> re.Match[str] | None:
    """Return the words by which a text says that VAT is left out, if it has them."""
    return _NET.search(text) and _NET.search(_masked(text))


def without_net(text: str) -> str:
    """Return a text without its words for VAT being left out."""
    return _NET.sub("", text)


def says_gross(text: str) -> bool:
    """Return whether a text says that VAT is included. "Does not include VAT" does not."""
    if not _GROSS.search(text):
        return False
    return bool(_GROSS.search(_NET.sub("|", text) if find_net(text) else text))


def stated_rate(text: str) -> Decimal | None:
    """Return the rate that a text such as "+ 9% VAT" adds. The Finnish "alv 0%" names none."""
    for found in _STATED_RATE.finditer(text):
        rate = Decimal((found[1] or found[2]).rstrip(" %").replace(",", "."))
        if rate <= _HIGHEST_RATE and (rate or found[1]):
            return rate
    return None


def _masked(text: str) -> str:
    return _ONLY_LOOKS_NET.sub(lambda found: "|" * len(found[0]), text)
