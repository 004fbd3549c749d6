import pytest
from scrapy import Request

from shopsift import canonical_key
from shopsift.extract.html.decoding import decode
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import links_of

ESTONIAN = "Šokolaad ja žele, õunad ning müsli"
RUSSIAN = "Чайник электрический, белый, доставка по всей Эстонии"


@pytest.mark.parametrize(
    ("text", "encoding", "meta", "header"),
    [
        (ESTONIAN, "utf-8", "", ""),
        (ESTONIAN, "utf-8", "iso-8859-1", "utf-8"),
        (ESTONIAN, "utf-8-sig", "iso-8859-1", "windows-1252"),
        (ESTONIAN, "utf-16", "", ""),
        (ESTONIAN, "cp1257", "windows-1257", ""),
        (ESTONIAN, "iso-8859-13", "iso-8859-13", ""),
        (ESTONIAN, "iso-8859-15", "", "iso-8859-15"),
        (RUSSIAN, "cp1251", "utf-8", "windows-1251"),
        (RUSSIAN, "cp1251", "", ""),
        (RUSSIAN, "koi8-r", "rot13", ""),
    ],
)
def test_a_page_is_decoded_as_in_a_browser(text, encoding, meta, header):
    body = f'<meta charset="{meta}"><p>{text}</p>'.encode(encoding)
    assert Document("https://pood.ee/", body, f"text/html; charset={header}").text == text


@pytest.mark.parametrize("end", [b"<meta", b"<META", "õ".encode()[:1]])
def test_a_page_that_is_cut_off_keeps_its_text(end):
    assert Document("https://pood.ee/", ESTONIAN.encode() + end).text.startswith(ESTONIAN)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((ESTONIAN, each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1257")),
        *((RUSSIAN, each) for each in ("utf-8", "utf-16-le", "cp1251")),
        (ESTONIAN, "iso-8859-13"),
        ("Tool;49,90 €", "cp1257"),
        (ESTONIAN.upper(), "cp1257"),
        (RUSSIAN.upper(), "cp1251"),
        ("Чай;5", "cp1251"),
        ("Kann;5", "ascii"),
    ],
)
def test_a_short_file_in_an_encoding_that_it_does_not_name(text, encoding):
    text = f"name;price\r\n{text}\r\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "href", "sent"),
    [
        ("windows-1257", "/õun?nimi=õun&a=%F5#õ", "/%C3%B5un?nimi=%F5un&a=%F5"),
        ("iso-8859-15", "?nimi=šokolaad", "/?nimi=%A8okolaad"),
        ("windows-1251", "?имя=чай", "/?%E8%EC%FF=%F7%E0%E9"),
        ("koi8-r", "?q=чай", "/?q=%DE%C1%CA"),
        ("windows-1251", "?nimi=&otilde;un", "/?nimi=%26%23245%3Bun"),
        ("utf-16", "?nimi=õun", "/?nimi=%C3%B5un"),
        ("utf-8", "?nimi=õun", "/?nimi=%C3%B5un"),
    ],
)
def test_a_links_query_is_sent_in_the_encoding_of_its_page(encoding, href, sent):
    body = f'<a href="{href}">link</a>'.encode(encoding)
    document = Document("https://pood.ee/", body, f"text/html; charset={encoding}")
    ((key, url),) = links_of(document).items()
    assert Request(url).url == "https://pood.ee" + sent
    assert key == canonical_key("https://pood.ee" + sent)
