"""Check which columns LightGBM's lists of categories belong to.

The file has one nameless list for each pandas category column, in column order. The columns that it
marks as categorical may be others: an ordered category is not marked, and plain integers can be.
"""

import re
from collections.abc import Mapping, Sequence

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?|true|false")


def is_certain(
    text: str, lists: Sequence[Sequence[str]], owners: Sequence[int], stated: Mapping[int, Sequence[str]]
) -> bool:
    """Whether the lists fit the columns at `owners`, and no other pairing could pass unnoticed.

    `stated` holds the lists that the plan gives, by their columns' places.
    """
    match = re.search(r"^feature_infos=(.*)$", text, re.MULTILINE)
    seen = match[1].split() if match else []

    def fits(place: int, values: Sequence[str]) -> bool:
        return list(stated.get(place, values)) == list(values) and _are_codes(seen[place], len(values))

    if len(owners) != len(lists) or not all(map(fits, owners, lists)):
        return False
    if all(list(values) == list(map(str, range(len(values)))) for values in lists):
        return True  # Each value is its own code, so every pairing gives the same scores.
    # Words in a column that is read as numbers are refused, so only a list of numbers can go astray.
    numeric = [all(map(_NUMBER.fullmatch, values)) for values in lists]
    ways = [1] + [0] * len(lists)  # The pairings of the first so many lists with the columns so far.
    for place in range(len(seen)):
        taking = [
            ways[at] if (place in owners or numeric[at]) and fits(place, values) else 0
            for at, values in enumerate(lists)
        ]
        ways = [
            took + (0 if place in stated else left) for took, left in zip([0, *taking], ways, strict=True)
        ]
    return ways[-1] == 1


def _are_codes(seen: str, count: int) -> bool:
    """Whether what training saw of a column, '[low:high]' or '-1:2:0:1', could be codes below `count`."""
    if seen == "none":
        return True
    lowest = 0 if seen.startswith("[") else -1
    values = map(float, seen.strip("[]").split(":"))
    return all(value.is_integer() and lowest <= value < count for value in values)
