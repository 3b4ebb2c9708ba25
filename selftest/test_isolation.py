"""Whatever the driver or the machine does, a run ends with a true result, loses no case and leaves no process."""

import os
import resource
import signal
import subprocess
import unittest

import support
from harness_support import ALLOC, COPY, EXIT, FILL, IMPATIENT, MIGRATE, QUERY, QUICK, TestCase, wait_until


def verdicts(*runs):
    """Every case's result, less what may differ from run to run."""
    cases = [case for run in runs for case in run.records("case")]
    return sorted((case["name"], case["outcome"], case["ending"], case["reason"], case["findings"]) for case in cases)


class UnrulyDriver(TestCase):
    def quick(self, unruly, *options, status=1):
        return self.suite("--bridge", *options, *QUICK, unruly=unruly, status=status)

    def assert_violates(self, case, requirement, words):
        violated = {each["requirement"]: each["detail"] for each in case["findings"] if each["verdict"] == "violated"}
        self.assertEqual(list(violated), [requirement])
        self.assertIn(words, violated[requirement])

    def test_a_crash_and_a_hang_cost_a_case_each(self):
        run = self.quick("abort clEnqueueSVMMemFill; sleep clEnqueueSVMMigrateMem", *IMPATIENT)
        self.assert_only_failures(run, {FILL: "crash", MIGRATE: "hang"})
        self.assert_violates(run.cases[FILL], "fill.capabilities", "killed by signal 6")
        self.assert_violates(run.cases[MIGRATE], "migrate.whole-allocation", "no progress")
        self.assertIn("unruly: abort at clEnqueueSVMMemFill", run.cases[FILL]["output"])
        self.assertIn("| unruly: sleep at clEnqueueSVMMigrateMem", run.stdout)
        self.assertNotIn("unruly", run.cases[COPY]["output"])
        self.assertEqual(run.retries, {FILL: "repeats", MIGRATE: "repeats"})

    def test_spinning_is_a_hang(self):
        self.assert_only_failures(self.quick("spin clEnqueueSVMMemFill", *IMPATIENT), {FILL: "hang"})

    def test_printing_is_not_progress(self):
        run = self.quick("babble clEnqueueSVMMemFill", *IMPATIENT)
        self.assert_only_failures(run, {FILL: "hang"})
        self.assertLess(len(run.stdout), 50_000)

    def test_slow_progress_is_no_hang(self):
        run = self.suite("--bridge", *IMPATIENT, MIGRATE, unruly="dawdle clEnqueueSVMMigrateMem")
        self.assertGreater(run.cases[MIGRATE]["seconds"], 2)

    def test_of_a_flood_both_ends_are_kept(self):
        run = self.quick("flood clEnqueueSVMMemFill; crash clEnqueueSVMMemFill")
        self.assert_only_failures(run, {FILL: "crash"})
        output = run.cases[FILL]["output"]
        self.assertRegex(output, r"(?s)unruly: flood.*\[\d+ bytes left out\].*unruly: crash")
        self.assertLess(len(output), 10_000)

    def test_a_flood_alone_fails_nothing(self):
        self.assert_only_failures(self.quick("flood start; flood clEnqueueSVMMemFill; flood exit", status=0), {})

    def test_a_driver_that_exits_with_success_has_not_passed(self):
        run = self.quick("exit clEnqueueSVMMemFill")
        self.assert_only_failures(run, {FILL: "crash"})
        self.assert_violates(run.cases[FILL], "fill.capabilities", "exited with status 0")

    def test_a_drivers_own_children_end_with_the_run(self):
        run = self.quick("fork clEnqueueSVMMemFill; crash clEnqueueSVMMemFill; fork clEnqueueSVMMemcpy once")
        self.assert_only_failures(run, {FILL: "crash"})

    def test_trouble_at_start_up_costs_one_case(self):
        for deed, ending in (("crash", "crash"), ("exit", "crash"), ("sleep", "hang")):
            with self.subTest(deed):
                run = self.quick(f"{deed} start once", *IMPATIENT)
                self.assert_only_failures(run, {ALLOC: ending})
                self.assertEqual(run.cases[ALLOC]["findings"], [])
                self.assertIn(f"unruly: {deed} at start", run.cases[ALLOC]["output"])

    def test_trouble_at_exit_costs_one_case(self):
        for deed, ending in (("crash", "crash"), ("sleep", "hang")):
            with self.subTest(deed):
                self.assert_only_failures(self.quick(f"{deed} exit", *IMPATIENT), {EXIT: ending})

    def test_a_driver_that_never_starts(self):
        for unruly in ("crash start", "exit start", "sleep clGetDeviceIDs"):
            with self.subTest(unruly):
                run = self.start("--bridge", "--timeout-scale", 0.1, unruly=unruly).finish()
                self.assert_refused(run, "the driver does not start", "unruly: ")

    def test_a_driver_that_stops_starting(self):
        run = self.suite("--bridge", "-j1", unruly="crash start later; crash clEnqueueSVMMemFill; crash work", status=1)
        self.assertCountEqual(run.cases, run.header["cases"])
        untried = [name for name, case in run.cases.items() if "no longer starts" in case["reason"]]
        self.assertGreater(len(untried), len(run.cases) - 10)
        self.assertEqual(set(untried) & set(run.retries), set(), "what never ran has not failed twice")

    def test_a_driver_that_hangs_on_every_call_is_not_waited_for_each_time(self):
        model = support.MODELS / "integrated_gpu.json"
        run = self.suite("--model", model, *IMPATIENT, unruly="sleep work", status=1)
        self.assertCountEqual(run.cases, run.header["cases"])
        self.assertGreater(len(run.failures), 0.9 * len(run.cases))
        self.assertLess(list(run.failures.values()).count("hang"), 100)

    def test_many_hangs_in_set_up_leave_other_cases_their_verdicts(self):
        hanging = ("fill_pattern", "fill_large", "memcpy_pair")
        others = (QUERY, "query_device_types", "suggest_required", "type_invariants")
        run = self.suite("--bridge", "-j1", *IMPATIENT, *hanging, *others, unruly="sleep clFinish", status=1)
        self.assertGreater(len(run.failures), 20)
        self.assertEqual({case["outcome"] for case in run.cases.values() if case["test"] in others}, {"pass"})

    def test_a_failure_that_does_not_repeat_is_intermittent(self):
        run = self.quick("fail clEnqueueSVMMemFill once")
        self.assert_only_failures(run, {FILL: "completed"})
        self.assertEqual(run.retries, {FILL: "intermittent"})
        self.assertIn(f"  intermittent: {FILL} ", run.stdout)

    def test_a_failure_that_needs_an_earlier_one_says_so(self):
        run = self.quick("fail clEnqueueSVMMemFill; fail clEnqueueSVMMigrateMem then")
        self.assert_only_failures(run, {FILL: "completed", MIGRATE: "completed"})
        self.assertEqual(run.retries[FILL], "repeats")
        self.assertIn(f"  follows another case: {MIGRATE} failed after {FILL}", run.stdout)


class UnrulyMachine(TestCase):
    def start_stuck(self):
        """A run whose first case has passed, and whose second waits for ever."""
        run = self.start("--bridge", "--timeout-scale", 1000, *QUICK, unruly="sleep clEnqueueSVMMemFill once")
        wait_until(lambda: self.mark.exists() and run.cases, "the driver was stuck")
        return run

    def assert_gate_refuses(self, run):
        self.assertIn(support.run(support.USVM, "gate", run.path).returncode, (1, 2))

    def test_an_interrupt(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number.name):
                run = self.start_stuck()
                os.killpg(run.process.pid, number)
                self.assert_status(run.finish(), 1)
                self.assertEqual((list(run.cases), run.failures), ([ALLOC], {}))
                self.assertTrue(run.records("end")[0]["interrupted"])
                self.assertIn("interrupted", run.stderr)
                self.assertRegex(run.closing_line, "^FAILED")

    def test_the_supervisor_killed(self):
        run = self.start_stuck()
        run.process.kill()
        run.finish()
        self.assertEqual((list(run.cases), run.records("end")), ([ALLOC], []))
        self.assert_gate_refuses(run)

    def test_a_worker_killed(self):
        run = self.start_stuck()
        [worker] = set(run.processes()) - {run.process.pid}
        os.kill(worker, signal.SIGKILL)
        self.assert_status(run.finish(), 1)
        self.assert_only_failures(run, {FILL: "crash"})
        self.assertEqual(run.retries, {FILL: "intermittent"})

    def test_a_full_disk(self):
        self.assert_refused(self.start("--bridge", "--results", "/dev/full", *QUICK).finish(), "No space left")

    def test_a_full_disk_under_the_khronos_results(self):
        run = self.suite("--bridge", *QUICK, CL_CONFORMANCE_RESULTS_FILENAME="/dev/full", status=1)
        self.assertIn("cannot write /dev/full", run.stderr)
        self.assertNotIn("PASSED", run.stdout)

    def test_a_disk_that_fills_during_the_run(self):
        # The limit would also deny a worker its shared memory, and the compiler its files.
        options = ("--bridge", "--in-process", *(word for word in QUICK if word != FILL))
        lines = self.suite(*options).path.read_bytes().splitlines(keepends=True)
        room = sum(map(len, lines[:3])) + len(lines[3]) // 2

        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        run = self.suite(*options, popen={"preexec_fn": limit_files}, status=1)
        self.assertIn(f"cannot write {run.path}", run.stderr)
        self.assertEqual(list(run.cases), [ALLOC, EXIT])
        self.assertRegex(run.closing_line, "^FAILED")
        self.assert_gate_refuses(run)

    def test_a_closed_pipe(self):
        reader, writer = os.pipe()
        options = {"unruly": "sleep clEnqueueSVMMemFill once", "popen": {"stdout": writer}}
        run = self.start("--bridge", "--timeout-scale", 1000, *QUICK, **options)
        os.close(writer)
        wait_until(self.mark.exists, "the driver was stuck")
        os.close(reader)
        [worker] = set(run.processes()) - {run.process.pid}
        os.kill(worker, signal.SIGKILL)
        self.assert_refused(run.finish(), "cannot write to standard output")
        self.assertEqual(list(run.cases), [ALLOC, FILL])

    def test_a_parent_that_ignores_its_children(self):
        popen = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN), "stdin": subprocess.DEVNULL}
        run = self.suite("--bridge", *QUICK, unruly="crash clEnqueueSVMMemFill", popen=popen, status=1)
        self.assert_only_failures(run, {FILL: "crash"})


class SameVerdicts(TestCase):
    """A fill that does nothing makes the verdicts quote the seeded data; a migration that crashes replaces workers."""

    TESTS = ("alloc_success", "fill_pattern*", "fill_null", "info_errors", "migrate_whole_allocation", "driver_exit")

    def faulty(self, *arguments):
        return self.start(
            "--bridge", *arguments, unruly="ignore clEnqueueSVMMemFill; crash clEnqueueSVMMigrateMem"
        ).finish()

    def test_however_the_work_is_divided(self):
        whole = self.faulty("-j1", *self.TESTS)
        self.assertEqual(set(whole.failures.values()), {"completed", "crash"})
        self.assertIn("bytes differ", whole.stdout)
        for jobs in (2, 5):
            with self.subTest(jobs=jobs):
                self.assertEqual(verdicts(self.faulty("--jobs", jobs, *self.TESTS)), verdicts(whole))
        with self.subTest("shards"):
            shards = [self.faulty("--shard", f"{index}/3", *self.TESTS) for index in (1, 2, 3)]
            self.assertEqual(verdicts(*shards), verdicts(whole))
        with self.subTest("alone"):
            some = verdicts(whole)[::4]
            self.assertEqual(verdicts(*(self.faulty(name) for name, *_ in some)), some)
        with self.subTest("another seed"):
            self.assertNotEqual(verdicts(self.faulty("--seed", 2, *self.TESTS)), verdicts(whole))


if __name__ == "__main__":
    unittest.main()
