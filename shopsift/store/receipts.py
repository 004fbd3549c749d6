"""Receipts, which name the verdicts and the run that were written, so that a loss can be noticed.

Nothing else names those files, and their absence alone proves nothing: a killed crawl has no
verdict, and a killed run no manifest. A receipt is written after its file, so a kill in between
raises no false alarm.
"""

from collections.abc import Iterable
from contextlib import suppress

from shopsift.errors import StoreError
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to


def run_receipt(store: Store) -> StorePath:
    return store.receipts / "run.json"


def verdict_receipts(store: Store) -> dict[StorePath, StorePath]:
    """Map each shop's receipt to the folder of its verdicts."""
    paths = listing(store.receipts / "verdicts", "*.json")
    return {path: store.verdicts / path.name.removesuffix(".json") for path in paths}


def note_run(store: Store, folder: StorePath) -> None:
    """Note the newest run. The earlier ones are of no more use, and are deleted in time."""
    _write(run_receipt(store), [folder.name])


def note_verdicts(store: Store, folder: StorePath) -> None:
    """Note the verdicts in one shop's folder. One that has been lost stays noted."""
    receipt = store.receipts / "verdicts" / f"{folder.name}.json"
    names = {path.name for path in listing(folder, "*.json")}
    with suppress(StoreError):  # A receipt that is missing or damaged is begun anew.
        names.update(read_receipt(receipt))
    _write(receipt, names)


def read_receipt(receipt: StorePath) -> list[str]:
    names = read_json(receipt, "names")["names"]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise StoreError(f"{receipt} is damaged: its names must be a list of texts")
    return names


def _write(receipt: StorePath, names: Iterable[str]) -> None:
    with writing_to(receipt):
        receipt.parent.mkdir(parents=True, exist_ok=True)
        write_json(receipt, {"names": sorted(names)})
