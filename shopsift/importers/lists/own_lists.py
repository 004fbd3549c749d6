"""Which of the own shop's lists a new one replaces.

Such a list never goes stale, so a doubt cannot be left to time, as it is with other shops' lists.
The file's name and day count for nothing here.
"""

from collections.abc import Sequence

from shopsift.importers.lists.history import History
from shopsift.importers.lists.succession import Reading

# Two files list one range if they share this much of the smaller one.
_SHARED = 1 / 3
# A file with less than this share of a list's number of offers only corrects that list.
_LEAST_SIZE = 1 / 2


def replaced_by(version: Reading, earlier: Sequence[Reading], history: History) -> list[Reading]:
    """Return the earlier lists of the version's range, with the corrections that they have had."""
    sizes = {each: size for each in earlier if (size := history.still_held(each, version))}

    def is_alike(each: Reading, other: Reading) -> bool:
        least = _SHARED * min(sizes[each], other.offers)
        # Another program's export may give the same articles other codes, and so other ids.
        return history.kept(other, [each])[each] >= least or history.namesakes(other, each) >= least

    lists = [each for each in sizes if is_alike(each, version)]
    if not lists or version.offers < _LEAST_SIZE * max(sizes[each] for each in lists):
        return []
    largest = max(lists, key=sizes.__getitem__)
    return [each for each in sizes if each in lists or is_alike(each, largest)]
