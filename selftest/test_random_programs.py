"""Random programs find faults that need a history, shrink them, and write C files that show them."""

import json
import re
import unittest

from support import LAYERS, MODELS, SOURCE, SUITE, TestCase, run

BRIDGE = LAYERS / "libusvm_bridge.so"
INJECTOR = LAYERS / "libusvm_faults.so"
HISTORY_FAULTS = re.findall(r'\{"([\w.-]+/[\w-]+)"', (SOURCE / "selftest/faults/areas/histories.cpp").read_text())
MOST_CALLS = 12


class RandomPrograms(TestCase):
    def search(self, fault, *words):
        """Runs the suite over the bridge with a fault, and yields the run and the violations by case."""
        results = self.folder / "results.jsonl"
        done = run(SUITE, "--bridge", "--results", results, *words, OPENCL_LAYERS=INJECTOR, USVM_FAULT=fault)
        records = [json.loads(line) for line in results.read_text().splitlines()]
        findings = {record["name"]: record["findings"] for record in records if "findings" in record}
        return done, {
            name: {each["requirement"]: each for each in found if each["verdict"] == "violated"}
            for name, found in findings.items()
        }

    def compiled(self, source):
        program = source.with_suffix("")
        self.assert_status(run("cc", "-Wall", "-Wextra", "-Werror", source, "-o", program, "-lOpenCL"), 0)
        return program

    def test_each_history_fault_is_shrunk_to_a_c_file_that_shows_it(self):
        self.assertGreaterEqual(len(HISTORY_FAULTS), 10)
        for index, fault in enumerate(HISTORY_FAULTS):
            with self.subTest(fault):
                folder = self.folder / str(index)
                patience = ["--timeout-scale", "0.2"] if "hang" in fault else []
                # A fixed number of programs, so that a slow machine finds the same.
                done, violations = self.search(
                    fault, "--thorough", "--repro-dir", folder, *patience, "random_programs__coarse"
                )
                self.assert_status(done, 1)
                requirement = fault.split("/")[0]
                self.assertEqual(list(violations["random_programs__coarse"]), [requirement], done.stdout)
                detail = violations["random_programs__coarse"][requirement]["detail"]
                self.assertLessEqual(int(re.search(r"shrunk,? to (\d+) calls", detail)[1]), MOST_CALLS, detail)

                (source,) = folder.glob(f"{requirement}-*.c")
                program = self.compiled(source)
                layers = f"{BRIDGE}:{INJECTOR}"
                self.assertNotIn(run(program, OPENCL_LAYERS=layers, USVM_FAULT=fault).returncode, (0, 77))
                self.assert_status(run(program, OPENCL_LAYERS=layers, USVM_FAULT="none"), 0)

    def test_a_fault_on_several_types_is_told_once_and_needs_no_extension(self):
        fault = "arg.switch-kind/second-launch-refused"
        done, violations = self.search(fault, "--repro-dir", self.folder, "random_programs")
        self.assertGreater(len(violations), 1)
        for found in violations.values():
            self.assertEqual(list(found), ["arg.switch-kind"])
        self.assertEqual(done.stdout.count("shrunk to"), 1, done.stdout)
        (source,) = self.folder.glob("*.c")
        self.assert_status(run(self.compiled(source), OPENCL_LAYERS=INJECTOR, USVM_FAULT=fault), 1)

    def test_the_search_goes_on_behind_a_crash(self):
        fault = "migrate.keeps-contents/crash-after-a-fill-and-a-map"
        done, _ = self.search(fault, "--thorough", "random_programs__core_fine")
        self.assertIn("violates migrate.keeps-contents", done.stdout)
        lines = (self.folder / "results.jsonl").read_text().splitlines()
        case = next(json.loads(line) for line in lines if '"findings"' in line)
        verdicts = {each["requirement"]: each["verdict"] for each in case["findings"]}
        self.assertEqual(verdicts["fill.pattern"], "holds")
        self.assertEqual(verdicts["clone.arguments"], "holds")

    def test_a_subcase_runs_the_program_that_failed(self):
        fault, case = "arg.switch-kind/second-launch-refused", "random_programs__core_coarse"
        subcase = self.search(fault, case)[1][case]["arg.switch-kind"]["subcase"]
        done, again = self.search(fault, "--in-process", "--trace", "--subcase", subcase, case)
        self.assertEqual([each["subcase"] for each in again[case].values()], [subcase])
        self.assertIn("clEnqueueNDRangeKernel(q", done.stdout)

    def test_a_soak_counts_its_work_and_blames_no_model(self):
        for model in ("discrete_gpu", "one_way_types", "separate_address_space", "two_unlike_devices"):
            with self.subTest(model):
                done = run(SUITE, "--model", MODELS / f"{model}.json", "--soak", "0.5", "--repro-dir", self.folder)
                self.assert_status(done, 0)
                self.assertRegex(done.stdout, r"Soak: [1-9]\d* programs passed, with [1-9]\d* checked calls")
                self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_folder_that_cannot_be_made_is_refused_before_any_work(self):
        (self.folder / "file").touch()
        done = run(SUITE, "--core", "--soak", "100", "--repro-dir", self.folder / "file/below")
        self.assert_status(done, 1)
        self.assertIn("file/below", done.stderr)


if __name__ == "__main__":
    unittest.main()
