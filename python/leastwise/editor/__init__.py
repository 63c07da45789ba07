"""The page behind ``leastwise edit``, on which a recipe is made by looking and clicking.

The page, in ``static``, holds the tables and their undo history. Python measures and saves them.
"""

from leastwise.editor._server import serving
from leastwise.editor._workbench import Workbench

__all__ = ["Workbench", "serving"]
