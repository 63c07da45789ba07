"""What a batch of reports adds up to."""

from array import array
from collections import Counter
from collections.abc import Mapping

import numpy as np

from leastwise._types import FloatArray
from leastwise.inspection._measures import Check
from leastwise.inspection._report import Report


class Tally:
    """The verdicts of a batch, and each check's failures and values."""

    def __init__(self, checks: Mapping[str, Check]) -> None:
        self.checks = checks
        self.verdicts: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.values = {name: array("d") for name in checks}

    def add(self, report: Report) -> None:
        self.verdicts[report.status] += 1
        self.failures.update(report.out_of_tolerance)
        for name, value in report.values.items():
            self.values[name].append(self.checks[name].comparable(value))


def capability(values: FloatArray, low: float | None, high: float | None) -> tuple[float, float]:
    """Return Cp and Cpk from the sample's standard deviation; NaN where one is not defined."""
    deviation = np.std(values, ddof=1) if len(values) > 1 and np.ptp(values) > 0 else np.nan
    if np.isnan(deviation):
        return np.nan, np.nan
    margins = [
        sign * (limit - values.mean())
        for sign, limit in ((-1, low), (1, high))
        if limit is not None
    ]
    spread = sum(margins) / 2 if len(margins) == 2 else np.nan
    return float(spread / (3 * deviation)), float(min(margins, default=np.nan) / (3 * deviation))
