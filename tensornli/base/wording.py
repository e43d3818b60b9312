"""Counts in messages."""


def plural(count: int, noun: str) -> str:
    """Writes a count with its noun, which takes an `s` unless the count is 1.

    >>> plural(1, "seed"), plural(2500, "pair")
    ('1 seed', '2,500 pairs')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
