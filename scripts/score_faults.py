#!/usr/bin/env python3
"""Scores a test suite against the fault injector. docs/faults.md gives the method."""

import argparse
import enum
import fnmatch
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

SOURCE = Path(__file__).resolve().parent.parent
DEFAULT_DRIVER = Path("/etc/OpenCL/vendors/pocl.icd")
LONGEST_RUN = 900.0  # seconds
POLL_INTERVAL = 0.02


class Outcome(enum.Enum):
    CAUGHT = "caught"
    UNCHECKED = "left not run, which keeps the run from passing"
    ELSEWHERE = "caught under another id only"
    UNNOTICED = "struck, and survived"
    UNREACHED = "never struck"
    NOT_RUN = "not run, for want of a driver"


@dataclass(frozen=True)
class Setting:
    """A model file over the default driver, or else the bridge over `driver`."""

    model: str = ""
    driver: str = ""
    core: bool = False


@dataclass(frozen=True)
class Fault:
    name: str
    setting: Setting
    racing: bool

    @property
    def requirement(self) -> str:
        return self.name.partition("/")[0]

    @property
    def area(self) -> str:
        return self.name.partition(".")[0]


class Violation(NamedTuple):
    requirement: str
    case: str
    subcase: str


Enough = Callable[[frozenset[Violation]], bool]


@dataclass(frozen=True)
class Run:
    status: int
    struck: frozenset[str]
    violations: frozenset[Violation]
    unchecked: frozenset[Violation]

    @property
    def passed(self) -> bool:
        return self.status == 0


@dataclass(frozen=True)
class Bench:
    """The built layers, and the drivers to put them on."""

    build: Path
    drivers: Path | None = None

    def output_of(self, program: str, *arguments: str) -> str:
        return subprocess.run(
            [self.build / "bin" / program, *arguments], capture_output=True, text=True, check=True
        ).stdout

    def faults(self, bridge_over: str = "") -> list[Fault]:
        faults = []
        for line in self.output_of("list_faults").splitlines():
            name, *words = line.split()
            keys = {key: value for key, _, value in (word.partition("=") for word in words)}
            setting = Setting(keys.get("model", ""), keys.get("driver", ""), "core" in keys)
            if bridge_over and "portable" in keys:
                setting = Setting(driver=bridge_over)
            faults.append(Fault(name, setting, "racing" in keys))
        return sorted(faults, key=lambda fault: fault.name)

    def driver_of(self, setting: Setting) -> Path | None:
        if not setting.driver:
            return DEFAULT_DRIVER
        folder = self.drivers / setting.driver if self.drivers else None
        return folder if folder and folder.exists() else None

    def run(
        self, command: Sequence[str | Path], setting: Setting, fault: str, limit: float, enough: Enough | None = None
    ) -> Run:
        """With `enough` the program writes a results file, and is stopped once its violations satisfy that."""
        layers = ("model" if setting.model else "bridge", "faults")
        with tempfile.TemporaryDirectory() as folder:
            log, records = Path(folder, "strikes"), Path(folder, "results.jsonl")
            log.touch()
            environment = {name: value for name, value in os.environ.items() if not name.startswith("CL_")} | {
                "OCL_ICD_VENDORS": str(self.driver_of(setting)),
                "OPENCL_LAYERS": ":".join(str(self.build / f"lib/usvm/libusvm_{name}.so") for name in layers),
                "USVM_MODEL": str(SOURCE / f"expected/models/{setting.model}.json"),
                "USVM_FAULT": fault,
                "USVM_FAULT_LOG": str(log),
            }
            deadline = time.monotonic() + limit

            def should_stop() -> bool:
                return time.monotonic() > deadline or (enough is not None and enough(findings_in(records, "violated")))

            status = exit_status(
                [*command, *(["--results", str(records)] if enough else [])], environment, folder, should_stop
            )
            struck = frozenset(log.read_text().split())
            return Run(status, struck, findings_in(records, "violated"), findings_in(records, "not-run"))


def exit_status(
    command: Sequence[str | Path], environment: dict[str, str], folder: str, should_stop: Callable[[], bool]
) -> int:
    silence = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=environment, cwd=folder, stdout=silence, stderr=silence, start_new_session=True
    ) as process:
        try:
            while process.poll() is None and not should_stop():
                time.sleep(POLL_INTERVAL)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    return process.wait()


def findings_in(path: Path, verdict: str) -> frozenset[Violation]:
    whole_lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return frozenset(
        Violation(finding["requirement"], record["name"], finding["subcase"])
        for record in (json.loads(line) for line in whole_lines if f'"verdict":"{verdict}"'.encode() in line)
        for finding in record["findings"]
        if finding["verdict"] == verdict
    )


class Suite(Protocol):
    def judge(self, fault: Fault) -> Outcome: ...


class OurSuite:
    """A fault is caught by a new violation of its own requirement."""

    def __init__(self, bench: Bench, program: Path, look_elsewhere: bool = True) -> None:
        self.bench = bench
        self.program = program
        self.look_elsewhere = look_elsewhere
        self.without_fault = cache(lambda setting, tests: self.run(setting, tests, "none", lambda _: False))

    def run(self, setting: Setting, tests: tuple[str, ...], fault: str, enough: Enough) -> Run:
        options = ["--jobs", "1", "--timeout-scale", "0.2", *(["--core"] if setting.core else [])]
        return self.bench.run([self.program, *options, *tests], setting, fault, LONGEST_RUN, enough)

    def judge_by(self, fault: Fault, tests: tuple[str, ...]) -> Outcome:
        control = self.without_fault(fault.setting, tests)

        def is_caught(violations: frozenset[Violation]) -> bool:
            return any(new.requirement == fault.requirement for new in violations - control.violations)

        run = self.run(fault.setting, tests, fault.name, is_caught)
        if is_caught(run.violations):
            return Outcome.CAUGHT
        if not run.struck:
            return Outcome.UNREACHED
        if any(new.requirement == fault.requirement for new in run.unchecked - control.unchecked) and not run.passed:
            return Outcome.UNCHECKED
        is_noticed = run.violations - control.violations or (control.passed and not run.passed)
        return Outcome.ELSEWHERE if is_noticed else Outcome.UNNOTICED

    def judge(self, fault: Fault) -> Outcome:
        outcome = self.judge_by(fault, (fault.requirement,))
        if outcome in (Outcome.CAUGHT, Outcome.UNCHECKED, Outcome.ELSEWHERE) or not self.look_elsewhere:
            return outcome
        return self.judge_by(fault, ())


class ForeignSuite:
    """A fault is caught if tests that pass without it fail, crash or hang with it."""

    def __init__(self, bench: Bench, program: Path, limit: float) -> None:
        self.bench = bench
        self.program = program
        self.limit = limit
        listing = subprocess.run([program, "--list"], capture_output=True, text=True, check=False).stdout
        self.tests = [line.strip() for line in listing.splitlines() if line.startswith("\t")]
        if not self.tests:
            raise SystemExit(f"{program} --list names no tests")
        self.without_fault = cache(lambda setting, test: self.run(setting, [test], "none"))

    def run(self, setting: Setting, tests: list[str], fault: str) -> Run:
        return self.bench.run([self.program, *tests], setting, fault, self.limit)

    def judge(self, fault: Fault) -> Outcome:
        # Until a fault strikes, a run is the same as without it, so the other tests need not run.
        controls = {test: self.without_fault(fault.setting, test) for test in self.tests}
        tests = [test for test, control in controls.items() if control.passed and fault.name in control.struck]
        if not tests:
            return Outcome.UNREACHED
        return Outcome.UNNOTICED if self.run(fault.setting, tests, fault.name).passed else Outcome.CAUGHT


def score(
    bench: Bench, suite: Suite, faults: Iterable[Fault], jobs: int, verbose: bool = False
) -> dict[Fault, Outcome]:
    def judge(fault: Fault) -> tuple[Fault, Outcome]:
        outcome = suite.judge(fault) if bench.driver_of(fault.setting) else Outcome.NOT_RUN
        if verbose:
            print(f"{fault.name}: {outcome.value}", file=sys.stderr, flush=True)
        return fault, outcome

    with ThreadPoolExecutor(jobs) as pool:
        return dict(pool.map(judge, faults))


def print_score(outcomes: dict[Fault, Outcome]) -> None:
    columns = {"caught": [Outcome.CAUGHT], "unchecked": [Outcome.UNCHECKED], "other id": [Outcome.ELSEWHERE]}
    columns |= {"survived": [Outcome.UNNOTICED, Outcome.UNREACHED], "not run": [Outcome.NOT_RUN]}
    print(f"{'area':<12}" + "".join(f"{title:>10}" for title in ("faults", *columns)))
    for area in (*sorted({fault.area for fault in outcomes}), "all"):
        counts = Counter(outcome for fault, outcome in outcomes.items() if area in (fault.area, "all"))
        figures = [counts.total(), *(sum(counts[outcome] for outcome in column) for column in columns.values())]
        print(f"{area:<12}" + "".join(f"{figure:>10}" for figure in figures))
    for kind in Outcome:
        names = [fault.name for fault, outcome in outcomes.items() if outcome is kind]
        if names and kind is not Outcome.CAUGHT:
            print(f"\n{kind.value.capitalize()}:", *names, sep="\n  ")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="faults to try, such as 'fill.*' (default: all)")
    parser.add_argument("--build", type=Path, default=SOURCE / "build", help="a build with USVM_SELFTESTS=ON")
    parser.add_argument("--suite", type=Path, help="another Khronos-style binary to score")
    parser.add_argument("--drivers", type=Path, default=os.environ.get("USVM_DRIVERS"), help="a folder of ICD folders")
    parser.add_argument("--bridge-over", default="", metavar="DRIVER", help="run the portable faults on this driver")
    parser.add_argument("--limit", type=float, default=60, help="seconds after which a test of --suite has hung")
    parser.add_argument("--jobs", type=int, choices=range(1, 257), metavar="N", default=2, help="faults to try at once")
    parser.add_argument("--verbose", action="store_true", help="print each outcome as it comes")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(arguments.build.resolve(), arguments.drivers and arguments.drivers.resolve())
    if not (bench.build / "bin/list_faults").exists():
        raise SystemExit(f"{bench.build} has no fault injector; build it with -DUSVM_SELFTESTS=ON, or give --build")
    if bench.driver_of(Setting(driver=arguments.bridge_over)) is None:
        raise SystemExit(f"--drivers names no folder that holds {arguments.bridge_over}")
    if arguments.suite and not os.access(arguments.suite, os.X_OK):
        raise SystemExit(f"{arguments.suite} is not a program")
    faults = bench.faults(arguments.bridge_over)
    for pattern in arguments.patterns:
        if not fnmatch.filter([fault.name for fault in faults], pattern):
            raise SystemExit(f"no fault matches {pattern}; {bench.build}/bin/list_faults prints them all")
    chosen = [fault for fault in faults if any(fnmatch.fnmatch(fault.name, one) for one in arguments.patterns)]
    suite: Suite = OurSuite(bench, bench.build / "bin/test_unified_svm")
    if arguments.suite:
        suite = ForeignSuite(bench, arguments.suite.resolve(), arguments.limit)
    outcomes = score(bench, suite, chosen, arguments.jobs, arguments.verbose)
    print_score(outcomes)
    return int(
        any(outcome not in (Outcome.CAUGHT, Outcome.UNCHECKED, Outcome.NOT_RUN) for outcome in outcomes.values())
    )


if __name__ == "__main__":
    sys.exit(main())
