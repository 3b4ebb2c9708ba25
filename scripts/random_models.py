#!/usr/bin/env python3
"""Runs the suite on model devices with random legal type tables and awkward ways. It must blame none of them."""

import argparse
import contextlib
import json
import random
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

KERNEL_ACCESS = {"SINGLE_ADDRESS_SPACE", "DEVICE_READ", "DEVICE_WRITE"}
ANY_DEVICE = {"DEVICE_UNASSOCIATED", "CONTEXT_ACCESS"}
HOST_ACCESS = {"HOST_READ", "HOST_WRITE"}
COARSE = KERNEL_ACCESS | ANY_DEVICE | {"HOST_MAP", "DEVICE_ATOMIC_ACCESS"}
FINE = COARSE | HOST_ACCESS | {"CONCURRENT_ACCESS"}
COMMON_TYPES = [
    COARSE,
    FINE,
    KERNEL_ACCESS | {"DEVICE_OWNED", "DEVICE_ATOMIC_ACCESS", "INDIRECT_ACCESS"},
    KERNEL_ACCESS | ANY_DEVICE | HOST_ACCESS | {"HOST_OWNED", "INDIRECT_ACCESS"},
    KERNEL_ACCESS | HOST_ACCESS | {"INDIRECT_ACCESS"},
    FINE | {"SYSTEM_ALLOCATED", "CONCURRENT_ATOMIC_ACCESS", "INDIRECT_ACCESS"},
]
CAPABILITIES = sorted({name for common in COMMON_TYPES for name in common}) + ["BIT_16", "BIT_40", "BIT_63"]
CORE_CHOICES = [
    ["COARSE_GRAIN_BUFFER"],
    ["COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER"],
    ["COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER", "ATOMICS"],
    ["COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER", "FINE_GRAIN_SYSTEM", "ATOMICS"],
]

KIB = 1 << 10
MIB = 1 << 20
# Each key of "awkward", with the values to choose from.
SLOW: dict[str, list[Any]] = {
    "bytes_per_second": [200 * MIB, 1000 * MIB],
    "command_delay_us": [20],
    "launch_delay_us": [100, 300],
    "call_delay_us": [2, 8],
    "build_delay_us": [50_000, 200_000],
}
# These explain a case that was not run.
SHORT: dict[str, list[Any]] = {
    "memory_budget": [2 * MIB, 16 * MIB, 64 * MIB],
    "fails_above": [64 * KIB, MIB, 16 * MIB],
    "one_allocation_at_a_time": [True],
    "fails_every": [97, 1009, 4999],
    "max_allocation": [MIB, MIB, 32 * MIB],
    "global_memory": [32 * MIB],
    "watchdog_us": [2_000_000],
    "no_compiler": [True],
}
CHEAP: dict[str, list[Any]] = {
    "frees": ["late", "late", "blocking"],
    "page_size": [16 * KIB, 16 * KIB, 64 * KIB],
    "pools_up_to": [4 * KIB, 16 * KIB, 256 * KIB],
    "max_work_group_size": [1, 1, 3, 8],
    "runs": ["in_wait", "in_flush", "in_enqueue"],
    "embedded": [True],
    "one_compute_unit": [True],
    "no_images": [True],
    "no_out_of_order": [True],
    "no_int64": [True],
    "minimal_language": [True],
    "work_group_atomics": [True],
    "one_kernel_at_a_time": [True],
    "callbacks_in_call": [True],
    "never_running": [True],
    "failure_ends_queue": [True],
    "other_errors": [True],
    "no_images_on_svm": [True],
    "no_suggestion_with_access": [True],
}
WAYS = SLOW | SHORT | CHEAP | {"old_edition": [True]}
SHOWN_COMPLAINTS = 20


def is_legal(svm_type: set[str]) -> bool:
    if "HOST_OWNED" in svm_type and not ("DEVICE_UNASSOCIATED" in svm_type and svm_type & (HOST_ACCESS | {"HOST_MAP"})):
        return False
    return bool(svm_type) and not {"DEVICE_OWNED", "DEVICE_UNASSOCIATED"} <= svm_type


def some_capabilities(dice: random.Random, chance: float) -> set[str]:
    return {name for name in CAPABILITIES if dice.random() < chance}


def random_type(dice: random.Random) -> set[str]:
    """A common type with a few bits flipped, or with so many that nothing of it is left."""
    while True:
        svm_type = dice.choice(COMMON_TYPES) ^ some_capabilities(dice, dice.choice([0, 0.1, 0.2, 0.5]))
        if is_legal(svm_type):
            return svm_type


def random_entries(dice: random.Random, device_count: int) -> list[set[str]]:
    """One type on each device. One device has it as it is; the others lack it or may add to it."""
    shared = random_type(dice)
    entries = [shared]
    while len(entries) < device_count:
        more = shared | some_capabilities(dice, 0.1)
        entries.append(more if is_legal(more) and dice.random() < 0.7 else set())
    dice.shuffle(entries)
    return entries


def random_device(dice: random.Random, types: list[set[str]]) -> dict[str, Any]:
    device: dict[str, Any] = {"types": [sorted(svm_type) for svm_type in types]}
    if dice.random() < 0.3:
        device["version"] = dice.choice(["1.2", "2.0", "2.1", "3.1"])
    if dice.random() < 0.3 and device.get("version") != "1.2":
        device["core"] = dice.choice(CORE_CHOICES)
    # With one type, the two forms of the atom size could not be told apart.
    if len(types) > 1 and dice.random() < 0.3:
        device["atom_size"] = [2 ** dice.randrange(13) if "CONCURRENT_ACCESS" in one else 0 for one in types]
    return device


def random_way(dice: random.Random, name: str) -> dict[str, Any]:
    return {name: dice.choice(WAYS[name])} | ({"embedded": True} if name in ("no_compiler", "no_int64") else {})


def random_ways(dice: random.Random) -> dict[str, Any]:
    """A few ways at once, or none. Of the slow ones there is at most one, to keep a run short."""
    if dice.random() < 0.15:
        return {}
    ways: dict[str, Any] = {}
    for name in dice.sample(list(CHEAP), dice.randint(2, 6)):
        ways |= random_way(dice, name)
    for names, chance in ((list(SLOW), 0.25), (list(SHORT), 0.35), (["old_edition"], 0.3)):
        if dice.random() < chance:
            ways |= random_way(dice, dice.choice(names))
    if "fails_every" in ways:
        ways["failing_calls"] = dice.choice(["allocations", "commands", "commands"])
    if ways.get("max_allocation") == MIB:
        ways["embedded"] = True
    return ways


def allowed_ways(ways: dict[str, Any], device: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what the specification forbids to this device."""
    is_old = device.get("version", "3.0") < "3.0"
    forbidden = {"minimal_language" if is_old else "no_int64"}
    if ways.get("frees") == "blocking" and not any(device["types"]):
        forbidden.add("frees")
    return {name: value for name, value in ways.items() if name not in forbidden}


def make_awkward(dice: random.Random, devices: list[dict[str, Any]]) -> None:
    ways = random_ways(dice)
    if not ways:
        return
    # A context is only as old as its newest device, and the extension brings newer rules with it.
    if "old_edition" in ways or "no_int64" in ways:
        version = dice.choice(["2.0", "2.1", "2.2"] + ([] if "no_int64" in ways else ["3.0", "3.0"]))
        lacks_extension = dice.random() < 0.4
        for device in devices:
            device["version"] = version
            if lacks_extension:
                device.pop("atom_size", None)
                device |= {"types": [], "core": dice.choice(CORE_CHOICES)}
    for device in devices:
        if device is devices[0] or "no_compiler" in ways or dice.random() < 0.8:
            device["awkward"] = allowed_ways(ways, device)
        if "page_size" in ways and "atom_size" in device:
            device["atom_size"] = [size and ways["page_size"] for size in device["atom_size"]]


def random_model(seed: int) -> dict[str, Any]:
    dice = random.Random(seed)
    device_count = dice.choice([1, 1, 2, 2, 3])
    columns = [random_entries(dice, device_count) for _ in range(dice.randint(1, 6))]
    tables = [list(table) for table in zip(*columns, strict=True)]
    # The suite tests the first device, so that one has the extension.
    tables.sort(key=lambda table: not any(table))
    has_copy_function = dice.random() < 0.7
    devices = [random_device(dice, table) for table in tables]
    make_awkward(dice, devices)
    return {"copy_function": has_copy_function, "devices": devices}


def read_records(path: Path) -> list[dict[str, Any]]:
    """As much of a results file as was written."""
    records = []
    with contextlib.suppress(FileNotFoundError, json.JSONDecodeError), path.open(errors="replace") as lines:
        for line in lines:
            records.append(json.loads(line))
    return records


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def complaints_about_case(case: dict[str, Any], may_leave_out: bool) -> list[str]:
    unwanted = {"violated"} if may_leave_out else {"violated", "not-run"}
    complaints = [
        f"{case['name']}: {finding['requirement']} {finding['verdict']}: {first_line(finding.get('detail', ''))}"
        for finding in case["findings"]
        if finding["verdict"] in unwanted
    ]
    if case["outcome"] == "fail" or ("obstacle" in case and not may_leave_out):
        cause = case["output"] if case["ending"] == "illegal-access" else case.get("reason", "")
        return complaints or [f"{case['name']}: {case['outcome']}, {case['ending']}: {first_line(cause)}"]
    return complaints


def complaints_about_run(model: dict[str, Any], records: list[dict[str, Any]], status: int) -> list[str]:
    """A device that lacks resources or a compiler may leave cases not run, and then the suite's status is not 0."""
    may_leave_out = any(name in SHORT for device in model["devices"] for name in device.get("awkward", {}))
    cases = [record for record in records if record["record"] == "case"]
    complaints = [complaint for case in cases for complaint in complaints_about_case(case, may_leave_out)]
    if not cases or records[-1]["record"] != "end" or records[-1]["interrupted"] or status < 0:
        complaints.append("the run did not reach its end")
    elif missing := set(records[0]["cases"]) - {case["name"] for case in cases}:
        complaints.append(f"{len(missing)} cases have no result, such as {min(missing)}")
    if status != 0 and not may_leave_out and not complaints:
        complaints.append(f"the suite's status is {status}, and no awkward way explains that")
    return complaints


def try_model(seed: int, folder: Path, suite: Path, arguments: list[str]) -> list[str]:
    """The lines to print, which are none if the suite passed. The files of a failure are kept."""
    model = random_model(seed)
    path = folder / f"seed_{seed}.json"
    results = path.with_suffix(".jsonl")
    path.write_text(json.dumps(model) + "\n")
    first = model["devices"][0]
    command = [str(suite), "--model", str(path), *(["--require-extension"] if first["types"] else []), *arguments]
    done = subprocess.run(
        [*command, "--results", str(results)], capture_output=True, text=True, errors="replace", check=False
    )
    complaints = complaints_about_run(model, read_records(results), done.returncode)
    if not complaints:
        path.unlink()
        results.unlink()
        return []
    if len(complaints) > SHOWN_COMPLAINTS:
        complaints[SHOWN_COMPLAINTS:] = [f"and {len(complaints) - SHOWN_COMPLAINTS} more, in {results}"]
    ways = f"awkward: {json.dumps(first.get('awkward', {}))}"
    return [shlex.join(command), ways, *complaints, *done.stderr.splitlines()[-SHOWN_COMPLAINTS:]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default_suite = Path(__file__).resolve().parent.parent / "build/bin/test_unified_svm"
    parser.add_argument("--suite", type=Path, default=default_suite, help="the program to run (default: %(default)s)")
    parser.add_argument("--count", type=int, default=500, help="how many models (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the first model's seed; the next ones count up from it")
    parser.add_argument("--jobs", type=int, default=1, help="how many models to run at once (default: %(default)s)")
    parser.add_argument("arguments", nargs="*", help="passed on to the suite; put -- before any option")
    options = parser.parse_args()
    if options.count < 1 or options.jobs < 1:
        parser.error("--count and --jobs must be at least 1")
    if not options.suite.is_file():
        parser.error(f"there is no suite at {options.suite}; build it, or name it with --suite")

    folder = Path(tempfile.mkdtemp(prefix="usvm-models-"))
    passed = 0
    seeds = range(options.seed, options.seed + options.count)
    with ThreadPoolExecutor(options.jobs) as pool:
        for lines in pool.map(lambda seed: try_model(seed, folder, options.suite.resolve(), options.arguments), seeds):
            if lines:
                print(*lines, sep="\n  ", flush=True)
            else:
                passed += 1
    print(f"{passed} of {options.count} models passed")
    if passed < options.count:
        print(f"The others are kept in {folder}")
        return 1
    folder.rmdir()
    return 0


if __name__ == "__main__":
    sys.exit(main())
