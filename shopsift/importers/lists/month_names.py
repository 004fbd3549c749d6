"""The names of the months, as the names of files have them."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

# These are CLDR's names of each month in the languages of Europe. Loading them from Babel would
# take a tenth of the time of importing 50,000 rows.
_NAMES = (
    """enero gener gennaio ianuarie jaanuar janeiro januar januari january január januára janvier
    janvāris janúar leden ledna ocak sausio sausis siječanj siječnja styczeń stycznia tammikuu
    tammikuuta ιανουάριος ιανουαρίου студзень студзеня січень січня январь января януари""",
    """febbraio febrer febrero februar februari februarie february február februára februāris
    febrúar fevereiro février helmikuu helmikuuta lutego luty vasario vasaris veebruar veljača
    veljače únor února şubat φεβρουάριος φεβρουαρίου лютага лютий лютого люты февраль февраля
    февруари""",
    """březen března kovas kovo maaliskuu maaliskuuta maart marca march marec mars mart martie marts
    marzec marzo març março március märts märz ožujak ožujka μάρτιος μαρτίου березень березня март
    марта сакавік сакавіка""",
    """abril april aprile aprilie aprill apríl apríla aprīlis avril balandis balandžio duben dubna
    d’abril huhtikuu huhtikuuta kwiecień kwietnia nisan travanj travnja április απρίλιος απριλίου
    апрель апреля април квітень квітня красавік красавіка""",
    """gegužė gegužės květen května maggio mai maig maijs maio maj maja may mayo mayıs maí mei máj
    mája május svibanj svibnja toukokuu toukokuuta μάιος μαΐου май мая травень травня""",
    """birželio birželis czerwca czerwiec giugno haziran iunie juin jun june junho juni junij junio
    juny juuni jún júna június júní jūnijs kesäkuu kesäkuuta lipanj lipnja červen června ιουνίου
    ιούνιος июнь июня червень червня чэрвень чэрвеня юни""",
    """heinäkuu heinäkuuta iulie juillet jul julho juli julij julio juliol july juuli júl júla
    július júlí jūlijs liepa liepos lipca lipiec luglio srpanj srpnja temmuz července červenec
    ιουλίου ιούλιος июль июля липень липня ліпень ліпеня юли""",
    """agost agosto août august augusta augusti augusts augustus augusztus avgust ağustos d’agost
    elokuu elokuuta kolovoz kolovoza rugpjūtis rugpjūčio sierpień sierpnia srpen srpna ágúst
    αυγούστου αύγουστος август августа жнівень жніўня серпень серпня""",
    """eylül rugsėjis rugsėjo rujan rujna septembar september septembra septembre septembrie
    septembris septiembre setembre setembro settembre syyskuu syyskuuta szeptember wrzesień września
    září σεπτέμβριος σεπτεμβρίου верасень верасня вересень вересня сентябрь сентября септември""",
    """d’octubre ekim listopad listopada lokakuu lokakuuta october octobre octombrie octubre oktobar
    oktober oktobris oktoober október októbra ottobre outubro październik października spalio spalis
    říjen října οκτωβρίου οκτώβριος жовтень жовтня кастрычнік кастрычніка октомври октябрь
    октября""",
    """kasım lapkritis lapkričio listopad listopada listopadu marraskuu marraskuuta noiembrie
    novembar november novembra novembre novembris novembro noviembre nóvember studeni studenoga
    νοέμβριος νοεμβρίου листопад листопада лістапад лістапада ноември ноябрь ноября""",
    """aralık decembar december decembra decembrie decembris desember desembre detsember dezember
    dezembro dicembre diciembre décembre grudnia grudzień gruodis gruodžio joulukuu joulukuuta
    prosinac prosinca prosince prosinec δεκέμβριος δεκεμβρίου грудень грудня декабрь декабря
    декември снежань снежня""",
)
# These are the short and inflected forms in English, Estonian and Russian, a line for each month.
_FORMS = """jan|jaan(?:uari)?|янв(?:аре)?
    feb|veebr?(?:uari)?|февр?(?:але)?
    mar|m[äa]rtsi|мар(?:те)?
    apr|aprilli|апр(?:еле)?
    мае
    jun|июне
    jul|июле
    aug|augusti|авг(?:усте)?
    sept?|septembri|сент?(?:ябре)?
    oct|okt|oktoobri|окт(?:ябре)?
    nov|novembri|нояб?(?:ре)?
    dec|dets|detsembri|дек(?:абре)?""".split()  # noqa: SIM905


@cache
def _full_names() -> dict[str, set[int]]:
    """Map each name, with and without its diacritics, to the months that it may mean."""
    found = defaultdict(set)
    for number, names in enumerate(_NAMES, start=1):
        for word in names.split():
            bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
            found[word].add(number)
            found[bare].add(number)
    return dict(found)


def month_pattern() -> str:
    """Return a regular expression for the name of any month, in lower case."""
    return "|".join([*_FORMS, *map(re.escape, _full_names())])


def months_named(word: str) -> set[int]:
    """Return the months that a word may mean. `listopad` is November, but October in Croatia."""
    forms = enumerate(_FORMS, start=1)
    short = {number for number, form in forms if re.fullmatch(form, word, re.IGNORECASE)}
    return short or _full_names().get(word.lower(), set())
