"""The cost of the catalogue and the report at survey size: python -m benchmarks.report OUT [ROWS].

OUT is a finished run, such as the demo's. Its galaxies are repeated under new ids in a temporary copy.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from selenium import webdriver

from phi_core.pipeline import layout
from phi_core.pipeline.storage.tables import read_provenance, read_table, write_table


def tile(out, rows):
    """Make a run look like one of `rows` targets, up to the rule `catalogue`. Copies share their results."""
    originals = read_table(out / layout.SAMPLE)["id"].to_numpy(object)
    number = np.arange(rows)
    copies = pd.DataFrame({"id": originals[number % len(originals)]})
    copies["copy"] = copies["id"].where(number < len(originals), [f"copy{each:06d}" for each in number])

    def repeated(table):
        return copies.merge(table, on="id").drop(columns="id").rename(columns={"copy": "id"})

    tables = [out / layout.SAMPLE, *out.glob("manifests/**/*.parquet"), *out.glob("population/*.parquet")]
    for path in tables:
        if "id" in (table := read_table(path)):
            write_table(path, repeated(table), read_provenance(path))
    if (truth := out / layout.MOCK_TRUTH).exists():
        repeated(pd.read_csv(truth, dtype={"id": str})).to_csv(truth, index=False)


@contextmanager
def chromium():
    """A headless browser that can reach no host, and that keeps the console's messages."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
    ]
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic"]
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    for flag in ("--headless", "--disable-gpu", "--window-size=1500,1000", *quiet, *offline, *as_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


def measure_rule(out, rule):
    process = subprocess.Popen([sys.executable, "-m", "phi_core.pipeline", rule], cwd=out)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{rule}: {usage.ru_utime + usage.ru_stime:.0f} CPU-s, {usage.ru_maxrss / 1e6:.2f} GB at most")


def measure_page(page):
    with chromium() as browser:
        start = time.perf_counter()
        browser.get(page.as_uri())
        count = browser.find_element("id", "count").text
        print(f"first view: {time.perf_counter() - start:.1f} s, showing {count}")
        for action, script in {
            "sort": "document.querySelectorAll('#catalogue th button')[6].click()",
            "search": "byId('search').value = 'copy0999'; select()",
        }.items():
            milliseconds = browser.execute_script(f"const t = Date.now(); {script}; return Date.now() - t")
            print(f"{action}: {milliseconds} ms")


def main(source, rows=100_000):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(shutil.copytree(source, Path(scratch, "out"), ignore=shutil.ignore_patterns("report")))
        tile(out, int(rows))
        for rule in ("catalogue", "report"):
            measure_rule(out, rule)
        files = [path for path in (out / layout.REPORT).parent.rglob("*") if path.is_file()]
        print(f"report: {len(files)} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
        measure_page(out / layout.REPORT)


if __name__ == "__main__":
    main(*sys.argv[1:])
