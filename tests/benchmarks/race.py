#!/usr/bin/env python3
"""Times Samovar beside DuckDB and Polars on the same work, and checks that it writes the same rows.

Samovar is timed as a whole process, with its commit's fsync; the peers are timed without Python's
start-up, and do not sync. Runs alternate, and each figure is the median after one warm-up.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
from workloads import WORKLOADS, Workload

RELEASE_BINARY = Path(__file__).resolve().parents[2] / "target/release/samovar"


def run_duckdb(workload: Workload, output: Path, order: str = "") -> None:
    source = f"read_csv('in.csv', header = true, auto_detect = false, columns = {workload.sql_types()})"
    duckdb.sql(f"copy ({workload.sql.format(source=source)} {order}) to '{output}'")


def run_polars(workload: Workload, output: Path) -> None:
    frame = workload.polars(pl.scan_csv("in.csv", schema=workload.polars_types()))
    frame.sink_csv(output, datetime_format="%Y-%m-%d %H:%M:%S")


def run_samovar(binary: Path, output: Path) -> None:
    subprocess.run([binary, "run", "pipeline.json", "--quiet", "--var", f"output={output}"], check=True)


def digest(workload: Workload, path: str) -> object:
    """A hash of a file's values, and of their order where the work has one."""
    order = "row_number() over ()" if workload.ordered else "0"
    source = f"read_csv('{path}', header = true, all_varchar = {not workload.has_floats()})"
    rows = f"select {order} as place, * from {source}"
    return duckdb.sql(f"select count(*), sum(hash(rows)) from ({rows}) rows").fetchall()


def race(workload: Workload, binary: Path, runs: int) -> dict[str, float]:
    racers: dict[str, Callable[[Path], None]] = {
        "duckdb": partial(run_duckdb, workload),
        "polars": partial(run_polars, workload),
        "samovar": partial(run_samovar, binary),
    }
    times: dict[str, list[float]] = {name: [] for name in racers}
    for _ in range(runs + 1):
        for name, racer in racers.items():
            output = Path(f"{name}.csv")
            output.unlink(missing_ok=True)
            started = time.perf_counter()
            racer(output)
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--binary", type=Path, default=RELEASE_BINARY)
    parser.add_argument("--scale", type=float, default=1, help="multiplies each workload's rows")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    binary, all_agree = arguments.binary.resolve(), True

    print(f"DuckDB {duckdb.__version__}, Polars {pl.__version__}, {os.cpu_count()} cores\n")
    print("| workload | rows | input | DuckDB | Polars | Samovar | ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in arguments.workloads:
        workload = WORKLOADS[name]
        rows = round(workload.rows * arguments.scale)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            workload.generate(rows)
            Path("pipeline.json").write_text(json.dumps(workload.pipeline()))
            medians = race(workload, binary, arguments.runs)
            if workload.checked_by:
                run_duckdb(workload, Path("duckdb.csv"), workload.checked_by)
            agrees = digest(workload, "samovar.csv") == digest(workload, "duckdb.csv")
            megabytes = Path("in.csv").stat().st_size / 1e6
        ratio = min(medians["duckdb"], medians["polars"]) / medians["samovar"]
        seconds = " | ".join(f"{median:.2f} s" for median in medians.values())
        verdict = f"{ratio:.1f}" if agrees else "WRONG OUTPUT"
        print(f"| {name} | {rows:,} | {megabytes:.0f} MB | {seconds} | {verdict} |", flush=True)
        all_agree &= agrees
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
