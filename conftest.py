"""Settings and fixtures for the tests and for the examples in docstrings."""

import os
from pathlib import Path

import hypothesis
import matplotlib
import pytest

import leastwise

matplotlib.use("agg")
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Return the folder of real data sets, or skip the test."""
    default = Path(__file__).parent.parent / "shared" / "data"
    folder = Path(os.environ.get("LEASTWISE_DATA", default)).resolve()
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}: set LEASTWISE_DATA")
    return folder


@pytest.fixture(autouse=True)
def _leave_no_trace():
    threads = leastwise.get_num_threads()
    yield
    leastwise.set_num_threads(threads)
    from matplotlib import pyplot

    pyplot.close("all")
