"""From links between offers to products."""

from collections.abc import Iterable
from dataclasses import dataclass

from shopsift.dedup.products.record import Link, Record
from shopsift.dedup.products.traits import differ


@dataclass(eq=False, slots=True)
class _Cluster:
    members: list[str]
    gtin: str | None
    # For each shop with an offer here, its SKU if any.
    skus: dict[str, str | None]

    def conflicts_with(self, other: "_Cluster", link: Link) -> bool:
        if differ(self.gtin, other.gtin):
            return True
        for shop in other.skus.keys() & self.skus.keys():
            ours, theirs = self.skus[shop], other.skus[shop]
            # Two offers of a shop are one on that shop's own evidence, never by way of another's.
            own_evidence = link.left.shop == link.right.shop == shop
            if differ(ours, theirs) or not own_evidence:
                return True
        return False

    def absorb(self, other: "_Cluster") -> None:
        self.members += other.members
        self.gtin = self.gtin or other.gtin
        for shop, sku in other.skus.items():
            self.skus[shop] = self.skus.get(shop) or sku


def cluster(links: Iterable[Link], *, careful: bool) -> dict[str, str]:
    """Each linked offer's id -> the lowest id in its product.

    With `careful`, a link is refused if it would bring two GTINs, or two of a shop's SKUs, into
    one product, however long the chain between them.
    """
    clusters: dict[str, _Cluster] = {}

    def cluster_of(record: Record) -> _Cluster:
        if record.offer_id not in clusters:
            skus = {record.shop: record.sku}
            clusters[record.offer_id] = _Cluster([record.offer_id], record.gtin, skus)
        return clusters[record.offer_id]

    for link in sorted(links, key=_strongest_first):
        both = cluster_of(link.left), cluster_of(link.right)
        smaller, larger = sorted(both, key=lambda each: len(each.members))
        if smaller is not larger and not (careful and larger.conflicts_with(smaller, link)):
            larger.absorb(smaller)
            clusters.update(dict.fromkeys(smaller.members, larger))
    lowest = {each: min(each.members) for each in set(clusters.values())}
    return {offer_id: lowest[each] for offer_id, each in clusters.items()}


def _strongest_first(link: Link) -> tuple[bool, int, str, str]:
    return link.left.shop != link.right.shop, link.reason, link.left.offer_id, link.right.offer_id
