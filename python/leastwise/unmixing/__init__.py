"""Which known sources make up a sample, in what fractions, and what they leave unexplained."""

from leastwise.unmixing._result import Unmixing
from leastwise.unmixing._unmix import unmix

__all__ = ["Unmixing", "unmix"]
