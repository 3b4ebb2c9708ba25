"""A driver that is slow, small, old or short of resources is never blamed for that, and never passes unchecked."""

import csv
import io
import json
import sys
import unittest

import support
from harness_support import ALLOC, FILL, IMPATIENT, QUICK, TestCase

sys.path.insert(0, str(support.SOURCE / "scripts"))
from usvm_build import catalogue  # noqa: E402

MIB = 1 << 20
COARSE = ["SINGLE_ADDRESS_SPACE", "DEVICE_UNASSOCIATED", "CONTEXT_ACCESS", "HOST_MAP", "DEVICE_READ", "DEVICE_WRITE"]
# The model's kernels build much faster there.
DRIVER = "intel" if "intel" in support.DRIVERS else "default"


class AwkwardCase(TestCase):
    def on_model(self, ways, *arguments, status=0, device=None, **variables):
        model = self.folder / f"model{self.run_count}.json"
        model.write_text(
            json.dumps(
                {"devices": [{"types": [COARSE], "core": ["COARSE_GRAIN_BUFFER"], "awkward": ways} | (device or {})]}
            )
        )
        return self.suite("--model", model, *arguments, status=status, driver=DRIVER, **variables)

    def verdicts_in_matrix(self, run, requirement):
        rows = csv.DictReader(io.StringIO(support.run(support.USVM, "report", run.path, "--format", "csv").stdout))
        return {row["verdict"] for row in rows if row["requirement"] == requirement} - {"not-applicable"}

    def assert_not_run(self, run, *cases):
        self.assertEqual((run.failures, run.with_verdict("violated")), ({}, set()), run.stdout[-4000:])
        self.assertLessEqual(set(cases), set(run.obstacles))
        self.assertRegex(run.closing_line, r"^INCOMPLETE \d+ of \d+ tests\.$")
        self.assertNotIn("FAILED", run.stdout)
        for case in cases:
            self.assertIn((case, "not run"), run.lines)


class LackOfResources(AwkwardCase):
    def test_a_refused_allocation_is_not_run_whatever_other_cases_checked(self):
        run = self.on_model({"fails_above": 16 * MIB}, "svmalloc_success", "alloc_success", "random_programs", status=1)
        self.assert_not_run(run, "svmalloc_success__core_coarse", "alloc_success__coarse")
        self.assertIn("svmalloc.success", run.with_verdict("holds"))
        self.assertEqual(self.verdicts_in_matrix(run, "svmalloc.success"), {"not-run"})

    def test_a_command_that_lacks_resources_is_not_run(self):
        for place in ("clEnqueueSVMMemFill", "clFinish"):
            with self.subTest(place):
                run = self.suite("--bridge", *QUICK, unruly=f"lack {place}", status=1)
                self.assert_not_run(run, FILL)
                self.assertIn(f"lack of resources: {place} gave CL_OUT_OF_RESOURCES", run.obstacles[FILL])
                self.assertIn("fill.capabilities", run.with_verdict("not-run"))

    def test_so_is_one_that_fails_while_it_runs(self):
        run = self.on_model({"watchdog_us": 1}, "enqueue_eventless__coarse", status=1)
        self.assert_not_run(run, "enqueue_eventless__coarse")

    def test_allocations_that_fail_now_and_then_prove_nothing(self):
        run = self.on_model({"fails_every": 2}, "alloc_*", "svmalloc_alignment", status=1)
        self.assert_not_run(run, "svmalloc_alignment__core_coarse")
        self.assertNotRegex(run.stdout, "observed .*CL_OUT_OF_RESOURCES")

    def test_so_is_an_error_that_it_hides(self):
        run = self.suite("--bridge", "fill_errors__coarse", unruly="lack clEnqueueSVMMemFill", status=1)
        self.assert_not_run(run, "fill_errors__coarse")
        self.assertIn("in place of CL_INVALID_VALUE", run.stdout)

    def test_it_answers_no_open_question_and_only_skips_such_a_case(self):
        run = self.suite(
            "--model",
            support.MODELS / "integrated_gpu.json",
            "migrate_system_memory",
            ALLOC,
            unruly="lack clEnqueueSVMMigrateMem",
        )
        self.assertEqual(run.with_verdict("observed"), set())
        self.assertIn("lack of resources", run.cases["migrate_system_memory__malloc"]["reason"])

    def test_so_is_a_worker_that_dies_at_a_limit_of_the_system(self):
        for deed in ("overrun", "starve"):
            with self.subTest(deed):
                self.assert_not_run(
                    self.suite("--bridge", *QUICK, unruly=f"{deed} clEnqueueSVMMemFill", status=1), FILL
                )

    def test_so_are_the_cases_for_which_the_driver_cannot_start(self):
        run = self.suite("--bridge", *QUICK, unruly="starve start later; starve clCreateContext", status=1)
        self.assert_not_run(run, *run.header["cases"])

    def test_so_is_a_thread_that_cannot_start(self):
        source, library = self.folder / "no_threads.c", self.folder / "no_threads.so"
        source.write_text(REFUSE_OWN_THREADS)
        self.assert_status(support.run("cc", "-shared", "-fPIC", source, "-o", library), 0)
        cases = ("thread_allocations__core_coarse", "memcpy_completion__core_coarse")
        self.assert_not_run(self.suite("--core", *cases, LD_PRELOAD=library, status=1), *cases)

    def test_allocations_refused_only_on_threads_are_an_observation(self):
        run = self.on_model({"one_allocation_at_a_time": True, "call_delay_us": 50}, "thread_allocations")
        self.assertIn("observed thread.allocation-refused: some are refused", run.stdout)
        self.assertIn("thread.safe", run.with_verdict("holds"))

    def test_nothing_asks_for_more_than_the_limit(self):
        run = self.on_model({"embedded": True, "max_allocation": MIB})
        self.assertEqual([name for name, case in run.cases.items() if "device's limit" in case["reason"]], [])

    def test_the_gate_is_red_until_a_baseline_has_the_obstacle(self):
        whole = self.on_model({})
        short = self.on_model({"fails_above": 16 * MIB}, status=1)
        baseline = self.folder / "baseline.txt"
        self.assert_status(support.run(support.USVM, "gate", whole.path, "--baseline", baseline, "--update"), 0)
        done = support.run(support.USVM, "gate", short.path, "--baseline", baseline)
        self.assert_status(done, 1)
        self.assertIn("not run: lack of resources", done.stdout)
        support.run(support.USVM, "gate", short.path, "--baseline", baseline, "--update")
        self.assertIn("\nnot-run ", baseline.read_text())
        self.assert_status(support.run(support.USVM, "gate", short.path, "--baseline", baseline), 0)


class NoKernels(AwkwardCase):
    def test_no_compiler_is_said_once_and_the_rest_is_checked(self):
        run = self.on_model({"embedded": True, "no_compiler": True}, "--wimpy", status=1)
        self.assert_not_run(run, "arg_pointer__coarse")
        self.assertEqual(run.stdout.count("the device has no compiler"), 2, "at the first case, and in the summary")
        self.assertEqual(self.verdicts_in_matrix(run, "arg.pointer"), {"not-run"})
        for requirement in ("memcpy.svm", "map.contents", "fill.pattern", "svmalloc.success"):
            self.assertEqual(self.verdicts_in_matrix(run, requirement), {"holds"}, requirement)

    def test_a_failed_build_is_no_answer_to_an_open_question(self):
        run = self.suite("--bridge", "arg_wild_launch", ALLOC, unruly="fail clBuildProgram", status=1)
        self.assert_not_run(run, "arg_wild_launch")
        self.assertEqual(run.with_verdict("observed"), set())
        self.assertEqual(run.cases[ALLOC]["outcome"], "pass")


class SlowDevices(AwkwardCase):
    def test_a_long_copy_is_no_hang(self):
        run = self.on_model({"bytes_per_second": 20 * MIB}, *IMPATIENT, "memcpy_host_to_host")
        self.assertGreater(run.cases["memcpy_host_to_host"]["seconds"], 1.5)


class OldVersions(AwkwardCase):
    def test_a_row_binds_only_from_its_edition(self):
        rows = catalogue.load().requirements
        for version in ("2.0", "2.2", "3.0"):
            with self.subTest(version):
                device = {"types": [], "core": ["COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER"], "version": version}
                held = self.on_model({"old_edition": True}, "--wimpy", device=device).with_verdict("holds")
                editions = {row.since[:3] or row.standing for row in rows if row.id in held}
                self.assertEqual(editions, {each for each in ("2.0", "2.1", "3.0") if each <= version})

    def test_a_finding_says_what_binds_the_driver(self):
        run = self.suite("--bridge", "fill_pattern__coarse", FILL, unruly="fail clEnqueueSVMMemFill", status=1)
        self.assertIn("violates fill.pattern (core since 2.0; ", run.stdout)
        self.assertIn("violates fill.capabilities (intent, not yet required by the normative text; ", run.stdout)


class RandomModels(AwkwardCase):
    def test_a_seeded_few(self):
        script = support.SOURCE / "scripts/random_models.py"
        options = ("--suite", support.SUITE, "--count", 8, "--jobs", 2, "--", "--wimpy")
        self.assert_status(support.run(sys.executable, "-B", script, *options, driver=DRIVER), 0)


# Only threads that the suite starts itself are refused, so that the driver keeps working.
REFUSE_OWN_THREADS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
int pthread_create(void* thread, void* attributes, void* (*start)(void*), void* argument) {
  static int own_count;
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  if (!strstr(caller.dli_fname, ".so") && own_count++ > 0) return EAGAIN;
  int (*create)(void*, void*, void* (*)(void*), void*) = dlsym(RTLD_NEXT, "pthread_create");
  return create(thread, attributes, start, argument);
}
"""

if __name__ == "__main__":
    unittest.main()
