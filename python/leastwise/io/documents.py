"""Versioned TOML documents, checked against a schema."""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, get_args, get_origin

import msgspec
import msgspec.inspect

from leastwise._types import FilePath
from leastwise.io.replacing import replace_file
from leastwise.io.text import is_legible, read_text


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table of a document. Unknown keys are refused by name."""


Schema = TypeVar("Schema", bound=Section)
Migration: TypeAlias = Callable[[dict[str, Any]], None]
"""Rewrites a parsed document of one version, in place, as the next."""


def read_document(
    path: FilePath, schema: type[Schema], migrations: Sequence[Migration] = ()
) -> Schema:
    """Read a file of any version so far. The first of the `migrations` starts from version 1."""
    return check_section(migrated(read_toml(path), path, migrations), schema, where=str(path))


def read_toml(path: FilePath) -> str:
    """Return a document's text. Version 1 could be Windows-1252; later ones are Unicode."""
    if is_legible(text := read_text(path)):
        return text
    if _parsed(text, path).get("version") == 1:
        return read_text(path, "cp1252")
    raise ValueError(f"{path} is not UTF-8, as TOML must be: save it with that encoding")


def _parsed(text: str, path: FilePath) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None


def migrated(text: str, path: FilePath, migrations: Sequence[Migration]) -> dict[str, Any]:
    """Return a document's tables as the newest version has them, without its ``version``."""
    content, newest = _parsed(text, path), len(migrations) + 1
    if "version" not in content:
        raise ValueError(f"{path} must start with `version = {newest}`")
    if isinstance(found := content.pop("version"), str):
        raise ValueError(f"{path} must give its version as a number, without quotes")
    if found not in range(1, newest + 1):
        raise ValueError(
            f"{path} has version {found!r}, but this release reads up to `version = {newest}`"
        )
    for migrate in migrations[int(found) - 1 :]:
        migrate(content)
    return content


def write_document(path: FilePath, document: object, *, version: int, like: str = "") -> None:
    """Write a file that `read_document` reads. See `document_text`."""
    replace_file(Path(path), document_text(document, version=version, like=like).encode())


def document_text(document: object, *, version: int, like: str = "") -> str:
    """Return TOML that keeps the comments, order and layout of the text that it is `like`."""
    from leastwise.io._comments import rewritten

    return rewritten(like, {"version": version, **msgspec.to_builtins(document)})


def check_section(content: Any, schema: type[Schema], *, where: str) -> Schema:
    """Convert parsed TOML to `schema`, or say what is wrong with it and `where`."""
    try:
        return msgspec.convert(content, schema)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`")
    # msgspec does not say which of a table's named entries is wrong, so try each.
    for field in msgspec.structs.fields(schema) if isinstance(schema, type) else ():
        if get_origin(field.type) is dict and f"`{field.name}[...]" in problem:
            for name, entry in content[field.name].items():
                inside = f"{where}, [{field.name}.{name}]"
                check_section(entry, get_args(field.type)[1], where=inside)
    raise ValueError(f"{where}: {problem}{_choices(schema, problem)}")


def _choices(schema: type[Section], problem: str) -> str:
    """List what a misspelt option may be, which msgspec's message leaves out."""
    described = msgspec.inspect.type_info(schema)
    choices: list[object] = []
    for table in getattr(described, "types", [described]):
        if problem.endswith(f"`{getattr(table, 'tag_field', None)}`"):
            choices.append(getattr(table, "tag", None))
        for field in getattr(table, "fields", ()):
            if problem.endswith(f"`{field.name}`"):
                choices += getattr(field.type, "values", ())
    return f"; choose from {', '.join(map(repr, dict.fromkeys(choices)))}" if choices else ""
