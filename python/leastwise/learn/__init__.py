"""scikit-learn estimators for discriminants, subspaces and regression."""

from leastwise.learn.discriminants import (
    FisherDiscriminant,
    LeastSquaresLDA,
    LeastSquaresLDACV,
    SideInformationLDA,
    UncorrelatedLDA,
)
from leastwise.learn.regression import ConstrainedRidge, RobustRegression
from leastwise.learn.subspaces import (
    FarthestSubspaceClassifier,
    LocalNMF,
    LocalNMFLDA,
    NearestFarthestSubspaceClassifier,
    NearestSubspaceClassifier,
    SmoothLDA,
    SmoothLPP,
    SmoothNPE,
    SmoothPCA,
    SmoothRegression,
)

__all__ = [
    "ConstrainedRidge",
    "FarthestSubspaceClassifier",
    "FisherDiscriminant",
    "LeastSquaresLDA",
    "LeastSquaresLDACV",
    "LocalNMF",
    "LocalNMFLDA",
    "NearestFarthestSubspaceClassifier",
    "NearestSubspaceClassifier",
    "RobustRegression",
    "SideInformationLDA",
    "SmoothLDA",
    "SmoothLPP",
    "SmoothNPE",
    "SmoothPCA",
    "SmoothRegression",
    "UncorrelatedLDA",
]
