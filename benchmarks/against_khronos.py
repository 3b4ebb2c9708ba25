"""Times the default run beside the Khronos suite's, on the same driver and the same bridge, and says where ours went.

Choose the driver with OCL_ICD_VENDORS. Every run starts with an empty kernel cache.
"""

import argparse
import collections
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def timed(command: list[str], **variables: str) -> tuple[float, str]:
    """The wall time, and the last line printed."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"POCL_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache} | variables
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
        return time.perf_counter() - start, done.stdout.strip().rpartition("\n")[2]


def show(name: str, runs: list[tuple[float, str]]) -> float:
    seconds = sorted(run[0] for run in runs)
    median = statistics.median(seconds)
    print(f"{name:8} {median:6.2f} s  (from {seconds[0]:.2f} to {seconds[-1]:.2f})  {runs[-1][1]}")
    return median


def show_costliest_tests(results: Path, count: int) -> None:
    seconds: dict[str, float] = collections.defaultdict(float)
    for record in map(json.loads, results.read_text(encoding="utf-8").splitlines()):
        if record["record"] == "case":
            seconds[record["test"]] += record["seconds"]
    print(f"\nOur cases took {sum(seconds.values()):.2f} s between them. A build counts for the case that needed it.")
    for test in sorted(seconds, key=seconds.__getitem__, reverse=True)[:count]:
        print(f"  {seconds[test]:6.3f} s  {test}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="test_unified_svm")
    parser.add_argument("khronos", help="Khronos's test_svm")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--jobs", help="for our suite")
    parser.add_argument("--without", action="append", default=[], help="a Khronos test that crashes on this driver")
    options = parser.parse_args()

    bridge = str(options.suite.resolve().parents[1] / "lib/usvm/libusvm_bridge.so")
    listing = subprocess.run([options.khronos, "--list"], capture_output=True, text=True, check=False).stdout
    names = [line.strip() for line in listing.splitlines() if line.startswith("\t")] if options.without else []
    theirs = [options.khronos, *(name for name in names if name not in options.without)]
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "run.jsonl")
        ours = [str(options.suite), "--bridge", "--results", str(results)] + ["--jobs", options.jobs] * bool(
            options.jobs
        )
        pairs = [(timed(ours), timed(theirs, OPENCL_LAYERS=bridge)) for _ in range(options.runs)]
        if not pairs[0][1][1].endswith("tests."):
            raise SystemExit(f"The Khronos suite did not finish: {pairs[0][1][1]}")
        ratio = show("ours", [pair[0] for pair in pairs]) / show("Khronos", [pair[1] for pair in pairs])
        print(f"ratio    {ratio:6.2f}")
        show_costliest_tests(results, 12)


if __name__ == "__main__":
    main()
