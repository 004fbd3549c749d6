"""Saved answers of the platforms' APIs."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.importers.entries import ReadOptions
from shopsift.importers.feeds.feed_rows import FeedRows
from shopsift.importers.feeds.records import Record
from tests.feed_support import entries, offers

EAN, URL = "4740123000018", "https://a.ee/p/"
TIME = datetime(2026, 3, 10, 12, tzinfo=UTC)


def shopify(key, **more):
    variants = [
        {"id": 11, "option1": "S", "price": "10.00", "compare_at_price": "12.00", "barcode": EAN, "inventory_management": None, "inventory_quantity": 0},
        {"id": 12, "option1": "M", "price": "11.00", "inventory_management": "shopify", "inventory_policy": "deny", "inventory_quantity": 0},
    ]  # fmt: skip
    return {"id": key, "title": "Särk", "handle": "s", "options": [{"name": "Suurus"}], "variants": variants, **more}  # fmt: skip


def store_api(key, kind, price, decimals=2, span=None, **more):
    prices = {"price": price, "currency_code": "EUR", "currency_minor_unit": decimals, "price_range": span}  # fmt: skip
    return {"id": key, "name": f"Toode {key}", "type": kind, "permalink": f"{URL}{key}", "prices": prices, **more}  # fmt: skip


def wc3(key, start=None, end=None, **more):
    prices = {"price": "8", "regular_price": "10", "sale_price": "8", "on_sale": True}
    dates = {"date_on_sale_from_gmt": start, "date_on_sale_to_gmt": end}
    return {"id": key, "name": f"Toode {key}", "permalink": f"{URL}{key}", **prices, **dates, **more}  # fmt: skip


def magento(sku, last_day, **more):
    own = {"special_price": "8.000000", "special_to_date": f"{last_day} 00:00:00"}
    custom = [{"attribute_code": code, "value": value} for code, value in own.items()]
    return {"id": sku, "sku": sku, "name": sku, "price": 10, "status": 1, "type_id": "simple", "custom_attributes": custom, **more}  # fmt: skip


def priced(value, highest=None):
    lowest = {"final_price": {"value": value, "currency": "EUR"}, "regular_price": {"value": 20}}
    return {"price_range": {"minimum_price": lowest, "maximum_price": {"final_price": {"value": highest or value}}}}  # fmt: skip


ANSWERS = {
    "Shopify": (
        {"products": [shopify(1), shopify(2, status="draft"), shopify(3, status="archived"), shopify(4, published_at=None)]},
        [{"name": "Särk - S", "price": "10.00", "regular_price": "12.00", "gtin": EAN, "availability": "InStock", "options": {"Suurus": "S"}, "url": None}, {"name": "Särk - M", "availability": "OutOfStock", "group_id": "1"}],
    ),
    "Shopify's Ajax": (
        {"id": 1, "title": "Kann", "handle": "k", "price": 2490, "price_min": 2490, "variants": [{"id": 2, "option1": "Default Title", "price": 2490}]},
        [{"name": "Kann", "price": "24.90"}],
    ),
    "Shopify's GraphQL": (
        {"data": {"products": {"edges": [{"node": {"id": "gid://shopify/Product/1", "title": "Kann", "handle": "k", "onlineStoreUrl": "https://a.ee/products/k", "variants": {"nodes": [
            {"id": "gid://shopify/ProductVariant/2", "title": "Default Title", "price": {"amount": "24.9", "currencyCode": "SEK"}, "availableForSale": False}]}}}]}}},
        [{"name": "Kann", "price": "24.90", "currency": "SEK", "url": "https://a.ee/products/k", "availability": "OutOfStock"}],
    ),
    "Shopify's GraphQL, with few fields": (
        {"data": {"products": {"nodes": [
            {"id": "gid://shopify/Product/1", "title": "Peidus", "publishedAt": None, "variants": {"nodes": [{"price": "1"}]}},
            {"id": "gid://shopify/Product/2", "title": "Pann", "variants": {"nodes": [{"price": "10"}, {"price": "12"}]}},
            {"id": "gid://shopify/Product/3", "title": "Pott", "priceRangeV2": {"minVariantPrice": {"amount": "5"}, "maxVariantPrice": {"amount": "5"}}}]}}},
        [{"name": "Pann", "price": "10.00", "is_from_price": True}, {"name": "Pott", "price": "5.00", "is_from_price": False}],
    ),
    "Shopify's bulk operation": (
        """{"id": "gid://shopify/Product/1", "title": "Särk", "status": "ACTIVE"}
        {"id": "gid://shopify/ProductVariant/11", "title": "S", "price": "10.00", "__parentId": "gid://shopify/Product/1"}
        {"id": "gid://shopify/Product/2", "title": "Vana", "status": "DRAFT"}
        {"id": "gid://shopify/ProductVariant/21", "title": "S", "price": "1.00", "__parentId": "gid://shopify/Product/2"}
        {"url": "https://a.ee/1.jpg", "__parentId": "gid://shopify/Product/1"}
        {"id": "gid://shopify/ProductVariant/12", "title": "M", "price": "11.00", "__parentId": "gid://shopify/Product/1"}""",
        [{"name": "Särk - S", "price": "10.00"}, {"name": "Särk - M", "price": "11.00"}],
    ),
    "wc/v3, with older variations and extensions": (
        [wc3(1, price="6"), wc3(2, price="10", on_sale=False), wc3(3, type="variable", variations=[4]), wc3(4, name=None, status=True, attributes=[{"name": "Suurus", "option": "M"}])],
        [{"price": "6.00"}, {"price": "10.00"}, {"name": "Toode 3 - M", "price": "8.00"}],
    ),
    "Magento's dynamic bundle": (
        {"items": [magento("A", "", type_id="bundle", custom_attributes=[{"attribute_code": "price_type", "value": "0"}])]},
        [{"sku": "A", "price": None}],
    ),
    "Magento's variants without prices": (
        {"items": [{"name": "Särk", "sku": "S", **priced(10, 12), "variants": [{"attributes": [{"code": "size", "label": s}], "product": {"sku": s}} for s in "ML"]}]},
        [{"name": "Särk", "price": "10.00", "is_from_price": True}],
    ),
    "PrestaShop's combinations": (
        {"products": [{"id": 1, "name": "Särk", "price": "10", "id_tax_rules_group": 1, "id_default_combination": 4}, {"id": 2, "name": "Vana", "price": "1", "id_tax_rules_group": 1, "active": False}]},
        [{"name": "Särk", "price": "12.40", "is_from_price": True}],
    ),
    "Wix 3, with the ids of choices": (
        {"product": {"id": "a", "name": "Särk", "options": [{"name": "Suurus", "choicesSettings": {"choices": [{"choiceId": s.lower(), "name": s} for s in "SM"]}}], "variantsInfo": {"variants": [
            {"id": s, "choices": [{"optionChoiceIds": {"choiceId": s}}], "price": {"actualPrice": {"amount": "10"}, "priceAfterDiscount": {"amount": paid}}} for s, paid in (("s", "8"), ("m", None))]}}},
        [{"name": "Särk - S", "price": "8.00", "regular_price": "10.00"}, {"name": "Särk - M", "price": "10.00", "regular_price": None}],
    ),
    "Store API": (
        [
            store_api(1, "simple", "1500", 0), store_api(2, "simple", "1500", 3), store_api(3, "grouped", "1"),
            store_api(4, "variable", "500", span={"min_amount": "500"}),
            store_api(5, "variable", "700", variations=[{"id": n, "attributes": [{"name": "Maht", "value": f"{n}l"}]} for n in (6, 7)]),
            store_api(6, "variation", "700", parent=5), store_api(9, "variation", "900", parent=8, variation="Maht: 1,5 l, Värv: must"),
        ],
        [{"price": "1500.00"}, {"price": "1.50"}, {"name": "Toode 5 - 6l", "price": "7.00"}, {"name": "Toode 9 - 1,5 l / must"}, {"name": "Toode 4", "price": "5.00", "is_from_price": True}],
    ),
    "wc/v3": (
        [wc3(1, global_unique_id=EAN, stock_status="onbackorder"), wc3(2, end="2026-03-09T21:59:59"), wc3(3, start="2026-03-11T00:00:00"), wc3(4, status="draft"),
         wc3(5, type="variable"), wc3(6, parent_id=5, name="M", attributes=[{"name": "Suurus", "option": "M"}])],
        [{"price": "8.00", "regular_price": "10.00", "gtin": EAN, "availability": "BackOrder"}, {"price": "10.00"}, {"price": "10.00"}, {"name": "Toode 5 - M", "price": "8.00"}],
    ),
    "Magento's REST": (
        {"items": [magento("A", "2026-03-10"), magento("B", "2026-03-09"), magento("C", "", status=2), magento("D", "", type_id="configurable")]},
        [{"sku": "A", "price": "8.00", "regular_price": "10.00"}, {"sku": "B", "price": "10.00"}],
    ),
    "Magento's GraphQL": (
        {"data": {"products": {"items": [
            {"name": "Kann", "sku": "K", **priced(9.899999)}, {"__typename": "BundleProduct", "name": "Komplekt", **priced(5, 15)},
            {"name": "Särk", "sku": "S", **priced(10, 12), "variants": [{"attributes": [{"code": "size", "label": s}], "product": {"sku": s, **priced(p)}} for s, p in (("M", 10), ("L", 12))]}]}}},
        [{"name": "Kann", "price": "9.90", "regular_price": "20.00", "currency": "EUR", "url": None}, {"price": "5.00", "is_from_price": True}, {"name": "Särk - M", "price": "10.00"}, {"sku": "L", "price": "12.00"}],
    ),
    "PrestaShop's listing": (
        {"products": [{"id_product": "1", "name": "Kann", "url": URL, "price": "24,90 €", "price_amount": 24.9, "regular_price": "29,90 €", "regular_price_amount": 29.9}]},
        [{"price": "24.90", "regular_price": "29.90", "currency": "EUR", "url": URL}],
    ),
    "PrestaShop's web service": (
        """<prestashop><products><product><id>1</id><id_tax_rules_group xlink:href="https://a.ee/api/1">1</id_tax_rules_group><price>20.000000</price><wholesale_price>9</wholesale_price>
        <quantity>0</quantity><condition>used</condition><active>1</active><name><language id="1">Kann</language><language id="2">Jug</language></name></product>
        <product><id>2</id><id_tax_rules_group>1</id_tax_rules_group><price>1</price><active>0</active><name>Vana</name></product></products></prestashop>""",
        [{"name": "Kann", "net_price": "20.00", "price": "24.80", "condition": "Used", "availability": None}],
    ),
    "Wix 1": (
        {"products": [
            {"id": "a", "name": "Kann", "productType": "physical", "sku": "K", "priceData": {"currency": "EUR", "price": 35, "discountedPrice": 30}, "stock": {"trackInventory": False, "inStock": True}, "productPageUrl": {"base": "https://a.ee/", "path": "/p/"}},
            {"id": "b", "name": "Peidus", "productType": "physical", "visible": False, "priceData": {"price": 1}},
            {"id": "c", "name": "Särk", "productType": "physical", "priceData": {"price": 1}, "manageVariants": True, "variants": [
                {"id": s, "choices": {"Suurus": s}, "variant": {"priceData": {"price": 12}, "visible": s != "L"}} for s in "SML"]}]},
        [{"price": "30.00", "regular_price": "35.00", "sku": "K", "url": URL, "availability": "InStock"}, {"name": "Särk - S", "price": "12.00"}, {"name": "Särk - M"}],
    ),
    "Wix 3": (
        {"product": {"id": "a", "name": "Kann", "currency": "GBP", "variantsInfo": {"variants": [{"barcode": EAN, "price": {"actualPrice": {"amount": "18.50"}, "compareAtPrice": {"amount": "20"}}}]}}},
        [{"name": "Kann", "price": "18.50", "regular_price": "20.00", "currency": "GBP", "gtin": EAN}],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", ANSWERS)
def test_answers(name):
    content, wanted = ANSWERS[name]
    assert offers(content, wanted, time=TIME, shop="a.ee") == wanted


def test_unpublished_products_are_counted():
    notes = [entry.note for entry in entries(ANSWERS["Shopify"][0])]
    assert "left out 3 draft, archived or hidden products" in notes


def spoiled(value, draw):
    """Return the value with some of its parts replaced by values of other types."""
    if draw(st.integers(0, 9)) == 9:
        return draw(st.sampled_from([None, "", "x", -1, True, [], {}, [None], {"a": {}}]))
    if isinstance(value, dict):
        return {key: spoiled(each, draw) for key, each in value.items()}
    return [spoiled(each, draw) for each in value] if isinstance(value, list) else value


PRODUCTS = [
    shopify(1), wc3(1), magento("A", ""), *ANSWERS["Store API"][0], *ANSWERS["Wix 1"][0]["products"], ANSWERS["Wix 3"][0]["product"],
    *ANSWERS["Magento's GraphQL"][0]["data"]["products"]["items"], *ANSWERS["PrestaShop's listing"][0]["products"],
]  # fmt: skip


@given(st.sampled_from(PRODUCTS), st.data())
def test_values_of_any_type_give_rows_or_messages(product, data):
    rows = FeedRows(ReadOptions()).of([Record("item 1", spoiled(product, data.draw))])
    assert all(isinstance(row, dict | str) for _, row in rows)
