from decimal import Decimal

import pytest

from shopsift.errors import InputError
from shopsift.extract.selectors import read_rules
from shopsift.extract.values.vat import standard_rate, with_vat
from shopsift.records import Offer


@pytest.mark.parametrize(
    ("host", "language", "currency", "rate"),
    [
        ("hulgi.ee", "ru", "EUR", "24"),
        ("trade.co.uk", None, None, "20"),
        ("tukku.com", "fi", "EUR", "25.5"),
        ("hulgi.io", "et", None, "24"),
        ("handel.com", "de", "CHF", "8.1"),
        ("trade.com", "en", "PLN", "23"),
        ("trade.com", "en", "USD", "0"),
        ("trade.com", "en", "EUR", None),
        ("trade.com", "en", None, None),
        ("opt.eu", "ru", "EUR", None),
        ("127.0.0.1:8000", None, "EUR", None),
    ],
)
def test_the_rate_is_that_of_the_shops_country(host, language, currency, rate):
    assert standard_rate(host, language, currency) == (rate and Decimal(rate))


def test_vat_is_added_to_every_amount():
    net = Offer(url=None, name="Saag", price=Decimal("9.81"), regular_price=Decimal(20))
    offer = with_vat(net, Decimal(24))
    assert (offer.price, offer.regular_price) == (Decimal("12.16"), Decimal("24.80"))
    assert (offer.net_price, offer.is_vat_computed) == (Decimal("9.81"), True)


def test_a_screw_keeps_its_fractions_of_a_cent():
    screw = Offer(url=None, name="Kruvi", net_price=Decimal("0.004"))
    assert with_vat(screw, Decimal(24)).price == Decimal("0.00496")


def test_a_net_amount_is_no_price_where_the_rate_is_unknown():
    offer = with_vat(Offer(url=None, name="Saag", price=Decimal(10)), None)
    assert (offer.price, offer.net_price, offer.is_vat_computed) == (None, 10, False)


@pytest.mark.parametrize(("written", "rate"), [("9", "9"), ("25.5", "25.5"), ("0", "0")])
def test_a_rule_sets_the_rate(tmp_path, written, rate):
    (path := tmp_path / "rules.toml").write_text(f'["pood.ee"]\nvat_rate = {written}')
    assert read_rules(path)["pood.ee"].vat_rate == Decimal(rate)


@pytest.mark.parametrize("written", ["0.24", "-1", "124", "true", '"high"', "nan"])
def test_a_rate_that_is_no_percentage_is_refused(tmp_path, written):
    (path := tmp_path / "rules.toml").write_text(f'["pood.ee"]\nvat_rate = {written}')
    with pytest.raises(InputError, match="vat_rate must be a number of per cent"):
        read_rules(path)
