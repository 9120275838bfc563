#!/usr/bin/env python3
"""Measures what examples/clean.yaml costs: time to start, and peak memory as its input grows."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from race import RELEASE_BINARY
from workloads import WORKLOADS

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BINARY = os.environ.get("SAMOVAR", RELEASE_BINARY)


def run(source: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = [BINARY, "run", "clean.yaml", "--quiet"]
    variables = ["--var", f"input={source}", "--var", f"output={Path.cwd() / 'out.csv'}"]
    started = time.perf_counter()
    # A child forked from Python would count Python's own memory as its peak.
    subprocess.run(["/usr/bin/time", "--output=peak", "--format=%M", *command, *variables], check=True)
    return time.perf_counter() - started, int(Path("peak").read_text()) * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Where it stands, it would also load any example plugin that has been built.
        shutil.copy(EXAMPLES / "clean.yaml", folder)
        os.environ["SAMOVAR_CACHE_DIR"] = folder
        print(f"first run ever: {run(EXAMPLES / 'orders.csv')[0]:.1f} s")
        warm = statistics.median(run(EXAMPLES / "orders.csv")[0] for _ in range(50))
        print(f"warm run: {warm * 1000:.0f} ms")
        for rows in (5_000_000, 50_000_000):
            WORKLOADS["clean"].generate(rows)
            seconds, peak = run(Path("in.csv").resolve())
            print(f"{rows:,} rows: {seconds:.1f} s, peak {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
