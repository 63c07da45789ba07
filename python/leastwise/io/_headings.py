"""The columns of a laboratory's table, by their headings."""

import re
from collections.abc import Sequence

from leastwise.io.tables import Table

# As `heading` spells them, the most telling first.
SAMPLE = (
    *("sampleid", "sample", "samplename", "syssamplecode", "fieldsampleid", "clientsampleid"),
    *("standard", "source", "aroclor", "labsampleid", "name", "id"),
)
ANALYTE = (
    *("analyte", "analytename", "congener", "peak", "compound", "chemicalname", "chemical"),
    *("parameter", "parametername"),
)
RESULT = ("result", "resultvalue", "concentration", "conc", "value", "amount", "area")
LIMIT = (
    *("limit", "detectionlimit", "lod", "mdl", "edl", "dl", "methoddetectionlimit"),
    *("reportinglimit", "reportingdetectionlimit", "rl", "mrl", "loq", "pql"),
)
UNIT = ("unit", "units", "resultunit", "resultunits", "parameterunits")
TOTAL = ("total", "totals", "sum", "grandtotal")
# Columns of yes and no.
DETECTED = ("detectflag", "detflag", "detectedflag", "detectionflag", "detected", "detect")
CENSORED = ("nondetect", "nondetectflag", "ndflag", "censored")
REPORTABLE = ("reportableresult", "reportable")
# Columns that mark the laboratory's own checks.
QUALITY_CONTROL = ("qctype", "sampletypecode", "resulttypecode", "resulttype")

_QUALIFIER = re.compile(r".*qualif.*|.*(flag|qual)s?|q")


def heading(name: str) -> str:
    """Spell a heading without its case, punctuation or unit."""
    return re.sub(r"[(\[].*[)\]]\s*$|[\W_]", "", name).casefold()


def find_all(table: Table, headings: Sequence[str]) -> list[int]:
    """Return the columns with these headings, in their order."""
    known = list(map(heading, table.header or []))
    found = [column for column, name in enumerate(known) if name in headings]
    return sorted(found, key=lambda column: headings.index(known[column]))


def find(table: Table, headings: Sequence[str]) -> int | None:
    """Return the first of those columns."""
    return next(iter(find_all(table, headings)), None)


def find_qualifiers(table: Table) -> list[int]:
    """Return the columns whose headings say that they qualify a result."""
    return [
        column
        for column, name in enumerate(map(heading, table.header or []))
        if _QUALIFIER.fullmatch(name) or name in (*DETECTED, *CENSORED, *REPORTABLE)
    ]
