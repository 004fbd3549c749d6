"""Reads saved answers of WooCommerce's Store API and of its REST API, wc/v3.

Variations come in answers of their own, so a file may have a product, its variations, or both.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from shopsift.errors import InputError
from shopsift.extract.apis import woocommerce
from shopsift.extract.apis.listed import Listed, UnpublishedError
from shopsift.extract.apis.values import (
    as_list,
    at,
    is_between,
)
from shopsift.extract.html.document import NOWHERE
from shopsift.extract.variants.variant import (
    as_price,
    as_text,
    dicts_in,
)

_DECIMALS = 6


def is_product(item: dict[str, Any]) -> bool:
    is_rest = item.keys() >= {"regular_price", "permalink"} and bool(
        item.keys() & {"date_on_sale_from", "on_sale", "stock_status"}
    )
    return "id" in item and (is_rest or at(item, "prices", "currency_minor_unit") is not None)


class SavedProducts:
    """Reads one file's products. Call `rest` after the last one."""

    def __init__(self) -> None:
        # These are the variable products by id: what their variations need, and their own offers.
        self._parents: dict[str, tuple[dict[str, Any] | None, list[Listed]]] = {}
        # In older releases a variation does not name its product, which lists its id instead.
        self._parent_ids: dict[str, str] = {}
        self._with_variations: set[str] = set()
        self._unpublished: set[str] = set()

    def offers(self, item: dict[str, Any], time: datetime) -> list[Listed]:
        key = as_text(item["id"])
        self._parent_ids |= dict.fromkeys(map(as_text, as_list(item.get("variations"))), key)
        named = as_text(item.get("parent") or item.get("parent_id"))
        parent_id = named or self._parent_ids.get(key, "")
        is_published = item.get("status", True) in ("publish", True)
        if not is_published or item.get("is_password_protected") or parent_id in self._unpublished:
            self._unpublished.add(key)
            raise UnpublishedError
        item = {"permalink": NOWHERE} | (item if "prices" in item else _from_rest(item, time))
        if item.get("type") == "variation":
            return self._variation(item, parent_id)
        whole = woocommerce.whole_offers(item, NOWHERE, None)
        if item.get("type") == "variable" and whole:
            self._parents[key] = woocommerce.parent_of(item, NOWHERE), whole
            return []
        # A group's members are products of their own.
        return [] if item.get("type") == "grouped" else whole

    def rest(self) -> Iterator[Listed]:
        """Yield one offer for each variable product of which the file has no variation."""
        for key, (_, whole) in self._parents.items():
            yield from whole if key not in self._with_variations else ()

    def _variation(self, item: dict[str, Any], parent_id: str) -> list[Listed]:
        self._with_variations.add(parent_id)
        key = as_text(item["id"])
        parent, whole = self._parents.get(parent_id, (None, []))
        if not (parent and key in parent["options"]):
            named = {**item, "name": whole[0].offer.name if whole else item.get("name")}
            choices = item.get("choices") or [
                {"name": label, "value": value}
                for label, value in re.findall(
                    r"(?:^|, )([^:,]+): (.*?)(?=, [^:,]+: |$)", as_text(item.get("variation"))
                )
            ]
            page = as_text(item["permalink"]).partition("?")[0]
            variations = [{"id": key, "attributes": choices}]
            if not (
                parent := woocommerce.parent_of(
                    named | {"permalink": page, "variations": variations}, NOWHERE
                )
            ):
                raise InputError("it is a variation whose product is not in the file")
            parent |= {"is_alone": not choices, "sku": whole[0].offer.sku if whole else None}
        return woocommerce.variation_offers(item | {"parent": parent_id}, parent, NOWHERE, None)


def _from_rest(item: dict[str, Any], time: datetime) -> dict[str, Any]:
    """Return a product of wc/v3 as the Store API would give it at `time`."""
    usual, sale = as_price(item["regular_price"]), as_price(item.get("sale_price"))
    zone = "_gmt" if "date_on_sale_to_gmt" in item else ""
    dates = [item.get(f"date_on_sale_{end}{zone}") for end in ("from", "to")]
    is_on_sale = is_between(time.astimezone(UTC) if zone else time, *dates)
    price = as_price(item.get("price")) or usual
    # Extensions may change `price`, so it is overruled only by a sale's dates.
    if usual and sale and (any(dates) or not item.get("price")):
        price = min(sale, usual) if is_on_sale else usual
    choices = [
        {"name": each.get("name"), "value": each["option"]}
        for each in dicts_in(item.get("attributes"))
        if "option" in each
    ]
    kind = item.get("type") or ("variation" if choices else "simple")
    status = item.get("stock_status")
    return item | {
        "type": kind,
        # A variation's own name is only its choices.
        "name": None if kind == "variation" else item.get("name"),
        "choices": choices,
        "images": item.get("images") or [item.get("image")],
        "prices": {
            "price": price and int(price.scaleb(_DECIMALS)),
            "regular_price": usual and int(usual.scaleb(_DECIMALS)),
            "currency_minor_unit": _DECIMALS,
            # A variable product has the lowest of its variations' prices, and hides the others.
            "price_range": kind == "variable",
        },
        "is_on_backorder": status == "onbackorder",
        **({"is_in_stock": status != "outofstock"} if status else {}),
    }
