"""Times usvm gate and usvm report on one run's results, and on a comparison of 50 copies of it."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

REPEATS = 5
COMPARED = 50


def measure(title: str, *command: str | Path) -> None:
    walls, cpus, peak = [], [], 0
    for _ in range(REPEATS):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise SystemExit(f"{title} failed; the results must be those of a complete run")
        walls.append(time.perf_counter() - start)
        cpus.append(usage.ru_utime + usage.ru_stime)
        peak = max(peak, usage.ru_maxrss)
    print(f"{title:<24} {statistics.median(walls):6.3f} s {statistics.median(cpus):6.3f} s CPU {peak >> 10:5} MiB")


def driver_versions(results: Path, folder: Path) -> list[Path]:
    first, rest = results.read_text(encoding="utf-8").split("\n", 1)
    header = json.loads(first)
    paths = [folder / f"{version}.jsonl" for version in range(COMPARED)]
    for path in paths:
        header["device"]["driver_version"] = path.stem
        path.write_text(json.dumps(header) + "\n" + rest, encoding="utf-8")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usvm", type=Path, help="the program")
    parser.add_argument("results", type=Path, help="a complete run")
    arguments = parser.parse_args()
    usvm, results = arguments.usvm.resolve(), arguments.results
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        gate = (usvm, "gate", results, "--baseline", folder / "baseline.txt")
        print(f"medians of {REPEATS}, on {results.stat().st_size >> 10} KiB of results")
        measure("gate --update", *gate, "--update")
        measure("gate --junit", *gate, "--junit", folder / "junit.xml")
        for form in ("text", "markdown", "csv", "html"):
            measure(f"report, {form}", usvm, "report", results, "--format", form)
        measure(f"report, html, {COMPARED} runs", usvm, "report", *driver_versions(results, folder), "--format", "html")


if __name__ == "__main__":
    main()
