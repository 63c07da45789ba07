"""The HTML pages that commands write, in which users' text stays text."""

from typing import Any

from leastwise.io.results import legible_name


def render(template: str, **values: Any) -> bytes:
    """Fill one of this package's templates."""
    import jinja2

    loader = jinja2.PackageLoader("leastwise.cli", ".")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.filters["filename"] = legible_name
    templates.filters["number"] = lambda x, style=".6g": (
        "\N{EN DASH}" if x is None or x != x else format(x, style)
    )
    return templates.get_template(template).render(values).encode(errors="replace")
