"""The scenario generator, and what its tests record on real drivers."""

import csv
import io
import json
import os
import re
import shutil
import sys
import unittest

from support import DRIVERS, LAYERS, MODELS, SOURCE, SUITE, USVM, TestCase, run

QUESTIONS = [f"alias.{grain}{letter}" for grain in "12" for letter in "abcdefghi"]
UNDEFINED = {"alias.1f", "alias.1g", "alias.1i"}
HAND_OVER = "[alias.1a: trial]\npurpose = p\nwrite = fill via buffer\nread = copy via pointer\nyes = y\nno = n\n"
LITMUS = (
    "[trial]\nrequirements = sync.atomics\nfirst = store a, store b\nsecond = load b, load a\n"
    "forbidden = 10\norders = acq_rel\ntwin = relaxed\n"
)


class Generator(TestCase):
    def generate(self, name, text):
        """Runs the generator with one of its inputs replaced."""
        shutil.copytree(SOURCE / "kernels/scenarios", self.folder / "in", dirs_exist_ok=True)
        (self.folder / "in" / name).write_bytes(text.encode())
        script = SOURCE / "scripts/generate_scenarios.py"
        return run(sys.executable, "-B", script, self.folder, *(self.folder / "in").iterdir())

    def test_the_requirement_decides_the_stage(self):
        both = HAND_OVER.replace("alias.1a", "alias.1a alias.1f")
        self.assert_status(self.generate("hand_overs.ini", "\ufeff" + both.replace("\n", " \r\n")), 0)
        tests = re.findall(r"USVM_TEST\((\w+)(.*)", (self.folder / "scenario_tests.inc").read_text())
        stages = {name: "Stage::Undefined" in scope for name, scope in tests}
        self.assertEqual(stages, {"alias_1a_trial": False, "alias_1f_trial": True})

    def test_outcomes_are_classified(self):
        self.assert_status(self.generate("litmus.ini", LITMUS), 0)
        sets = re.search(r'"acq_rel".*?(0x\w+), (0x\w+)', (self.folder / "litmus_table.inc").read_text())
        forbidden, interleaved = (int(text, 16) & 0xF for text in sets.groups())
        # Bit 0 of an outcome is the first load.
        self.assertEqual(forbidden, 1 << 0b01)
        self.assertEqual(interleaved, 1 << 0b01 | 1 << 0b10)

    def test_a_mistake_is_named(self):
        for name, text, cause in [
            ("hand_overs.ini", HAND_OVER.replace("alias.1a", "alias.9z"), "no requirement alias.9z"),
            ("hand_overs.ini", HAND_OVER.replace("via buffer", "via bufer"), "'bufer' is not one of"),
            ("hand_overs.ini", HAND_OVER.replace("yes = y\n", ""), "needs words"),
            ("hand_overs.ini", HAND_OVER.replace("copy via", "host via") + "order = queue\n", "after waiting"),
            ("hand_overs.ini", HAND_OVER + "types = HOST_RED\n", "HOST_RED"),
            ("hand_overs.ini", HAND_OVER + "colour = red\n", "colour"),
            ("litmus.ini", LITMUS.replace("= 10", "= 100"), "for each load"),
            ("litmus.ini", LITMUS.replace("load a", "load z"), "a step is"),
        ]:
            with self.subTest(cause):
                done = self.generate(name, text)
                self.assert_status(done, 1)
                self.assertRegex(done.stderr, rf"{name}: \[.*trial\]: .*{re.escape(cause)}")


class Matrix(TestCase):
    def cells(self, *arguments, status=0, launcher=(), **variables):
        """Runs the suite, and yields the matrix by requirement and type."""
        self.results = self.folder / "results.jsonl"
        self.assert_status(run(*launcher, SUITE, "--results", self.results, *arguments, **variables), status)
        report = run(USVM, "report", self.results, "--format", "csv").stdout
        return {(cell["requirement"], cell["type"]): cell for cell in csv.DictReader(io.StringIO(report))}

    def with_fault(self, fault, *names, status):
        layers = f"{LAYERS}/libusvm_bridge.so:{LAYERS}/libusvm_faults.so"
        return self.cells(*names, status=status, OPENCL_LAYERS=layers, USVM_FAULT=fault)

    @staticmethod
    def answers(cells):
        return {row: cells[row, "core_coarse" if "1" in row else "core_fine"]["verdict"] for row in QUESTIONS}

    def test_every_question_is_answered_and_tabulated(self):
        for driver in DRIVERS.keys() & {"default", "intel", "pocl-7.1"}:
            with self.subTest(driver):
                answers = self.answers(self.cells("--core", "--probe-undefined", "alias_*", driver=driver))
                binding = ("alias.1d", "alias.2e", "alias.2i")
                self.assertEqual(answers, {row: "holds" if row in binding else "observed" for row in QUESTIONS})
        page = shutil.copy(SOURCE / "docs/consistency.md", self.folder)
        script = SOURCE / "scripts/tabulate_answers.py"
        self.assert_status(run(sys.executable, "-B", script, "--usvm", USVM, "--page", page, f"a|b={self.results}"), 0)
        text = (self.folder / "consistency.md").read_text()
        self.assertIn("| row | answer | a\\|b |\n", text)
        self.assertIn("| alias.2e (core) | holds | core_fine |\n", text)

    def test_undefined_rows_wait_to_be_asked_for(self):
        answers = self.answers(self.cells("--core", "alias_*"))
        self.assertEqual({row for row, verdict in answers.items() if verdict == "not-run"}, UNDEFINED)

    def test_a_private_copy_changes_an_open_row_and_fails_only_a_binding_one(self):
        seen = self.with_fault("alias.1d/private-copy", "alias_1a", status=0)["alias.1a", "core_coarse"]
        self.assertIn("not visible through the pointer", seen["detail"])
        judged = self.with_fault("alias.1d/private-copy", "alias_1d_to_host", status=1)["alias.1d", "core_coarse"]
        self.assertEqual(judged["verdict"], "violated")

    def test_one_cpu_proves_no_overlap(self):
        one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
        names = ("concurrent_atomic_order_core", "concurrent_counter_core", "concurrent_bytes", "concurrent_kernels")
        cells = self.cells("--model", MODELS / "integrated_gpu.json", *names, launcher=one_cpu)
        for row in ("sync.atomics", "sync.byte-granularity", "sync.kernels-one-device"):
            self.assertEqual(cells[row, "core_fine"]["verdict"], "inconclusive", row)

    def awkward_cells(self, ways, *arguments, status=0, model="integrated_gpu", **keys):
        """Runs on a model that has been given these awkward ways. No case may fail."""
        described = json.loads((MODELS / f"{model}.json").read_text())
        described["devices"][0] |= {"awkward": ways, **keys}
        (self.folder / "model.json").write_text(json.dumps(described))
        cells = self.cells("--model", self.folder / "model.json", *arguments, status=status)
        self.assertNotIn('"outcome":"fail"', self.results.read_text())
        return cells

    def test_atomics_are_judged_only_within_their_scope(self):
        ways = {"work_group_atomics": True}
        for arguments in (["concurrent_kernels", "alias_1c_racing"], ["--thorough"]):
            with self.subTest(arguments):
                cells = self.awkward_cells(ways, *arguments, "cap_device_atomic__coarse", model="discrete_gpu")
                self.assertEqual(cells["cap.device-atomic", "coarse"]["verdict"], "holds")

    def test_kernels_that_never_overlap_prove_nothing(self):
        cells = self.awkward_cells({"one_kernel_at_a_time": True, "runs": "in_wait"}, "concurrent_*")
        for row in ("sync.atomics", "sync.byte-granularity", "sync.kernels-one-device"):
            self.assertEqual(cells[row, "core_fine"]["verdict"], "inconclusive", row)

    def test_sizes_keep_within_tiny_limits(self):
        ways = {"embedded": True, "max_allocation": 1 << 20, "max_work_group_size": 1}
        names = ("alias_1d_to_host", "concurrent_blocks", "concurrent_atomic_order", "cap_device_atomic")
        cells = self.awkward_cells(ways, *names, atom_size=[0, 1, 0, 1 << 17, 64, 1])
        self.assertEqual(cells["alias.1d", "core_coarse"]["verdict"], "holds")
        self.assertEqual(cells["cap.device-atomic", "host"]["verdict"], "holds")
        for row in ("cap.concurrent", "cap.concurrent-atomic-order"):
            self.assertIn(cells[row, "host"]["verdict"], ("holds", "inconclusive"), row)

    def test_a_slow_device_keeps_its_hand_overs(self):
        names = ("sync_command_to_command_orders", "sync_command_to_host_after_waiting", "sync_callback")
        cells = self.awkward_cells({"command_delay_us": 2000}, *(f"{name}__core_fine" for name in names))
        for row in ("sync.command-to-command", "sync.command-to-host", "sync.callback"):
            self.assertEqual(cells[row, "core_fine"]["verdict"], "holds", row)

    def test_an_image_may_be_refused(self):
        cell = self.awkward_cells({"no_images_on_svm": True}, "image_*", "alias_1a")["image.from-buffer", "core_coarse"]
        self.assertEqual(cell["verdict"], "not-applicable")
        self.assertIn("clCreateImage refused with CL_INVALID_OPERATION", cell["detail"])

    def test_trouble_is_no_answer(self):
        cells = self.awkward_cells({"embedded": True, "no_compiler": True}, "alias_*", status=1)
        self.assertEqual(set(self.answers(cells).values()), {"not-run", "not-applicable"})
        cells = self.awkward_cells({"fails_every": 97, "failing_calls": "commands"}, "alias_*", status=1)
        self.assertNotIn(
            "CL_OUT_OF", "".join(each["detail"] for each in cells.values() if each["verdict"] == "observed")
        )

    def test_the_store_buffering_twin_shows_its_weak_outcome(self):
        for driver in ("intel", "pocl-7.1"):
            with self.subTest(driver):
                self.need_driver(driver)
                cells = self.cells("--core", "--thorough", "concurrent_atomic_order_core__core_fine", driver=driver)
                cell = cells["sync.atomics", "core_fine"]
                counts = re.search(r"store buffering[^;]*twin (\d+) in (\d+)", cell["detail"])
                if cell["verdict"] == "inconclusive" or int(counts[2]) < 2000:
                    self.skipTest("two CPUs were hardly ever free at once")
                self.assertGreater(int(counts[1]), 0, cell["detail"])


if __name__ == "__main__":
    unittest.main()
