import pytest

from shopsift.dedup.urls.patterns import looks_like_token, page_number, same_page_number, site_of


@pytest.mark.parametrize(
    ("path", "listing", "number"),
    [
        ("/c?page=2&x=1", "/c?x=1", 2),
        ("/c/page/3/", "/c/", 3),
        ("/c?PAGEN_1=4", "/c", 4),
        ("/c?per_page=24", "/c?per_page=24", None),
        ("/c?page=kontakt", "/c?page=kontakt", None),
    ],
)
def test_a_page_number_is_split_from_its_listing(path, listing, number):
    assert page_number(f"https://pood.ee{path}") == (f"https://pood.ee{listing}", number)


def test_hosts_with_one_name_are_one_site():
    hosts = ("pood.ee", "m.pood.ee", "pood.com", "pood.co.uk", "teine.ee", "teine.co.uk")
    assert [site_of(f"https://{host}/") for host in hosts] == ["pood"] * 4 + ["teine"] * 2


def test_a_listing_without_a_page_number_is_on_its_first_page():
    assert same_page_number("https://pood.ee/c", "https://pood.ee/c?page=0")
    assert same_page_number("https://pood.ee/c", "https://pood.ee/c/page/1/")
    assert not same_page_number("https://pood.ee/c", "https://pood.ee/c?page=2")


@pytest.mark.parametrize(
    ("value", "is_token"),
    [("9f8e7d6c5b4a", True), ("punane", False), ("4740012345678", False), ("", False)],
)
def test_a_token_is_long_and_mixes_letters_with_digits(value, is_token):
    assert looks_like_token(value) == is_token
