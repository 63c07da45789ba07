"""How long the editor and a watched folder keep their users waiting."""

import io
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

import leastwise
from benches.harness import Unavailable, data_folder, report
from leastwise.inspection import Recipe, read_image
from tests.inspection import scenes

# From the page's own clock: an edit, until the frame after the one that shows its results.
_TIMED_EDIT = """async (edit) => {
    const { commit, state } = await import("./static/store.js");
    const { withValue } = await import("./static/tables.js");
    const start = performance.now();
    commit(withValue(state.tables, ...edit));
    await new Promise((resolve) => new MutationObserver((_, observer) => {
        if (!state.isBusy) resolve(observer.disconnect());
    }).observe(document.body, { attributes: true }));
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    if (state.refusal) throw new Error(state.refusal);
    return performance.now() - start;
}"""


def _washers():
    return sorted((data_folder() / "geometry" / "washers").glob("*.png"))


def _plates(folder):
    """The plate, enlarged to 3 megapixels."""
    for number in range(11):
        source = data_folder() / "parts" / "plate" / f"{('Teach', 1, 3)[number % 3]}.png"
        Image.open(source).resize((2048, 1536), Image.BICUBIC).save(folder / f"{number}.bmp")
        yield folder / f"{number}.bmp"


def _processor_ms():
    """Return what the server in this process and the browser under it have used so far."""
    own = psutil.Process()
    browser = [child for child in own.children(recursive=True) if "chrom" in child.name()]
    return 1000 * np.array([time.process_time(), sum(sum(p.cpu_times()[:2]) for p in browser)])


def _spread(milliseconds):
    return f"{np.median(milliseconds):.0f} ms, at worst {max(milliseconds):.0f} ms"


def bench_edit():
    from tests.editor.driver import CHROMIUM, chromium, editing

    if CHROMIUM is None:
        raise Unavailable("no chromium")
    leastwise.set_num_threads(2)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        parts = {"washers": _washers()[:11], "plates": list(_plates(Path(folder)))}
        for name, images in parts.items():
            taught = Recipe.teach(read_image(images[0]))
            edits = {
                "a tolerance": ["checks", next(iter(taught.checks)), "tolerance"],
                "a feature": ["features", next(iter(taught.features)), "search_px"],
            }
            with editing(browser, Path(folder, "part.toml"), images) as editor:
                for edit, keys in edits.items():
                    before = _processor_ms()
                    times = [
                        editor.page.evaluate(_TIMED_EDIT, [keys, 6 + n / 10]) for n in range(10)
                    ]
                    server, page = (_processor_ms() - before) / len(times)
                    used = f"processor: server {server:.0f} ms, browser {page:.0f} ms"
                    report(f"Edit {edit}, master and ten {name}", f"{_spread(times)}; {used}")
    leastwise.set_num_threads(1)


@contextmanager
def _watched(folder):
    """Give the process, and a function that writes an image and times its verdict in ms."""
    (folder / "lot").mkdir()
    command = "-m leastwise measure recipe.toml lot --watch --json --output a.csv --report a.html"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *command.split()], cwd=folder, **pipes) as process:

        def deliver(number, data):
            (folder / "lot" / f"{number}.png").write_bytes(data)
            closed = time.perf_counter()
            assert f"{number}.png".encode() in process.stdout.readline()
            return 1000 * (time.perf_counter() - closed)

        try:
            yield process, deliver
        finally:
            process.terminate()


def bench_watch():
    washers = _washers()[:41]
    with tempfile.TemporaryDirectory() as folder:
        Recipe.teach(read_image(washers[0])).save(Path(folder, "recipe.toml"))
        with _watched(Path(folder)) as (_, deliver):
            times = [deliver(number, path.read_bytes()) for number, path in enumerate(washers)]
    report("Closing a washer's PNG file, to its verdict", _spread(times[1:]))


def bench_watch_memory():
    buffer = io.BytesIO()
    Image.fromarray(scenes.photograph(scenes.washer(bore=72), seed=0, noise=0)).save(buffer, "PNG")
    with tempfile.TemporaryDirectory() as folder:
        scenes.load(Path(folder), scenes.WASHER)
        with _watched(Path(folder)) as (process, deliver):
            for first, last in (0, 1000), (1000, 10_000):
                times = [deliver(number, buffer.getvalue()) for number in range(first, last)]
                size = psutil.Process(process.pid).memory_info().rss / 2**20
                report(f"Watching {last:,} failing parts", f"{size:.0f} MiB; {_spread(times[1:])}")
