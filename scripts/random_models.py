#!/usr/bin/env python3
"""Runs the suite on model devices with random legal type tables. It must pass every one."""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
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


def random_model(seed: int) -> dict[str, Any]:
    dice = random.Random(seed)
    device_count = dice.choice([1, 1, 2, 2, 3])
    columns = [random_entries(dice, device_count) for _ in range(dice.randint(1, 6))]
    tables = [list(table) for table in zip(*columns, strict=True)]
    # The suite tests the first device, so that one has the extension.
    tables.sort(key=lambda table: not any(table))
    return {"copy_function": dice.random() < 0.7, "devices": [random_device(dice, table) for table in tables]}


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        routine = (" passed", " test not supported")
        notable = [line for line in (done.stdout + done.stderr).splitlines() if not line.endswith(routine)]
        print(shlex.join(command), *notable, sep="\n  ", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default_suite = Path(__file__).resolve().parent.parent / "build/bin/test_unified_svm"
    parser.add_argument("--suite", type=Path, default=default_suite, help="the program to run (default: %(default)s)")
    parser.add_argument("--count", type=int, default=500, help="how many models (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the first model's seed; the next ones count up from it")
    parser.add_argument("arguments", nargs="*", help="passed on to the suite; put -- before any option")
    options = parser.parse_args()
    if options.count < 1:
        parser.error("--count must be at least 1")
    if not options.suite.is_file():
        parser.error(f"there is no suite at {options.suite}; build it, or name it with --suite")

    folder = Path(tempfile.mkdtemp(prefix="usvm-models-"))
    passed = 0
    for seed in range(options.seed, options.seed + options.count):
        path = folder / f"seed_{seed}.json"
        path.write_text(json.dumps(random_model(seed)) + "\n")
        if passes([str(options.suite.resolve()), "--model", str(path), "--require-extension", *options.arguments]):
            passed += 1
            path.unlink()
    print(f"{passed} of {options.count} models passed")
    if passed < options.count:
        print(f"The others are kept in {folder}")
        return 1
    folder.rmdir()
    return 0


if __name__ == "__main__":
    sys.exit(main())
