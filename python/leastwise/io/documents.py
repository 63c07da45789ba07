"""Versioned TOML documents, checked against a schema."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec
import msgspec.inspect

from leastwise._types import FilePath
from leastwise.io.text import read_text


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table of a document. Unknown keys are refused by name."""


Schema = TypeVar("Schema", bound=Section)


def read_document(path: FilePath, schema: type[Schema], *, version: int) -> Schema:
    """Read a file whose ``version`` key must be `version`, and whose other keys fit `schema`."""
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    if "version" not in content:
        raise ValueError(f"{path} must start with `version = {version}`")
    if (found := content.pop("version")) != version:
        raise ValueError(
            f"{path} has version {found!r}, but this release reads `version = {version}`"
        )
    return check_section(content, schema, where=str(path))


def write_document(path: FilePath, document: Section, *, version: int) -> None:
    """Write a file that `read_document` reads."""
    Path(path).write_bytes(
        msgspec.toml.encode({"version": version, **msgspec.to_builtins(document)})
    )


def check_section(content: object, schema: type[Schema], *, where: str) -> Schema:
    """Convert parsed TOML to `schema`, or say what is wrong with it and `where`."""
    try:
        return msgspec.convert(content, schema)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`")
        raise ValueError(f"{where}: {problem}{_choices(schema, problem)}") from None


def _choices(schema: type[Section], problem: str) -> str:
    """List what a misspelt option may be, which msgspec's message leaves out."""
    described = msgspec.inspect.type_info(schema)
    for table in getattr(described, "types", [described]):
        for field in getattr(table, "fields", ()):
            if problem.endswith(f"`{field.name}`") and isinstance(
                field.type, msgspec.inspect.LiteralType
            ):
                return f"; choose from {', '.join(map(repr, field.type.values))}"
    return ""
