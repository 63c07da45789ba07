"""Discriminants for wide, sparse, imbalanced and weakly labelled data."""

from leastwise.learn.discriminants._fisher import FisherDiscriminant
from leastwise.learn.discriminants._least_squares import LeastSquaresLDA, LeastSquaresLDACV
from leastwise.learn.discriminants._side_information import SideInformationLDA
from leastwise.learn.discriminants._uncorrelated import UncorrelatedLDA

__all__ = [
    "FisherDiscriminant",
    "LeastSquaresLDA",
    "LeastSquaresLDACV",
    "SideInformationLDA",
    "UncorrelatedLDA",
]
