"""Expands kernels/scenarios/ into kernels, tables and tests. Usage: generate_scenarios.py OUTPUT_FOLDER INPUT..."""

import sys
from pathlib import Path

from usvm_build import catalogue, hand_overs, litmus
from usvm_build.cxx import write_generated

# One work-item does all the work. Keeping a compiler from making copies and vectors of it halves the build's time.
ATTRIBUTES = """#define RACE_FUNCTION static __attribute__((noinline))
#define RACE_KERNEL __attribute__((vec_type_hint(uint4)))
"""


def race_kernel(name: str, directives: str, plans: str, body: str) -> str:
    # Files of one dialect are built together, and must declare the plans only once.
    guarded = f"#ifndef RACE_PLANS\n#define RACE_PLANS\n{plans}{ATTRIBUTES}#endif\n"
    return directives + guarded + body.replace("KERNEL_NAME", name)


def main() -> None:
    output, *paths = map(Path, sys.argv[1:])
    inputs = {path.name: path for path in paths}
    rows = catalogue.load()
    write_generated(output / "scenario_words.hpp", hand_overs.vocabulary())
    write_generated(output / "scenario_tests.inc", hand_overs.tests(inputs["hand_overs.ini"], rows))

    tests = litmus.read(inputs["litmus.ini"], rows)
    write_generated(output / "litmus_table.inc", litmus.table(tests))
    plans, contention, runner = (
        inputs[name].read_text(encoding="utf-8") for name in ("plans.h", "contention.cl", "litmus.cl")
    )
    runner = runner.replace("LITMUS_VARIANTS", str(len(litmus.variants(tests))))
    runner = runner.replace("LITMUS_CASES", litmus.cases(tests))
    all_devices = runner.replace("LITMUS_SCOPE", "memory_scope_all_svm_devices")
    wide_contention = contention.replace("RACE_SCOPE", "memory_scope_all_svm_devices")
    write_generated(output / "host_side.inc", wide_contention + all_devices)

    across_devices = "// dialect: modern\n// needs: all_devices_scope\n"
    one_device = "// dialect: modern\n// needs: device_scope\n// batched: no\n"
    device_alone = "// dialect: modern\n// needs: device_scope !all_devices_scope\n"
    for name, directives, body in (
        ("contend_legacy", "// needs: !device_scope !all_devices_scope\n#define LEGACY_ATOMICS\n", contention),
        ("contend_device", device_alone, contention.replace("RACE_SCOPE", "memory_scope_device")),
        ("contend_all_devices", across_devices, wide_contention),
        ("litmus_all_devices", across_devices, all_devices),
        ("litmus_one_device", one_device, runner.replace("LITMUS_SCOPE", "memory_scope_device")),
    ):
        write_generated(output / f"{name}.cl", race_kernel(name, directives, plans, body))


if __name__ == "__main__":
    main()
