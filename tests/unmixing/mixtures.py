"""Standards, real and made up, and noisy mixtures of them."""

import numpy as np


def made_up_standards(sources=4, peaks=120):
    """Return overlapping ragged profiles; the last five peaks are in none of them."""
    centers = np.linspace(0.15, 0.8, sources)[:, None]
    humps = np.exp(-(((np.linspace(0, 1, peaks) - centers) / 0.2) ** 2))
    profiles = humps * np.random.default_rng(0).lognormal(0, 0.8, peaks)
    profiles[:, -5:] = 0
    return profiles / profiles.sum(axis=1, keepdims=True)


def mix(standards, count, *, seed=0, fractions=None, noise=0.05):
    """Return samples that total about 100, and their true fractions."""
    random = np.random.default_rng(seed)
    if fractions is None:
        fractions = random.dirichlet(np.ones(len(standards)), count)
    clean = 100 * np.broadcast_to(fractions, (count, len(standards))) @ standards
    return clean * (1 + noise * random.normal(size=clean.shape)), fractions


def worst_errors(result, fractions):
    """Return each sample's largest error in a fraction, in percentage points."""
    return 100 * np.abs(result.fractions - fractions).max(axis=-1)
