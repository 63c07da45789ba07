"""Time leastwise beside its strongest peers: ``python -m benches [SUITE[.CASE]]...``.

A suite is a module of this package, and a case is one of its ``bench_*`` functions.
"""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

# Before NumPy loads: every library gets one thread, and OpenBLAS its best kernel.
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
# Importing adelie would otherwise pin every later thread to one core.
os.environ["OMP_PROC_BIND"] = "FALSE"
for handicap in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(handicap, None)


def main(wanted):
    modules = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    suites = [name for name in modules if not name.startswith("_") and name != "harness"]
    if len(wanted) != 1:
        # A process each, so that no suite inherits the state of another's heap.
        for request in wanted or suites:
            subprocess.run([sys.executable, "-m", "benches", request], check=True)
        return
    suite, _, prefix = wanted[0].partition(".")
    if suite not in suites:
        sys.exit(f"no suite {suite!r}: choose from {', '.join(suites)}")

    harness = import_module("benches.harness")
    harness.print_heading(suite)
    for name, case in vars(import_module(f"benches.{suite}")).items():
        if name.startswith(f"bench_{prefix}"):
            try:
                case()
            except (harness.Unavailable, ModuleNotFoundError) as reason:
                harness.report(name, f"skipped: {reason}")


if __name__ == "__main__":
    main(sys.argv[1:])
