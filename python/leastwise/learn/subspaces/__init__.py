"""Subspace classifiers, local NMF and spatially smooth models."""

from leastwise.learn.subspaces._classifiers import (
    FarthestSubspaceClassifier,
    NearestFarthestSubspaceClassifier,
    NearestSubspaceClassifier,
)
from leastwise.learn.subspaces._nmf import LocalNMF, LocalNMFLDA
from leastwise.learn.subspaces._smooth import (
    SmoothLDA,
    SmoothLPP,
    SmoothNPE,
    SmoothPCA,
    SmoothRegression,
)

__all__ = [
    "FarthestSubspaceClassifier",
    "LocalNMF",
    "LocalNMFLDA",
    "NearestFarthestSubspaceClassifier",
    "NearestSubspaceClassifier",
    "SmoothLDA",
    "SmoothLPP",
    "SmoothNPE",
    "SmoothPCA",
    "SmoothRegression",
]
