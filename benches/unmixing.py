"""Unmixing beside plain NNLS. The error is the worst fraction's, in points (95th percentile)."""

import numpy as np
from scipy.optimize import nnls

from benches.harness import data_folder, race, scaling
from leastwise.unmixing import unmix


def aroclors():
    path = data_folder() / "aroclor" / "standards.csv"
    profiles = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 159))
    return profiles / profiles.sum(axis=1, keepdims=True)


def mixtures(standards, count, limit=0.0):
    """Return samples with 5% noise and a foreign peak of 10% each, and their true fractions."""
    random = np.random.default_rng(count)
    fractions = random.dirichlet(np.ones(len(standards)), count)
    samples = fractions @ standards * random.normal(1, 0.05, (count, standards.shape[1]))
    samples[np.arange(count), random.integers(standards.shape[1], size=count)] += 0.1
    return np.where(samples < limit, 0, samples), fractions


def error(amounts, case):
    worst = np.abs(amounts / amounts.sum(axis=1, keepdims=True) - case[1]).max(axis=1)
    return 100 * np.percentile(worst, 95)


def bench_unmix():
    standards = aroclors()
    columns = np.ascontiguousarray(standards.T)
    peers = {"a loop of nnls": lambda case: np.array([nnls(columns, row)[0] for row in case[0]])}
    for job, count, limit in (
        ("10,000 samples", 10_000, 0),
        ("10,000 samples, limit 0.2% of the total", 10_000, 0.002),
        ("one sample", 1, 0),
    ):
        race(
            f"Unmix {job}",
            [mixtures(standards, count, limit)],
            lambda case, limit=limit: unmix(case[0], standards, detection_limits=limit).amounts,
            peers,
            error=error,
        )


def bench_threads():
    standards = aroclors()
    samples, _ = mixtures(standards, 10_000)
    scaling("Unmix 10,000 samples", [samples], lambda batch: unmix(batch, standards))
