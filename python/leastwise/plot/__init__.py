"""One function per picture. Each takes a result and an optional ``ax``, and returns the axes."""

from leastwise.plot._bearing import *  # noqa: F403
from leastwise.plot._geometry import fit, residuals  # noqa: F401
from leastwise.plot._inspection import overlay, roundness  # noqa: F401
from leastwise.plot._learn import *  # noqa: F403
from leastwise.plot._unmixing import *  # noqa: F403
