"""The package as a whole: what it loads, and how it counts threads."""

import os
import subprocess
import sys

import pytest

import leastwise


def fresh_python(code, **environment):
    inherited = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=inherited | environment, text=True).split()


def test_only_learn_and_plot_load_the_heavy_libraries():
    code = "import sys\nfrom leastwise import bearing, geometry, inspection, unmixing\n"
    code += "print(*sys.modules)"
    assert not {"sklearn", "scipy", "matplotlib", "pandas"} & set(fresh_python(code))


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"RAYON_NUM_THREADS": "3", "OMP_NUM_THREADS": "5"}, "3"),
        ({"RAYON_NUM_THREADS": "0", "OMP_NUM_THREADS": "5,2"}, "5"),
    ],
)
def test_the_thread_count_honours_the_environment(environment, expected):
    code = "import leastwise; print(leastwise.get_num_threads())"
    assert fresh_python(code, **environment) == [expected]


@pytest.mark.parametrize("count", [0, -1, 10**6])
def test_an_absurd_thread_count_is_refused(count):
    with pytest.raises(ValueError, match="threads"):
        leastwise.set_num_threads(count)
