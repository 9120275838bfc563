"""Times a warm run, and /healthz and cancel while plugins spin on every core.

cargo test --release -p samovar --test suite server::plugins   # builds the stamp plugin
python3 tests/benchmarks/server.py
"""

import http.client
import json
import os
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

TARGET = Path(__file__).resolve().parents[2] / "target"
TOKEN = secrets.token_urlsafe()
PROJECT = "/api/projects/default"

SMALL = """steps:
- name: read
  type: csv-input
  config: { path: in.csv, fields: [{ name: n, type: integer }] }
  connections: [keep]
- { name: keep, type: filter, config: { where: n > 10 }, connections: [end] }
- { name: end, %s }
"""
SPIN = """steps:
- { name: one, type: generate, config: { fields: [{ name: n }], rows: [[1]] }, connections: [spin] }
- { name: spin, type: stamp, config: { spin: true }, connections: [drop] }
- { name: drop, type: discard }
"""


class Client:
    def __init__(self, address: str) -> None:
        self.connection = http.client.HTTPConnection(address)

    def send(self, method: str, path: str, body: bytes = b"") -> Any:
        self.connection.request(method, path, body, {"Authorization": f"Bearer {TOKEN}"})
        response = self.connection.getresponse()
        text = response.read()
        assert response.status < 300, text
        return json.loads(text) if text.startswith(b"{") else text


def timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - started) * 1000


def report(what: str, times: list[float]) -> None:
    median, worst = statistics.median(times), max(times)
    print(f"{what:<44} median {median:6.2f} ms   worst {worst:6.2f} ms   of {len(times)}")


def warm_runs(client: Client) -> None:
    def run(name: str) -> None:
        ended = client.send("POST", f"{PROJECT}/pipelines/{name}/runs?wait=true")
        assert ended["status"] == "succeeded" and ended["steps"][2]["rows_in"] == 89, ended

    rows = "n,name\n" + "".join(f"{n},name {n}\n" for n in range(100))
    client.send("PUT", f"{PROJECT}/files/in.csv", rows.encode())
    ends = {"discard": "type: discard", "file": "type: csv-output, config: { path: out.csv }"}
    for name, end in ends.items():
        client.send("PUT", f"{PROJECT}/pipelines/{name}", (SMALL % end).encode())
        times = [timed(run, name) for _ in range(550)]
        report(f"100 CSV rows, a filter, {name}", times[50:])


def under_spin(client: Client, spinners: int) -> None:
    def spin() -> str:
        path = "/api/runs/" + str(client.send("POST", f"{PROJECT}/pipelines/spin/runs")["id"])
        while not any(step["rows_in"] for step in client.send("GET", path)["steps"][1:2]):
            time.sleep(0.02)
        return path

    client.send("PUT", "/api/plugins/stamp", (TARGET / "tmp/stamp.wasm").read_bytes())
    client.send("PUT", f"{PROJECT}/pipelines/spin", SPIN.encode())
    runs = [spin() for _ in range(spinners)]
    health, answers, stops = [], [], []
    for _ in range(30):
        for _ in range(20):
            time.sleep(0.003)
            health.append(timed(client.send, "GET", "/healthz"))
        run = runs.pop(0)
        answers.append(timed(client.send, "POST", f"{run}/cancel"))
        stops.append(answers[-1] + timed(client.send, "GET", f"{run}?wait=true"))
        assert client.send("GET", run)["status"] == "cancelled"
        runs.append(spin())
    report(f"/healthz, {spinners} plugins spinning", health)
    report("cancel, until it answers", answers)
    report("cancel, until the run reads as cancelled", stops)


def main() -> None:
    spinners = 2 * (os.cpu_count() or 1)
    # Not in /tmp, which may be in memory, where syncing costs nothing.
    with tempfile.TemporaryDirectory(dir=TARGET) as data:
        options = ["--data", data, "--listen", "127.0.0.1:0", "--concurrency", str(spinners)]
        server = subprocess.Popen(
            [TARGET / "release/samovar", "serve", *options],
            env={**os.environ, "SAMOVAR_ADMIN_TOKEN": TOKEN},
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            assert server.stderr
            client = Client(server.stderr.readline().strip().split("//")[1])
            warm_runs(client)
            under_spin(client, spinners)
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    main()
