"""The columns of a laboratory's table, by their headings."""

import re
from collections.abc import Sequence

from leastwise.io.tables import Table

# As `heading` spells them, the most telling first.
SAMPLE = (
    *("sampleid", "sample", "samplename", "syssamplecode", "fieldsampleid", "clientsampleid"),
    *("standard", "source", "aroclor", "labsampleid", "name", "id"),
    *("样品编号", "样品名称", "样品"),
)
ANALYTE = (
    *("analyte", "analytename", "congener", "peak", "compound", "chemicalname", "chemical"),
    *("parameter", "parametername"),
    *("化合物", "化合物名称", "检测项目", "分析物"),
)
RESULT = (
    "result",
    "resultvalue",
    "concentration",
    "conc",
    "value",
    "amount",
    "area",
    "检测结果",
    "浓度",
)
LIMIT = (
    *("limit", "detectionlimit", "lod", "mdl", "edl", "dl", "methoddetectionlimit"),
    *("reportinglimit", "reportingdetectionlimit", "rl", "mrl", "loq", "pql", "检出限"),
)
UNIT = ("unit", "units", "resultunit", "resultunits", "parameterunits", "单位")
TOTAL = ("total", "totals", "sum", "grandtotal", "合计", "总计")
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
