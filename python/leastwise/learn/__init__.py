"""scikit-learn estimators for discriminants, subspaces and regression."""

from leastwise.learn.discriminants import *  # noqa: F403
from leastwise.learn.regression import *  # noqa: F403
from leastwise.learn.subspaces import *  # noqa: F403
