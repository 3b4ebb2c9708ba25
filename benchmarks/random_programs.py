"""Soaks a device, and reports the rate of checked calls and how the workers' memory develops."""

import argparse
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

SAMPLES = 10


def workers_memory(supervisor: int) -> str:
    """Each worker's process id and resident size. A new id means that a fault cost the last one."""
    listed = subprocess.run(
        ["ps", "-o", "pid=,rss=", "--ppid", str(supervisor)], capture_output=True, text=True, check=False
    )
    return ", ".join(f"{pid}: {int(kib) >> 10} MiB" for pid, kib in map(str.split, listed.stdout.splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="test_unified_svm")
    parser.add_argument("seconds", type=float)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for the suite, such as --bridge")
    arguments = parser.parse_args()

    with tempfile.TemporaryFile("w+", errors="replace") as output:
        start = time.monotonic()
        soak = subprocess.Popen([arguments.suite, "--soak", str(arguments.seconds), *arguments.options], stdout=output)
        while soak.poll() is None:
            try:
                soak.wait(arguments.seconds / SAMPLES)
            except subprocess.TimeoutExpired:
                print(f"{time.monotonic() - start:6.0f} s  {workers_memory(soak.pid)}", flush=True)
        output.seek(0)
        printed = output.read()

    print(printed, end="")
    totals = re.search(r"^Soak: .* (\d+) checked calls, in ([\d.]+) s", printed, re.MULTILINE)
    if totals is None:
        raise SystemExit("the suite ran no random programs")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    calls = int(totals[1])
    print(f"{calls / max(float(totals[2]), 0.1):.0f} checked calls a second")
    print(f"{calls / (usage.ru_utime + usage.ru_stime):.0f} for each second of CPU time")


if __name__ == "__main__":
    main()
