"""Keys that a JSON or YAML object gives twice, of which parsers keep only the last."""

from typing import Any

from offscope.data.columns import find_columns


def join_keys(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """The object, with lists under one key joined. ValueError if a text or label would be lost."""
    joined = dict(pairs)
    if len(joined) == len(pairs):
        return joined
    joined = {}
    for key, value in pairs:
        earlier = joined.setdefault(key, value)
        if earlier is value:
            continue
        if isinstance(earlier, list) and isinstance(value, list):
            joined[key] = earlier + value  # not in place: a YAML alias may share the list
        elif earlier != value and (find_columns([key]) or isinstance(earlier, list | dict)):
            raise ValueError(f"the key {key!r:.60} is given twice, with different values")
        else:
            joined[key] = value
    return joined
