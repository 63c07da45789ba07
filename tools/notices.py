"""Print the licence notices of the crates that are compiled into the extension module."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

# The targets for which wheels are built.
TARGETS = (
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice)", re.I)


def cargo(*arguments):
    """Return what a cargo command prints."""
    return subprocess.check_output(["cargo", *arguments, "--locked"], text=True)


def linked_crates():
    """Return the metadata of each crate, less those that only run during the build."""
    targets = [f"--target={target}" for target in TARGETS]
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *targets)
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.M))
    platforms = [f"--filter-platform={target}" for target in TARGETS]
    crates = json.loads(cargo("metadata", "--format-version=1", *platforms))["packages"]
    return [one for one in crates if one["source"] and (one["name"], one["version"]) in linked]


def notices(crate):
    """Return the crate's licence files. Of a choice that includes MIT, that one is taken."""
    folder = Path(crate["manifest_path"]).parent
    files = [path for path in sorted(folder.iterdir()) if LICENCE_FILE.match(path.name)]
    terms = crate["license"] or ""
    if "AND" not in terms and any("MIT" in path.name.upper() for path in files):
        files = [path for path in files if not re.search("apache|zlib", path.name, re.I)]
    texts = [path.read_text("utf-8").strip() for path in files if path.is_file()]
    authors = ", ".join(re.sub(r"\s*<.*>", "", author) for author in crate["authors"])
    return texts or [f"Copyright {authors or 'its authors'}. Licensed under {terms}."]


def main():
    """Print each text once, under the crates that carry it."""
    holders, wording = defaultdict(dict), {}
    for crate in linked_crates():
        for text in notices(crate):
            key = " ".join(text.split())
            holders[key][f"{crate['name']} ({crate['license']})"] = None
            wording.setdefault(key, text)
    print(
        "The extension module of leastwise includes the Rust standard library (MIT OR Apache-2.0)"
    )
    print("and the crates below. `make notices` writes this file.")
    for key, crates in holders.items():
        print("", "=" * 79, *crates, "=" * 79, "", wording[key], sep="\n")


if __name__ == "__main__":
    main()
