"""The gate, on each CPU driver that has a baseline."""

import json
import unittest

import support

BASELINES = support.SOURCE / "expected/baselines"


def violations(results):
    cases = (json.loads(line) for line in results.read_text().splitlines())
    return {
        (finding["requirement"], case["name"])
        for case in cases
        if case["record"] == "case" and not case["test"].startswith("random")
        for finding in case["findings"]
        if finding["verdict"] == "violated"
    }


class Gate(support.TestCase):
    def check(self, driver, baseline, version):
        self.need_driver(driver)
        banner = support.run(support.SUITE, driver=driver).stdout.splitlines()[1]
        if version not in banner:
            self.skipTest(f"the baseline is for {version}, and this is {banner}")
        bridged = self.folder / "bridge.jsonl"
        support.run(support.SUITE, "--bridge", "--results", bridged, driver=driver)
        self.assert_status(support.run(support.USVM, "gate", bridged, "--baseline", BASELINES / baseline), 0)

        # The bridge must hide none of the driver's faults, and add none.
        core = self.folder / "core.jsonl"
        support.run(support.SUITE, "--core", "--results", core, "map_*", "migrate_*", "buffer_*", driver=driver)
        ran = {json.loads(line).get("name") for line in core.read_text().splitlines()}
        self.assertEqual({(row, case) for row, case in violations(bridged) if case in ran}, violations(core))

    def test_debians_pocl(self):
        self.check("default", "pocl-3.1.txt", "Portable Computing Language 3.1")

    def test_pocl_6(self):
        self.check("pocl-6.0", "pocl-6.0.txt", "Portable Computing Language 6.0")

    def test_pocl_7(self):
        self.check("pocl-7.1", "pocl-7.1.txt", "Portable Computing Language 7.1")

    def test_intel_2024(self):
        self.check("intel-2024", "intel-cpu-2024.txt", "2024.")

    def test_intel(self):
        self.check("intel", "intel-cpu.txt", "2026.")


if __name__ == "__main__":
    unittest.main()
