"""Linear regression under constraints, and in spite of outliers."""

from leastwise.learn.regression._ridge import ConstrainedRidge
from leastwise.learn.regression._robust import RobustRegression

__all__ = ["ConstrainedRidge", "RobustRegression"]
