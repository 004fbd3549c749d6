"""Recognises the words by which a shop says that an amount is with or without VAT.

Such a phrase is a name of the tax and a word such as "without", in any pairing. Texts are in lower
case.
"""

import re

from shopsift.extract.heuristics.vocabulary import pattern

_TAX = pattern("""
    km, käibemaks*, ндс, нсо, налог*, пдв, ддс, vat, v.a.t, tax, taxes, gst, alv, arvonlisävero*,
    pvn, pvm, moms, mva, mwst, ust, mehrwertsteuer, umsatzsteuer, tva, iva, btw, dph, ddv, pdv,
    áfa, φπα, kdv
""").pattern
_WITHOUT = pattern("""
    plus, pluss, ilma, lisandub, ei sisalda, без, без учета, без учёта, не включа*, плюс, ex, exc,
    excl*, exclusive of, exkl*, ekskl*, without, before, not include*, not including, ei sisällä,
    ilman, bez, brez, ohne, zzgl, zuzüglich, hors, sin, sem, más, fără, χωρίς, utan, uten, uden,
    ne vključuje*, ne vsebuje*, ne uključuj*
""").pattern
_LEFT_OUT = pattern("""
    not included, excl*, extra, esclusa, no incluido, hariç, nélkül, ni vključen*, nije uključen*,
    не включ*, lisandub
""").pattern
_WITH = pattern("""
    inc, incl*, inclusive of, inkl*, sis, sisalda*, sisältää, koos, sh, с, з, вкл*, с учетом,
    с учётом, в т.ч, with, s, sa, z, ar, su, mit, con, com, cu, med, vč, včetně, vključuje*
""").pattern
_RATE = r"\d\d?(?:[.,]\d)? ?%"
_GAP = rf"[\s.]*(?:(?:{_RATE}|gesetzl\w*\.?|ges\.|sales)\s*)*"
_NET_WORDS = pattern("""
    km-ta, kmta, maksudeta, käibemaksuta, netohin*, net price*, nettopreis*, veroton, verottom*, ht,
    be pvm, 未税, 未稅, 不含税, 不含稅, 税抜, 税別
""").pattern
_GROSS_WORDS = pattern("km-ga, käibemaksuga, maksudega, ttc, brutto, bruttó, 税込").pattern

# "Netto" is also said of a weight, and a rate of 0% is how Finns and Estonians say "without".
NET = re.compile(
    rf"(?:(?<!\d)(?<!\d )\+|{_WITHOUT}){_GAP}{_TAX}|{_TAX}[\s.]*(?:{_LEFT_OUT}|0(?![\d.,]))"
    rf"|{_NET_WORDS}|\bnett[oó]\b(?!\W*[\d.,]+ ?(?:k?g|m?l)\b)"
)
_GROSS = re.compile(rf"{_WITH}{_GAP}{_TAX}|{_TAX}[\s.]*incl|{_GROSS_WORDS}|含[税稅]")


def says_gross(text: str) -> bool:
    """Return whether a text says that VAT is included. "Does not include VAT" does not."""
    return bool(_GROSS.search(text) and _GROSS.search(NET.sub("|", text)))
