"""`shopsift compare`, and how its figures agree with those of crawls and imports."""

import json
from pathlib import Path

import pytest

from tests import shops
from tests.support import crawl, names, rows, shopsift, warc

OWN_SIGNATURES = """
import shopsift

class Length(shopsift.Signature):
    def fingerprint(self, page):
        return str(len(page.text))

class Broken(shopsift.Signature):
    def fingerprint(self, page):
        return 1 / 0
"""


class Siblings(shops.Referring):
    """A shop of twelve products with four URLs each, whose pages differ only by a number."""

    size = 12

    def product(self, number):
        crumbs = f'<p class="breadcrumb">Osakond {self.query["from"]}</p>'
        return super().product(number, crumbs + "<p>Hea kann, hea hind. &lt;script&gt;</p>" * 3)


@pytest.fixture
def archive():
    shop, paths = Siblings(), [f"/p/{n}?from={source}" for n in range(12) for source in range(4)]
    records = (warc(f"https://pood.ee{path}", shop.get(path, None)) for path in paths)
    Path("pood.warc").write_bytes(b"".join(records))
    Path("own.py").write_text(OWN_SIGNATURES)
    return "pood.warc"


def kept_products():
    return len({page["title"] for page in rows("pages") if not page["duplicate_of"]})


@pytest.mark.parametrize(
    ("name", "duplicates", "lost"),
    [("md5", 0, 0), ("textprofile", 47, 11), ("auto", 36, 0), ("own.Length", 46, 10)],
)
def test_compare_agrees_with_import(archive, name, duplicates, lost):
    compared = json.loads(
        shopsift("compare", archive, "--json", "--signature", "own.Length").stdout
    )
    assert list(compared) == ["md5", "lookup3", "textprofile", "simhash", "auto", "length"]
    figures = compared[name.rpartition(".")[2].lower()]
    assert (figures["pages"], figures["duplicates"], figures["products_lost"]) == (
        48,
        duplicates,
        lost,
    )
    assert figures["url_stages"]["url_rules"]["requests_saved"] > 15
    shopsift("import", archive, "--signature", name)
    assert sum(bool(page["duplicate_of"]) for page in rows("pages")) == duplicates
    assert kept_products() == 12 - lost
    assert len(names()) == 12  # No signature costs the catalogue an offer.


def test_the_html_report_has_charts_and_escaped_examples(archive):
    table = shopsift("compare", archive, "-o", "report.html").stdout
    assert table.splitlines()[0] == "48 pages with 12 different offers"
    html = Path("report.html").read_text(encoding="utf-8")
    assert html.count("<svg") == 4
    assert "<del>0</del> <ins>1</ins>" in html
    assert ("Wrongly" in html, "Rightly" in html, "<script" in html) == (True, True, False)


def test_live_crawls_the_shop_with_each_signature(serve):
    site = serve(Siblings())
    compared = json.loads(shopsift("compare", site.url, "--live", "--json", "--delay", 0).stdout)
    assert compared["auto"]["duplicates"] == 36
    assert {each["live"]["offers"] for each in compared.values()} == {12}
    # Products with codes are compared by their offers, so every signature learns the URL rule.
    assert max(each["live"]["requests"] for each in compared.values()) < 60  # Of 68.
    assert not Path("shopsift-data").exists()


def test_a_crawl_has_the_same_figures_as_stats(serve):
    crawl(serve(Siblings()).url, "--signature", "textprofile", "-s", "LOG_FILE=log")
    log = Path("log").read_text(encoding="utf-8")
    assert "'shopsift/pages/products_lost': 11," in log
    assert all(
        f"'shopsift/pages/{name}'" in log
        for name in ("bytes_saved", "index_bytes", "cpu_microseconds")
    )
    assert len(names()) == 12


def test_a_signature_that_fails_loses_nothing(serve, archive):
    said = crawl(serve(Siblings()).url, "--signature", "own.Broken").stderr
    assert said.count("the signature broken: division by zero") == 1
    assert len(names()) == 12


def test_a_duplicates_links_are_followed(serve):
    class Hidden(Siblings):
        def product(self, number):
            link = shops.anchor("/p/12?from=0") * (self.query["from"] == "1" and number == 0)
            return super().product(number).replace("</nav>", f"{link}</nav>")

        def members(self, category):
            return list(range(12))

    Hidden.size = 13
    crawl(serve(Hidden()).url)
    assert len(names()) == 13


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["own.py"], 1, "not a WARC file"),
        (["missing.warc"], 1, "No such file"),
        (["pood.warc", "--live"], 2, "needs a shop's address"),
        (["pood.warc", "-o", "report.csv"], 2, ".html"),
        (["pood.warc", "--distance", "40"], 2, "from 0 to 12"),
    ],
)
def test_errors_name_their_cause(archive, words, code, cause):
    assert cause in shopsift("compare", *words, expect=code).stderr


def test_a_truncated_archive_is_compared_up_to_the_damage(archive):
    Path(archive).write_bytes(Path(archive).read_bytes()[:-500])
    done = shopsift("compare", archive, "--json", expect=1)
    assert json.loads(done.stdout)["auto"]["pages"] == 47
    assert "cut off" in done.stderr


def test_a_signature_that_fails_spoils_no_other(archive):
    done = shopsift("compare", archive, "--json", "--signature", "own.Broken")
    compared = json.loads(done.stdout)
    assert (compared["auto"]["duplicates"], compared["broken"]["duplicates"]) == (36, 0)
    assert "Failed on 48 pages" in done.stderr
