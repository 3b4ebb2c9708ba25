#!/usr/bin/env python3
"""Scores the C files of --repro-dir against the fault injector. docs/faults.md gives the method."""

import argparse
import fnmatch
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import support

sys.path.insert(0, str(support.SOURCE / "scripts"))
import score_faults  # noqa: E402

DRIVER_FOLDER = next((path.parent for name, path in support.DRIVERS.items() if name != "default"), None)
BENCH = score_faults.Bench(support.BUILD.resolve(), DRIVER_FOLDER)
CANNOT_RUN = 77
LONGEST_RUN = 120
WORKS = "fails with the fault and passes without"


def faults_without_threads():
    faults = [fault for fault in BENCH.faults() if not fault.racing and fault.area != "thread"]
    return [fault for fault in faults if BENCH.driver_of(fault.setting)]


def judge_file(fault, source):
    program = source.with_suffix(".out")
    command = ["cc", "-Wall", "-Werror", source, "-o", program, "-lOpenCL"]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode != 0:
        return "does not compile: " + built.stderr
    faulty, sound = (BENCH.run([program], fault.setting, name, LONGEST_RUN).status for name in (fault.name, "none"))
    if faulty in (0, CANNOT_RUN) or sound != 0:
        return f"exits with {faulty} with the fault and with {sound} without"
    return WORKS


def judge(fault, folder):
    """By the first C file that a fixed test writes for the fault's requirement."""

    def files():
        # A file's name goes on with a function, which tells it from that of a longer id.
        named = re.compile(re.escape(fault.requirement) + r"-(cl[A-Z]|[a-z]+_)")
        return sorted(path for path in folder.glob("*.c") if named.match(path.name))

    options = ["--jobs", "1", "--timeout-scale", "0.2", "--repro-dir", folder, "--exclude", "random_programs*"]
    options += ["--core"] * fault.setting.core
    BENCH.run([support.SUITE, *options, fault.requirement], fault.setting, fault.name, LONGEST_RUN, lambda _: files())
    return judge_file(fault, files()[0]) if files() else "has no file"


def score(faults, folder):
    with ThreadPoolExecutor(2) as pool:
        outcomes = pool.map(lambda fault: judge(fault, folder / fault.name), faults)
        return dict(zip((fault.name for fault in faults), outcomes, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="faults to try, such as 'fill.*' (default: all)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the C files in this new folder")
    arguments = parser.parse_args()
    faults = [
        each for each in faults_without_threads() if any(fnmatch.fnmatch(each.name, p) for p in arguments.patterns)
    ]
    with tempfile.TemporaryDirectory() as folder:
        outcomes = score(faults, (arguments.keep or Path(folder)).resolve())
    for name, outcome in outcomes.items():
        if outcome != WORKS:
            print(f"{name}: {outcome}")
    print(f"{list(outcomes.values()).count(WORKS)} of {len(outcomes)} faults have a C file that {WORKS}.")


if __name__ == "__main__":
    main()
