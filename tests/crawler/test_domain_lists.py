"""A list of domains gives the same domains, however it was saved."""

import gzip
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift.crawler.discovery.domain_lists import read_domains
from shopsift.errors import InputError

DOMAINS = ["kann.test", "xn--un-bka.test", "pood.com.test"]
TRANSFER = """
; <<>> DiG 9.18 <<>> @zone.test test. axfr
test.\t\t43200\tIN\tSOA\tns.tld.test. hostmaster.tld.test. 1 3600 900 1209600 3600
test.\t\t43200\tIN\tNS\tns.tld.test.
kann.test.\t21600\tIN\tNS\tns1.host.test.
kann.test.\t21600\tIN\tNS\tns2.host.test.
kann.test.\t21600\tIN\tDS\t1 13 2 ABCD
ns1.host.test.\t21600\tIN\tA\t127.0.0.1
0a1b2c3d.test.\t3600\tIN\tNSEC3\t1 1 0 - 0A1B NS DS RRSIG
0a1b2c3d.test.\t3600\tIN\tRRSIG\tNS 8 2 3600 1 2 3 test. abc=
xn--un-bka.test. 21600 IN NS ns1.host.test.
pood.com.test.\t21600\tIN\tNS\tns1.host.test.
;; Query time: 5 msec
"""
FORMS = {
    "typed": "\ufeff# Minu nimed\r\nKANN.test.\r\n\r\nõun.test  # IDN\r\nhttps://www.pood.com.test/\r\n".encode(),
    "table": "Nimed\nnimi;domeen;IP\nKann;kann.test;127.0.0.1\nÕun;õun.test;\nPood;pood.com.test;\n".encode("cp1257"),
    "stray separator": "nimi,domeen\nA;B,kann.test\nC,o\u0303un.test\nD,pood.com.test\n".encode(),
    "with addresses": "kann.test 127.0.0.1\n*.õun.test\n; vana\npood.com.test\n".encode("utf-16"),
    "transfer": gzip.compress(TRANSFER.encode()),
    "zone file": b"$ORIGIN test.\n@ IN SOA a b (\n 1 2 3 4 5 )\n NS a\n\x0c\nkann NS a\n NS b\nxn--un-bka DS 1\n 1d NS a\n$ORIGIN com.test.\npood NS a\n",
    "hosts' records": b"kann.test. 60 IN A 127.0.0.1\nxn--un-bka.test. IN A 127.0.0.1\npood.com.test. IN CNAME a.\n",
}  # fmt: skip


def read(content=None):
    if content is not None:
        Path("list").write_bytes(content)
    warnings = []
    return [domain for domain, _ in read_domains(Path("list"), warnings.append)], warnings


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_domains(form):
    assert read(FORMS[form]) == (DOMAINS, [])


def test_a_workbook_gives_its_column_of_domains():
    with xlsxwriter.Workbook("list") as workbook:
        sheet = workbook.add_worksheet()
        for number, domain in enumerate(["Domeen", *DOMAINS]):
            sheet.write_row(number, 0, [number, "Firma OÜ", domain])
    assert read() == (DOMAINS, [])


def test_a_bad_line_is_named_and_skipped_however_far_down_it_is():
    domains, warnings = read(b"kann.test\n" * 2000 + b"kann..test\npood.test\n")
    assert (domains[-1], warnings) == ("pood.test", ["list, line 2001: no domain; skipped"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no domain"),
        (b"\x89PNG\0\0\0\1\0\2", "not text"),
        (FORMS["transfer"][:-20], "cut off"),
    ],
)
def test_a_file_that_is_no_whole_list_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@settings(max_examples=max(settings().max_examples // 2, 50))
@given(
    st.lists(st.sampled_from([*'\n\r\t ;,"@.#$õ[:\x0c', "a.test", "$ORIGIN", " IN NS ", "http://"]))
)
def test_any_text_gives_domains_or_a_clear_error(pieces):
    try:
        domains, _ = read("".join(pieces).encode())
    except InputError:
        return
    assert all(each and each.isascii() and each == each.lower() for each in domains)
