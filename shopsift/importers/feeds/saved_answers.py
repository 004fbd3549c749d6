"""Makes rows of the products in a saved answer of a shop platform's API."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Any

from shopsift.extract.apis import magento, prestashop, shopify, wix, woocommerce_saved
from shopsift.extract.apis.listed import Listed
from shopsift.extract.html.document import NOWHERE
from shopsift.records import Role, fields_with

_PLATFORMS = (shopify, magento, prestashop, wix)
_FIELDS = (*fields_with(Role.READ), "url", "group_id")
_MOST_OPTIONS = 3


def is_api_product(item: dict[str, Any]) -> bool:
    return (
        woocommerce_saved.is_product(item)
        or shopify.is_in_parts(item)
        or any(each.is_product(item) for each in _PLATFORMS)
    )


class SavedAnswers:
    """Reads one file's products, with the sales that held at `time`."""

    def __init__(self, time: datetime) -> None:
        self._time, self._woocommerce = time, woocommerce_saved.SavedProducts()
        self._shopify = shopify.ProductsInParts()

    def rows(self, item: dict[str, Any]) -> list[dict[str, Any]]:
        """Return a product's rows. Raise `UnpublishedError` or `InputError` if it has none."""
        if shopify.is_in_parts(item):
            self._shopify.add(item)
            return []
        platform = next((each for each in _PLATFORMS if each.is_product(item)), None)
        read = platform.saved_offers if platform else self._woocommerce.offers
        return list(map(_row, read(item, self._time)))

    def last_rows(self) -> Iterator[dict[str, Any]]:
        """Yield the rows of the products that had to wait for the end of the file."""
        return map(_row, chain(self._woocommerce.rest(), self._shopify.rest(self._time)))


def _row(listed: Listed) -> dict[str, Any]:
    offer = listed.offer
    row = {"id": listed.id} | {field: getattr(offer, field) for field in _FIELDS}
    row |= {"is_from_price": True} if offer.is_from_price else {}
    # Most answers do not say which shop gave them, so their relative links lead nowhere.
    row |= {field: None for field in ("url", "image_url") if str(row[field]).startswith(NOWHERE)}
    if offer.price or not offer.net_price:
        del row["net_price"]
    else:
        del row["price"]
    # The choices are added to the name again, as they are in any table.
    choices = list((offer.options or {}).items())
    if len(choices) <= _MOST_OPTIONS:
        row["name"] = offer.name.removesuffix("".join(f" {value}" for _, value in choices))
    for number, (label, value) in enumerate(choices[:_MOST_OPTIONS], start=1):
        row |= {f"option{number}": value, f"option{number}_name": label}
    return row
