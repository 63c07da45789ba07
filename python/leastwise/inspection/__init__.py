"""Measurements from camera images: sub-pixel calipers, and recipes that judge parts.

Images are arrays of shape (rows, columns), or with colour channels last. Grey uint8, uint16,
float32 and float64 are read in place. Points are (x, y) = (column, row).
"""

from leastwise.inspection._camera import Camera, GridMarks
from leastwise.inspection._capability import Capability, capability
from leastwise.inspection._edges import EdgePairs, Edges, find_edge_pairs, find_edges
from leastwise.inspection._features import Polarity, Select, find_circle, find_ellipse, find_line
from leastwise.inspection._recipe import Recipe
from leastwise.inspection._report import Flaw, PointFit, Pose, Report
from leastwise.inspection._studies import GaugeStudy, gauge_study
from leastwise.io.images import read_image

__all__ = [
    "Camera",
    "Capability",
    "EdgePairs",
    "Edges",
    "Flaw",
    "GaugeStudy",
    "GridMarks",
    "PointFit",
    "Polarity",
    "Pose",
    "Recipe",
    "Report",
    "Select",
    "capability",
    "find_circle",
    "find_edge_pairs",
    "find_edges",
    "find_ellipse",
    "find_line",
    "gauge_study",
    "read_image",
]
