"""The shops that have moved to another host. Such a shop keeps its first name."""

from collections.abc import Iterable
from typing import NamedTuple

from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import listing, read_json, write_json, writing_to


class Move(NamedTuple):
    shop: str
    # This is the origin at which the shop is now, such as `https://www.uuspood.ee`.
    home: str
    # These are all the hosts that it has moved to, written as a shop's name is.
    hosts: list[str]


def read_moves(store: Store) -> dict[str, Move]:
    """Return the move of each shop that has moved."""
    files = (read_json(path, *Move._fields) for path in listing(store.moves, "*.json"))
    return {each["shop"]: Move(*(each[name] for name in Move._fields)) for each in files}


def write_move(store: Store, move: Move) -> None:
    with writing_to(store.moves):
        store.moves.mkdir(parents=True, exist_ok=True)
        write_json(store.moves / f"{file_name(move.shop)}.json", move._asdict())


def shops_by_host(moves: Iterable[Move]) -> dict[str, str]:
    """Map each host that a shop has moved to, to the shop's name."""
    return {host: move.shop for move in moves for host in move.hosts}
