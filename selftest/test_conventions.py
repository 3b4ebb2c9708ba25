"""The command line, output and files that Khronos's scripts expect, and the suite's own options."""

import json
import os
import pty
import shutil
import unittest
from contextlib import suppress

import support
from harness_support import ALLOC, FILL, QUICK, RESULT_LINE, TestCase

BROKEN_FILL = "ignore clEnqueueSVMMemFill"
# One passes, one fails under BROKEN_FILL, and one has no case on the default driver.
THREE_TESTS = ("alloc_success", "fill_capabilities", "fill_system_memory")


class CommandLine(TestCase):
    def listed(self, *arguments, **variables):
        return self.suite(*arguments, **variables).stdout.split()

    def test_the_list_is_sorted_and_needs_no_device(self):
        lines = self.suite("--list", OCL_ICD_VENDORS=self.folder).stdout.splitlines()
        self.assertIn("\tfill_pattern", lines)
        self.assertEqual(lines, sorted(set(lines)))
        for line in lines:
            self.assertRegex(line, r"^\t[a-z0-9]+(_[a-z0-9]+)*$")

    def test_names_prefixes_and_exclusions(self):
        everything = self.listed("--list")
        self.assertEqual(self.listed("--list", "map*"), [name for name in everything if name.startswith("map")])
        self.assertEqual(self.listed("--list", "fill_pattern", "alloc_success"), ["alloc_success", "fill_pattern"])
        cases = self.listed("--bridge", "--list-cases", "fill_pattern", "--exclude", "fill_pattern__core*")
        self.assertEqual(cases, ["fill_pattern__coarse", "fill_pattern__fine"])

    def test_words_that_choose_a_device(self):
        for words in ("pid0 id0 cpu 12", "all", "CL_DEVICE_TYPE_CPU", "CL_DEVICE_TYPE_DEFAULT"):
            with self.subTest(words):
                self.assertEqual(list(self.suite("--bridge", ALLOC, *words.split()).cases), [ALLOC])
        for word in ("gpu", "accelerator", "CL_DEVICE_TYPE_GPU"):
            with self.subTest(word):
                self.assert_refused(self.start("--bridge", ALLOC, word).finish(), "has 0 ")

    def test_the_environment_counts_and_the_command_line_wins(self):
        choices = (("CL_PLATFORM_INDEX", 7, "pid0"), ("CL_DEVICE_INDEX", 7, "id0"), ("CL_DEVICE_TYPE", "gpu", "cpu"))
        for name, value, word in choices:
            with self.subTest(name):
                self.assert_refused(self.start("--bridge", ALLOC, **{name: value}).finish(), "out of range")
                self.suite("--bridge", ALLOC, word, **{name: value})

    def test_wimpy(self):
        self.assertFalse(self.suite("--bridge", ALLOC).header["wimpy"])
        self.assertTrue(self.suite("--bridge", ALLOC, "-w").header["wimpy"])
        self.assertTrue(self.suite("--bridge", ALLOC, "--wimpy").header["wimpy"])
        self.assertTrue(self.suite("--bridge", ALLOC, CL_WIMPY_MODE=1).header["wimpy"])
        self.assertFalse(self.suite("--bridge", ALLOC, "--thorough", CL_WIMPY_MODE=1).header["wimpy"])

    def test_the_seed_is_fixed_unless_randomized(self):
        seeds = [
            self.suite("--bridge", ALLOC, *words).header["seed"] for words in ([], [], ["randomize"], ["randomize"])
        ]
        self.assertEqual(seeds[0], seeds[1])
        self.assertEqual(len(set(seeds)), 3)


class Output(TestCase):
    def test_each_case_then_its_test_and_each_name_once(self):
        run = self.suite("--bridge", "alloc_success", "fill_pattern*", "fill_null", "fill_system_memory")
        names = [name for name, _ in run.lines]
        self.assertCountEqual(names, {*run.cases, *(case["test"] for case in run.cases.values()), "fill_system_memory"})
        for name, case in run.cases.items():
            self.assertLessEqual(names.index(name), names.index(case["test"]))
        self.assertNotIn("FAILED", run.stdout + run.stderr)

    def test_a_driver_cannot_write_result_lines(self):
        run = self.suite("--bridge", "--trace", FILL, unruly="boast clEnqueueSVMMemFill")
        self.assertIn("| fill_null passed", run.stdout)
        self.assertEqual(run.lines, [(FILL, "passed"), ("fill_capabilities", "passed")])
        self.assertNotIn("FAILED", run.stdout)

    def test_a_log_gets_plain_lines(self):
        run = self.suite("--bridge", *QUICK, unruly=BROKEN_FILL, status=1)
        self.assertRegex(run.stdout, r"\A[ -~\n]*\n\Z")
        self.assertNotIn("cases,", run.stdout)

    def test_a_terminal_gets_progress(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        run = self.start("--bridge", *QUICK, popen={"stdout": terminal})
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # which is how a terminal ends
            while block := os.read(screen, 4096):
                shown += block
        self.assert_status(run.finish(), 0)
        self.assertIn(b"[2/6 cases, 0 failing]", shown)
        remaining = "\n".join(line.rpartition("\033[K")[2] for line in shown.decode().split("\r\n"))
        self.assertEqual(RESULT_LINE.findall(remaining), self.suite("--bridge", *QUICK).lines)
        self.assertTrue(remaining.endswith("\nPASSED 6 of 6 tests.\n"))


class Files(TestCase):
    def khronos_results(self, *arguments, **options):
        path = self.folder / "khronos.json"
        path.write_text('{"results": {"stale": "pass"}}' * 1000)
        run = self.start(*arguments, CL_CONFORMANCE_RESULTS_FILENAME=path, **options).finish()
        return run, json.loads(path.read_text())

    def test_khronos_results(self):
        run, written = self.khronos_results("--bridge", *THREE_TESTS, unruly=BROKEN_FILL)
        results = dict(zip(THREE_TESTS, ("pass", "fail", "skip"), strict=True))
        self.assertEqual(written, {"cmd": "test_unified_svm", "args": " ".join(run.args[1:]), "results": results})

    def test_khronos_results_are_keyed_as_the_list_is(self):
        tests = self.suite("--list").stdout.split()
        self.assertEqual(self.khronos_results()[1]["results"], dict.fromkeys(tests, "skip"))
        self.assertEqual(self.khronos_results("pid7")[1]["results"], dict.fromkeys(tests, "fail"))

    def test_the_csv_list_runs_the_suite_and_requires_the_extension(self):
        text = (support.BUILD / "share/usvm/opencl_conformance_tests_unified_svm.csv").read_text()
        [(_title, command)] = [line.split(",") for line in text.splitlines() if not line.startswith("#")]
        program, *arguments = command.split()
        run = self.suite(*arguments, program=support.BUILD / program, status=1)
        self.assertIn("does not report cl_khr_unified_svm", run.stdout)


class Debugging(TestCase):
    def test_the_rerun_line_reproduces_the_failure(self):
        model = shutil.copy(support.MODELS / "two_unlike_devices.json", self.folder / "it's a $model.json")
        runs = {
            "fill_pattern__fine": ("--bridge", "randomize"),
            "fill_pattern__core_coarse": ("--core", "--wimpy", "cpu", "--subcase", "width=4"),
            "fill_capabilities__fine": ("--model", model, "--seed", 99, "id1"),
        }
        for name, arguments in runs.items():
            with self.subTest(name):
                run = self.suite(*arguments, name.partition("__")[0], unruly=BROKEN_FILL, status=1)
                case = run.cases[name]
                self.assertIn(f"\n  rerun: {case['rerun']}\n", run.stdout)
                again = self.rerun(case, USVM_UNRULY=BROKEN_FILL)
                self.assert_status(again, 1)
                self.assertEqual([each["findings"] for each in again.cases.values()], [case["findings"]])

    def test_a_subcase_runs_alone(self):
        def subcases(*arguments):
            run = self.suite("--bridge", "--trace", "fill_pattern_copied__fine", *arguments)
            return [line.partition("| subcase ")[2] for line in run.stdout.splitlines() if "| subcase " in line]

        everything = subcases()
        self.assertGreater(len(everything), 4)
        self.assertEqual(subcases("--subcase", everything[3]), [everything[3]])

    def test_a_subcase_that_does_not_exist_is_no_pass(self):
        run = self.suite("--bridge", FILL, "--subcase", "access=12345")
        self.assertEqual(run.closing_line, "SKIPPED 1 of 1 tests.")

    def test_a_trace_shows_each_call_and_its_result(self):
        run = self.suite("--bridge", "--trace", FILL, unruly="fail clEnqueueSVMMemFill", status=1)
        self.assertRegex(
            run.stdout, r"\| coarse0 = clSVMAllocWithPropertiesKHR\(context0, NULL, 0, 4096, .* CL_SUCCESS"
        )
        self.assertRegex(run.stdout, r"unruly.*\n.*\| clEnqueueSVMMemFill\(queue0, coarse0, .* CL_INVALID_OPERATION")
        self.assertNotIn("clEnqueueSVMMemFill", self.suite("--bridge", FILL).stdout)

    def test_in_process_gives_the_same_lines_and_lets_a_crash_through(self):
        apart, within = (
            self.suite("--bridge", *how, *QUICK, unruly=BROKEN_FILL, status=1) for how in ([], ["--in-process"])
        )
        self.assertCountEqual(within.lines, apart.lines)
        self.suite("--bridge", "--in-process", FILL, unruly="crash clEnqueueSVMMemFill", status=-9)

    def test_in_process_an_exit_by_the_driver_is_no_pass(self):
        run = self.start("--bridge", "--in-process", FILL, unruly="exit clEnqueueSVMMemFill").finish()
        self.assert_refused(run, "the driver ended the process")

    def test_a_skip_list_keeps_cases_from_the_driver(self):
        baseline = self.folder / "baseline.txt"
        baseline.write_text("usvm-baseline 1\n\n[skip]\nfill_capabilities: it takes the machine down\n")
        run = self.suite("--bridge", "--skip-list", baseline, *QUICK, unruly="crash clEnqueueSVMMemFill")
        self.assertEqual([name for name, case in run.cases.items() if case["ending"] == "excused"], [FILL])
        self.assertIn(f"{FILL} test not supported\n  on the skip list: it takes the machine down\n", run.stdout)


if __name__ == "__main__":
    unittest.main()
