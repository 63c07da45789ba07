"""Run the command line as ``python -m leastwise``."""

from leastwise.cli import main

if __name__ == "__main__":
    main()
