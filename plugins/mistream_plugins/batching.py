"""Batches rows of equal size. Nothing is padded to fit a neighbour, so no row's result can depend on one."""

from collections.abc import Iterator, Sequence


def same_size(sizes: Sequence[int], budget: int, rows: int | None = None) -> Iterator[list[int]]:
    """The places of equal, non-zero sizes, in groups of `rows` if given, or whose total stays near `budget`."""
    groups: dict[int, list[int]] = {}
    for place, size in enumerate(sizes):
        if size:
            groups.setdefault(size, []).append(place)
    for size, places in groups.items():
        step = rows or budget // size + 1
        for start in range(0, len(places), step):
            yield places[start : start + step]
