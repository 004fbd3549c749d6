"""The verdicts that crawls leave in the store."""

from datetime import datetime

from shopsift.records import Verdict, as_row, as_text, now
from shopsift.store.files import read_json, write_json, writing_to
from shopsift.store.folder import Store, file_name, time_of


def write_verdict(store: Store, crawl_id: str, verdict: Verdict) -> None:
    folder = store.verdicts / file_name(verdict.shop)
    ending = {"crawl_id": crawl_id, "ended_at": as_text(now())}
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / f"{crawl_id}.json", ending | as_row(verdict))


def last_complete_crawls(store: Store) -> dict[str, datetime]:
    """For each shop, when its last complete crawl with offers began."""
    began = {}
    for folder in store.verdicts.glob("*/"):
        for path in sorted(folder.glob("*.json"), reverse=True):
            verdict = read_json(path, "shop", "complete", "offers", "crawl_id")
            if verdict["complete"] and verdict["offers"]:
                began[verdict["shop"]] = time_of(verdict["crawl_id"])
                break
    return began
