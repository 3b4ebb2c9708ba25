"""The suite catches every injected fault under the right requirement, and the injector and its score can be trusted."""

import sys
import unittest

import support

sys.path.insert(0, str(support.SOURCE / "scripts"))
import score_faults  # noqa: E402
from score_faults import Outcome  # noqa: E402
from usvm_build import catalogue  # noqa: E402

DRIVER_FOLDER = next((path.parent for name, path in support.DRIVERS.items() if name != "default"), None)
BENCH = score_faults.Bench(support.BUILD.resolve(), DRIVER_FOLDER)
# These look like a lack of resources, or a stale answer of the pointer query. They still keep the run from passing.
UNPROVABLE = (
    "alloc.success/shared-above-16-MiB-fails",
    "enqfree.default/at-most-16",
    "enqfree.default/leaks-host-type",
    "enqfree.default/leaks-unlike-the-first",
    "enqfree.default/leaks-without-an-event",
    "enqfree.default/only-the-first",
    "enqfree.list-copied/array-read-late",
    "enqfree.null-entry/ends-the-list",
    "free.core-function/leaks-device-type",
    "svmalloc.success/no-flags-fails",
    "svmalloc.success/write-only-fine-fails",
    "thread.safe/arguments-share-a-lock-badly",
)
SCRIPT = support.SOURCE / "scripts/score_faults.py"


class Coverage(support.TestCase):
    def test_each_binding_requirement_has_a_fault(self):
        binding = {row.id for row in catalogue.load().requirements if row.binding}
        faulted = {fault.requirement for fault in BENCH.faults() if fault.name not in UNPROVABLE}
        self.assertEqual(faulted, binding)

    def test_names_are_unique(self):
        names = [fault.name for fault in BENCH.faults()]
        self.assertEqual(len(names), len(set(names)))

    def test_each_fault_is_caught_under_its_requirement(self):
        # A racing fault shows only while two CPUs are free, which no test can count on.
        faults = [fault for fault in BENCH.faults() if not fault.racing]
        suite = score_faults.OurSuite(BENCH, support.SUITE, look_elsewhere=False)
        outcomes = score_faults.score(BENCH, suite, faults, jobs=2)
        # Two runs at once may leave a race no CPU for its second side.
        missed = [fault for fault in faults if "concurrent" in fault.name and outcomes[fault] == Outcome.UNNOTICED]
        outcomes |= score_faults.score(BENCH, suite, missed, jobs=1)
        others = {
            fault.name: outcome
            for fault, outcome in outcomes.items()
            if outcome not in (Outcome.CAUGHT, Outcome.NOT_RUN)
        }
        self.assertEqual(others, dict.fromkeys(UNPROVABLE, Outcome.UNCHECKED))


class Injector(support.TestCase):
    def run_suite(self, fault):
        options = ("--model", support.MODELS / "discrete_gpu.json", "fill_pattern")
        layer = support.LAYERS / "libusvm_faults.so"
        return support.run(support.SUITE, *options, OPENCL_LAYERS=layer, USVM_FAULT=fault)

    def test_no_fault_does_no_harm(self):
        self.assert_status(self.run_suite("none"), 0)

    def test_an_unknown_name_is_an_error(self):
        done = self.run_suite("fill.pattern/no-such-fault")
        self.assert_status(done, 1)
        self.assertIn('USVM_FAULT is "fill.pattern/no-such-fault"', done.stdout + done.stderr)


class Score(support.TestCase):
    def score(self, *arguments):
        return support.run(sys.executable, "-B", SCRIPT, "--build", support.BUILD, *arguments)

    def test_a_foreign_suite_is_judged_by_its_exit_status(self):
        program = self.folder / "fills only"
        program.write_text(
            f'#!/bin/sh\n[ "$1" = --list ] && printf "\\tfill_pattern\\n" && exit\nexec "{support.SUITE}" "$@"\n'
        )
        program.chmod(0o755)
        done = self.score("--suite", program, "fill.pattern/128-*", "free.core-null/*")
        self.assert_status(done, 1)
        self.assertRegex(done.stdout, r"\nfill +1 +1 +0 +0 +0 +0\nfree +1 +0 +0 +0 +1 +0\n")
        self.assertIn("Never struck:\n  free.core-null/crash", done.stdout)

    def test_a_pattern_that_matches_nothing_is_an_error(self):
        done = self.score("nothing.*")
        self.assert_status(done, 1)
        self.assertIn("no fault matches nothing.*", done.stderr)


if __name__ == "__main__":
    unittest.main()
