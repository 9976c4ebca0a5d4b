"""What a first lesson costs in the browser edition, from a cold cache.

Run on a quiet machine: python benchmarks/speed_site.py SITE

SITE is a folder from `planexec site`. It is served on loopback, gzipped as a web host would. Each
trial has a new browser. The clock runs from opening the lesson's address until a diagram that the
kernel has just drawn is on screen. The stored outputs are cleared first. The same is timed in an
installed JupyterLab, whose server is already running.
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

LESSON = "notebooks/01_first_plan.ipynb"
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
    page.wait_for_function(KERNEL)
    page.evaluate("void jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    page.wait_for_function(f"!{DRAWN}")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    page.wait_for_function(DRAWN, polling=50, timeout=120_000)
    return time.perf_counter() - start


def cold(address):
    """Seconds to the first diagram. It returns once the whole lesson has run."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        start = time.perf_counter()
        page.goto(address)
        seconds = to_first_diagram(page, start)
        Notebook(page).wait_for_kernel()
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        return seconds


def trial(address, sent):
    sent.clear()
    seconds = cold(f"{address}run/lab/index.html?path={LESSON}")
    with TemporaryDirectory() as folder, planexec_lab(Path(folder)) as lab:
        installed = cold(f"{lab.base}lab/tree/{LESSON}?token={lab.token}")
    return {
        "Fetched, gzipped, MB": sum(packed for packed, _ in sent) / 1e6,
        "Fetched, not compressed, MB": sum(plain for _, plain in sent) / 1e6,
        "First diagram, s": seconds,
        "The same, installed, s": installed,
        "Ratio": seconds / installed,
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
