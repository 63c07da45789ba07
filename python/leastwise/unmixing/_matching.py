"""Which peaks of the samples are which of the standards.

Names that are equal match. PCB congeners match by number, and where either side resolves what the
other does not, its peaks are summed.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise._types import FloatArray
from leastwise.io._congeners import congeners, peak_name
from leastwise.unmixing._names import Named, Names, listed

# What a peak consists of: congeners, or else just its name.
Parts = frozenset[Any]


@dataclass(frozen=True)
class Matching:
    """The peaks to fit, and the columns of each table that go into them."""

    peaks: Names | None
    sample_columns: Names | None
    standard_columns: Names | None
    """All that belong to the standards' mass."""
    sample_sums: dict[int, tuple[list[int], FloatArray]] | None = None
    """By peak: the sample columns in it, and for each of those which congeners it holds."""
    standard_sums: list[list[int]] | None = None

    def measured(self, values: FloatArray, limits: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the values and limits at the peaks. A sum that lacks a part is not measured."""
        if self.sample_sums is None:
            return values, limits
        limits = np.broadcast_to(limits, values.shape)
        firsts = [columns[0] for columns, _ in self.sample_sums.values()]
        sums, summed_limits = values[:, firsts], limits[:, firsts]
        for peak, (columns, holds) in self.sample_sums.items():
            if len(columns) > 1:
                parts, own = values[:, columns], limits[:, columns]
                is_there = ~np.isnan(parts)
                total = np.where((parts > 0) & ~(parts < own), parts, 0.0).sum(axis=1)
                limit = np.nansum(own * is_there, axis=1)
                is_whole = (np.einsum("ij,jk->ik", is_there, holds) == 1).all(axis=1)
                sums[:, peak] = np.where(is_whole, total, np.nan)
                summed_limits[:, peak] = np.where(total > 0, np.minimum(limit, total), limit)
        return sums, summed_limits

    def profiles(self, whole: FloatArray) -> FloatArray:
        """Return the standards at the peaks, from all their `standard_columns`."""
        if self.standard_sums is None:
            return whole
        return np.column_stack([whole[:, columns].sum(axis=1) for columns in self.standard_sums])


def match(samples: Named, standards: Named, *, drop: bool) -> Matching:
    """Match by name, in the samples' order. Without names on both sides, match by position."""
    if samples.peaks is None or standards.peaks is None:
        return Matching(samples.peaks or standards.peaks, samples.peaks, standards.peaks)
    if set(samples.peaks) == set(standards.peaks):
        return Matching(samples.peaks, samples.peaks, samples.peaks)

    bare = any(map(congeners, (*samples.peaks, *standards.peaks)))
    parts: dict[Hashable, Parts] = {
        n: congeners(n, bare=bare) or _alone(n) for n in (*samples.peaks, *standards.peaks)
    }
    reported = frozenset().union(*(parts[name] for name in samples.peaks))
    missing = [n for n in standards.peaks if not (parts[n] & reported or congeners(n, bare=bare))]
    whole = tuple(n for n in standards.peaks if n not in missing or standards.holds_numbers(n))
    home: dict[Hashable, int] = {}
    for place, name in enumerate(whole):
        for part in parts[name]:
            if (other := home.setdefault(part, place)) != place:
                raise ValueError(f"the standards' peaks {listed([whole[other], name])} overlap")
    columns = tuple(name for name in samples.peaks if parts[name] <= home.keys())
    extra = [name for name in samples.peaks if not parts[name] <= home.keys()]
    if not columns or ((extra or missing) and not drop):
        sides = {"only the samples have": extra, "only the standards have": missing}
        found = "; ".join(f"{side} {listed(names)}" for side, names in sides.items() if names)
        remedy = '. Correct the names, or set unmatched to "drop"' if columns else ""
        raise ValueError(f"the peaks do not match: {found or 'there are none'}{remedy}")

    own = [parts[name] for name in columns]
    peaks, sample_sums, standard_sums = (
        list[Hashable](),
        dict[int, tuple[list[int], FloatArray]](),
        [],
    )
    for group, members in _groups(own, {part: parts[whole[at]] for part, at in home.items()}):
        holds = np.array([[part in own[at] for part in group] for at in members], float)
        if holds.any(axis=0).all():
            sample_sums[len(peaks)] = members, holds
            standard_sums.append(sorted({home[part] for part in group}))
            peaks.append(columns[members[0]] if len(members) == 1 else peak_name(group))
    if not peaks:
        raise ValueError(
            "the peaks do not match: the standards sum congeners that the samples lack"
        )
    return Matching(tuple(peaks), columns, whole, sample_sums, standard_sums)


def _alone(name: Hashable) -> Parts:
    """Wrap a name, so that no number passes for a congener."""
    return frozenset([(name,)])


def _groups(
    columns: list[Parts], unresolved: dict[Hashable, Parts]
) -> list[tuple[Parts, list[int]]]:
    """Return the finest peaks that both sides can form, each with the columns that go into it.

    `unresolved` has the standards' peak for each part. A column that is made of whole peaks of the
    standards stands alone. Any other is joined by all that it shares one with.
    """

    def closure(parts: Parts) -> Parts:
        return frozenset().union(*(unresolved[part] for part in parts))

    groups: dict[int, tuple[Parts, list[int]]] = {}
    taken: set[int] = set()
    for first, parts in enumerate(columns):
        if first not in taken and (group := closure(parts)) != parts:
            members: list[int] = []
            while members != (found := [at for at, other in enumerate(columns) if other & group]):
                members, group = found, closure(frozenset().union(*(columns[at] for at in found)))
            groups[members[0]] = group, members
            taken.update(members)
    groups |= {at: (parts, [at]) for at, parts in enumerate(columns) if at not in taken}
    return [groups[first] for first in sorted(groups)]
