"""Changing the values of a TOML text, while each comment stays with what it is about."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AbstractTable, Comment, Key, Null, Table, Whitespace


def rewritten(text: str, wanted: Mapping[str, Any]) -> str:
    """Return TOML for `wanted` that keeps the comments, order and layout of `text`."""
    document = tomlkit.parse(text)
    tables = list(_headed_tables(document))
    headings = [_take_heading(above) for above in (document, *(table.value for table in tables))]
    _update(document, wanted)
    for table, heading in zip(tables, headings, strict=False):
        table.trivia.indent = heading + table.trivia.indent
    return tomlkit.dumps(document) + headings[-1]


def _headed_tables(container: Container) -> Iterator[Table]:
    for _, item in container.body:
        if isinstance(item, Table):
            yield from () if item.is_super_table() else [item]
            yield from _headed_tables(item.value)


def _take_heading(container: Container) -> str:
    """Cut off the comments that touch the next header, which tomlkit counts to the table before."""
    body, heading = container.body, ""
    end = next((i for i, entry in enumerate(body) if _has_header(*entry)), len(body))
    for kind in Comment, Whitespace:
        while end and isinstance(item := body[end - 1][1], kind):
            end -= 1
            heading, body[end] = item.as_string() + heading, (None, Null())
    return heading


def _has_header(key: Key | None, item: object) -> bool:
    return isinstance(item, Table) and not (key and key.is_dotted())


def _update(table: MutableMapping[str, Any], wanted: Mapping[str, Any]) -> None:
    for old, new in zip(list(table), wanted, strict=False):
        is_replaced = old not in wanted and new not in table
        if is_replaced and isinstance(table, AbstractTable) and _are_alike(table[old], wanted[new]):
            _rename(table, old, new)
    for key in [key for key in table if key not in wanted]:
        del table[key]
    for key, value in wanted.items():
        present = table.get(key)
        if isinstance(value, dict) and isinstance(present, dict):
            _update(present, value)
        elif _as_lists(present) != _as_lists(value):
            table[key] = value


def _are_alike(old: object, new: object) -> bool:
    """Tell whether two tables agree on most keys, as one that was renamed does with itself."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    return 2 * sum(_as_lists(old[key]) == _as_lists(new.get(key)) for key in old) > len(old)


def _rename(parent: AbstractTable, old: str, new: str) -> None:
    """Rename it in place, for which tomlkit has no public way."""
    table = parent[old]
    if not isinstance(table, AbstractTable) or (
        isinstance(table, Table) and table.is_super_table()
    ):
        return  # Dotted keys are written anew.
    length = len(table.value.body)
    parent.value._replace(old, new, table)
    del table.value.body[length:]  # The blank line that it adds.
    dict.__delitem__(parent, old)
    dict.__setitem__(parent, new, table)
    if isinstance(table, Table):
        table.name = new
        table.invalidate_display_name()


def _as_lists(value: object) -> object:
    return list(map(_as_lists, value)) if isinstance(value, list | tuple) else value
