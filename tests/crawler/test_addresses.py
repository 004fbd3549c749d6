from pathlib import Path

import pytest

from shopsift.crawler.seeds import is_private, parse_seed, read_seed_urls, split_seed_urls
from shopsift.errors import ShopsiftError


def test_a_bare_name_is_tried_in_its_usual_forms():
    assert parse_seed(" pood.ee/et ") == (
        "https://pood.ee/et",
        "https://www.pood.ee/et",
        "http://pood.ee/et",
        "http://www.pood.ee/et",
    )
    assert parse_seed("127.0.0.1:8000") == ("https://127.0.0.1:8000", "http://127.0.0.1:8000")


@pytest.mark.parametrize(
    "text", ["pood", "ftp://pood.ee", "shops.txt", "a@pood.ee", "http://a:b@pood.ee", "12.50"]
)
def test_no_address(text):
    with pytest.raises(ShopsiftError):
        parse_seed(text)


def test_several_in_one_argument():
    text = "a.ee,b.ee, http://c.ee/?size=1,2,https://d.ee/ e.ee"
    assert split_seed_urls(text) == [
        "a.ee",
        "b.ee",
        "http://c.ee/?size=1,2",
        "https://d.ee/",
        "e.ee",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1257"])
@pytest.mark.parametrize(
    "text",
    [
        "õun.ee\nhttps://b.ee/?a=1,2",
        "# minu poed\r\n\r\n õun.ee  # mahl\r\nhttps://b.ee/?a=1,2\r\n",
        'Poed 2026\n\nnimi,aadress\n"Õun, OÜ",õun.ee\n,\nB,"https://b.ee/?a=1,2"\n',
        "aadress;nimi\rõun.ee;Õun\rhttps://b.ee/?a=1,2;B\r",
        "õun.ee https://b.ee/?a=1,2",
        "1\tõun.ee\n2\thttps://b.ee/?a=1,2\n",
    ],
)
def test_a_file_as_people_save_it(text, encoding):
    Path("shops").write_bytes(text.encode(encoding))
    assert read_seed_urls(Path("shops")) == (["õun.ee", "https://b.ee/?a=1,2"], [])


def test_a_bad_line_is_reported():
    Path("shops").write_text("a.ee\npood\nb.ee")
    assert read_seed_urls(Path("shops")) == (
        ["a.ee", "b.ee"],
        ["shops, line 2: no address; skipped"],
    )


@pytest.mark.parametrize(("content", "cause"), [(b"", "no shop"), (b"PK\x03\x04\0\0", "not text")])
def test_no_list(content, cause):
    Path("shops").write_bytes(content)
    with pytest.raises(ShopsiftError, match=cause):
        read_seed_urls(Path("shops"))


def test_private_addresses():
    assert all(
        is_private(f"http://{host}/") for host in ("localhost", "127.0.0.1", "[::1]", "127.1")
    )
    assert not is_private("http://pood.ee/")
