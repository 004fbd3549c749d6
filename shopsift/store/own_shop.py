"""The setting that says which of the store's shops is the user's own."""

from shopsift.errors import StoreError
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, read_json, write_json, writing_to


def own_shop(store: Store) -> str | None:
    """Return the name of the user's own shop, or None if none has been chosen."""
    if not (path := _path(store)).exists():
        return None
    if not isinstance(shop := read_json(path, "shop")["shop"], str | None):
        raise StoreError(f"{path} is damaged: restore or delete it")
    return shop


def set_own_shop(store: Store, shop: str | None) -> None:
    """Remember the user's own shop. None forgets it."""
    with writing_to(path := _path(store)):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, {"shop": shop})


def _path(store: Store) -> StorePath:
    return store.root / "report" / "own-shop.json"
