#!/usr/bin/env python3
"""Times the template's transform in each language, and the sandbox's boundary.

Each plugin is made by `samovar plugin new` outside the repository. A rate is rows divided by the
time that the run's summary gives for the step, on one copy: the median of three runs.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from race import RELEASE_BINARY
from workloads import WORKLOADS, Json, calculate

BINARY = os.environ.get("SAMOVAR", RELEASE_BINARY)
LANGUAGES = ["rust", "c", "go", "javascript", "python"]
EMAILS = 1_000_000
ORDERS = 5_000_000

ECHO = """
use samovar_sdk::{Fields, Input, Output, Plan, Result, Setup, Spread, Step, StepType, Transform};

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Echo {}

impl Step for Echo {
    type Config = Self;

    fn new(config: Self, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = setup.fields();
        Ok((Plan::transform(0..fields.len(), Spread::Any, Fields::produced(fields.to_vec())), config))
    }
}

impl Transform for Echo {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        output.emit(0, input.batch);
        Ok(())
    }
}

samovar_sdk::pack! { "echo" => StepType::transform::<Echo>() }
"""


def samovar(*arguments: str) -> str:
    done = subprocess.run([BINARY, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stderr


def write_chain(reader: Json, steps: list[tuple[str, Json]], plugins: list[str]) -> None:
    chain = [("csv-input", reader), *steps, ("discard", {})]
    listed = [
        {"name": f"s{n}", "type": kind, "config": config, "connections": [f"s{n + 1}"] * (kind != "discard")}
        for n, (kind, config) in enumerate(chain)
    ]
    Path("pipeline.json").write_text(json.dumps({"plugins": plugins, "steps": listed}))


def step_seconds() -> float:
    """The time of the step after the reader."""
    summary = samovar("run", "pipeline.json", "--threads", "1").splitlines()
    return float(next(line for line in summary if line.startswith("s1 ")).split()[-2])


def processor_seconds() -> float:
    before = os.times()
    samovar("run", "pipeline.json")
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def transform_rate(step: tuple[str, Json], plugins: list[str]) -> str:
    # The filter reads the new field, so that no step can skip making it.
    write_chain({"path": "emails.csv"}, [step, ("filter", {"where": "domain is not null"})], plugins)
    return f"{EMAILS / statistics.median(step_seconds() for _ in range(3)) / 1e6:.2g} million"


def compare_languages(languages: list[str]) -> None:
    addresses = (f"user.{n}@Mail{n % 997}.Example.com\n" for n in range(EMAILS))
    Path("emails.csv").write_text("email\n" + "".join(addresses))
    print("| language | rows a second | size | first load |\n|---|--:|--:|--:|")
    built_in = transform_rate(calculate("domain", "lower(split_part(email, '@', 2))"), [])
    print(f"| built-in `calculate` | {built_in} | | |")
    for language in languages:
        samovar("plugin", "new", "--lang", language, f"in-{language}")
        samovar("plugin", "build", f"in-{language}")
        plugin = Path(f"in-{language}/plugin.wasm")
        started = time.perf_counter()
        samovar("plugin", "inspect", str(plugin))
        load = time.perf_counter() - started
        rate = transform_rate((f"in-{language}", {"field": "email"}), [str(plugin)])
        print(f"| {language} | {rate} | {plugin.stat().st_size / 1e6:.2f} MB | {load:.1f} s |", flush=True)


def measure_boundary() -> None:
    """By the processor time that ten more such steps add to a whole run, so that it counts all."""
    Path("in-rust/src/lib.rs").write_text(ECHO)
    samovar("plugin", "build", "in-rust")
    orders = WORKLOADS["clean"]
    orders.generate(ORDERS)
    seconds = []
    for count in (1, 11):
        write_chain(orders.reader(), [("echo", {})] * count, ["in-rust/plugin.wasm"])
        seconds.append(statistics.median(processor_seconds() for _ in range(5)))
    print(f"\nnine columns in and out: {(seconds[1] - seconds[0]) / 10 / ORDERS * 1e9:.1f} ns a row")


def main() -> None:
    languages = sys.argv[1:] or LANGUAGES
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["SAMOVAR_CACHE_DIR"] = folder
        compare_languages(languages)
        if "rust" in languages:
            measure_boundary()


if __name__ == "__main__":
    main()
