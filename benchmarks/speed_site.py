"""What a first lesson costs in the browser edition, from a cold cache.

Run on a quiet machine: python benchmarks/speed_site.py SITE

SITE is a folder from `planexec site`. It is served on loopback, gzipped as a web host would. Each
trial has a new browser. The clock runs from opening the lesson's address until a diagram that the
kernel has just drawn is on screen. The stored outputs are cleared first. The same is timed in an
installed JupyterLab, whose server is already running. Then the next lesson is opened beside it.
"""

import argparse
import gzip
import shutil
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "browser"))

import site_driver
from jupyterlab_driver import KERNEL, Notebook, chromium, planexec_lab

LESSON, NEXT = "notebooks/01_first_plan.ipynb", "notebooks/02_plans_as_data.ipynb"
DRAWN = "[...document.querySelectorAll('.jp-OutputArea-output img')].some(it => it.naturalWidth)"


def compressing(site, sent):
    """A handler that notes each reply's size in `sent`, as (gzipped, plain)."""
    packed = {
        file: gzip.compress(file.read_bytes(), 6) for file in site.rglob("*") if file.is_file()
    }

    class Handler(site_driver.Quiet):
        def do_GET(self):  # noqa: N802
            file = Path(self.translate_path(self.path))
            if file not in packed:
                return super().do_GET()
            sent.append((len(packed[file]), file.stat().st_size))
            self.send_response(200)
            self.send_header("Content-Type", self.guess_type(file))
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(packed[file])))
            self.send_header("Cache-Control", "max-age=600")
            self.end_headers()
            return self.wfile.write(packed[file])

    return Handler


def to_first_diagram(page, start):
    page.wait_for_function(KERNEL, polling=50)
    page.evaluate("void jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    page.wait_for_function(f"!{DRAWN}")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    page.wait_for_function(DRAWN, polling=50, timeout=120_000)
    return time.perf_counter() - start


def cold(address, sent=()):
    """Seconds to the first diagram, the lesson's fetches, and seconds to open the next."""
    with chromium() as browser:
        notebook = Notebook(browser.new_page(viewport={"width": 1280, "height": 1000}))
        start = time.perf_counter()
        notebook.page.goto(address)
        first = to_first_diagram(notebook.page, start)
        notebook.wait_for_kernel()
        fetched, start = list(sent), time.perf_counter()
        notebook.switch_to(NEXT)
        return first, fetched, time.perf_counter() - start


def trial(address, sent):
    sent.clear()
    seconds, fetched, following = cold(f"{address}run/lab/index.html?path={LESSON}", sent)
    with TemporaryDirectory() as folder, planexec_lab(Path(folder)) as lab:
        installed, _, _ = cold(f"{lab.base}lab/tree/{LESSON}?token={lab.token}")
    return {
        "Fetched, gzipped, MB": sum(packed for packed, _ in fetched) / 1e6,
        "Fetched, not compressed, MB": sum(plain for _, plain in fetched) / 1e6,
        "First diagram, s": seconds,
        "The same, installed, s": installed,
        "Ratio": seconds / installed,
        "The next lesson, ready to run, s": following,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--trials", type=int, default=5)
    args, sent = parser.parse_args(), []
    with TemporaryDirectory() as scratch:
        site = shutil.copytree(args.site, Path(scratch, "course"))
        site_driver.make_drivable(site)
        with site_driver.served(site, compressing(site, sent)) as address:
            trials = [trial(address, sent) for _ in range(args.trials)]
    print("| | Median | Range |\n|---|---|---|")
    for name in trials[0]:
        values = [each[name] for each in trials]
        print(f"| {name} | {median(values):.1f} | {min(values):.1f} to {max(values):.1f} |")


if __name__ == "__main__":
    main()
