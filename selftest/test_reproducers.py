"""A failure comes with a backtrace and a C program, and the manual's example of a test works."""

import re
import unittest

import score_reproducers
import support
from harness_support import FILL, TestCase

FAULTS = support.LAYERS / "libusvm_faults.so"
MODEL = ("--model", support.MODELS / "integrated_gpu.json")
# Between them, these use the helpers of c_parts.hpp, and show each kind of symptom.
SAMPLE = [
    "fill.pattern/128-bytes-use-64",
    "fill.bad-pattern-size/zero-crashes",
    "map.contents/fine-map-skips-the-queue",
    "enqfree.callback/null-queue",
    "enqueue.implicit-flush/copy-bypasses-the-queue",
    "memcpy.svm/read-only-source-crashes",
    "memcpy.svm/size-rounded-up-to-words",
    "execinfo.pointer-list/array-not-copied",
    "arg.system-pointer/rounded-down-to-16",
    "enqueue.no-event-on-error/overlapping-copy-gives-one",
    "enqueue.waits/unmap-completes-early",
    "info.size-protocol/larger-buffer-refused",
    "suggest.properties/device-ignored",
    "nosvm.kernel/pointer-list-accepted",
    "image.from-buffer/private-copy",
    "clone.arguments/offsets-lost",
    "svmalloc.null-context/crash",
    "query.device-superset/platform-has-the-union",
]


class Programs(TestCase):
    def test_a_sample_fails_with_the_fault_and_passes_without(self):
        faults = [fault for fault in score_reproducers.BENCH.faults() if fault.name in SAMPLE]
        outcomes = score_reproducers.score(faults, self.folder)
        self.assertEqual(outcomes, dict.fromkeys(SAMPLE, score_reproducers.WORKS))

    def test_one_file_for_a_finding_on_many_types_needs_no_extension_and_has_one_subcase(self):
        options = {"unruly": "ignore clEnqueueSVMMemFill", "status": 1}
        run = self.suite("--bridge", "--repro-dir", "new/folder", "fill_pattern", **options)
        [file] = (self.folder / "new/folder").iterdir()
        self.assertEqual(file.name, "fill.pattern-clEnqueueSVMMemFill-wrong-data.c")
        self.assertEqual(run.stdout.count(f"C program: new/folder/{file.name}\n"), len(run.failures))
        main = file.read_text().partition("int main")[2]
        self.assertNotIn("KHR", main)
        self.assertEqual(main.count("clEnqueueSVMMemFill"), 1)

    def test_threads_get_none_and_the_output_says_why(self):
        name = next(each.name for each in score_reproducers.BENCH.faults() if each.area == "thread")
        run = self.suite(*MODEL, "--repro-dir", "c", "thread.safe", OPENCL_LAYERS=FAULTS, USVM_FAULT=name, status=1)
        self.assertIn("C program: none, because the failure needs several threads at once", run.stdout)

    def test_no_text_can_end_the_comment(self):
        model = self.folder / "*/\n#error /*.json"
        model.parent.mkdir(parents=True)
        model.write_bytes(MODEL[1].read_bytes())
        self.suite("--model", model, "--repro-dir", "c", FILL, unruly="fail clEnqueueSVMMemFill", status=1)
        [file] = (self.folder / "c").iterdir()
        self.assertIn("#error", file.read_text())
        self.assert_status(support.run("cc", "-Wall", "-Werror", "-fsyntax-only", file), 0)


class Backtraces(TestCase):
    def test_a_crash_names_the_call_and_the_library(self):
        run = self.suite("--bridge", FILL, unruly="abort clEnqueueSVMMemFill", status=1)
        [finding] = run.cases[FILL]["findings"]
        diagnosis = finding["diagnosis"]
        self.assertEqual((diagnosis["symptom"], diagnosis["function"]), ("crash", "clEnqueueSVMMemFill"))
        libraries = re.findall(r"^ *#\d+ .*/([^/]+) \+ 0x", run.stdout, re.MULTILINE)
        self.assertIn("libusvm_unruly.so", libraries)
        self.assertEqual(libraries[-1], support.SUITE.name)


class Manual(TestCase):
    def test_the_example_passes_and_can_fail(self):
        example = {"program": support.BUILD / "bin/example_suite"}
        self.assertEqual(self.suite(*MODEL, **example).closing_line, "PASSED 1 of 1 tests.")
        run = self.suite(*MODEL, unruly="ignore clEnqueueSVMMemFill", status=1, **example)
        self.assertIn("violates fill.pattern", run.stdout)


if __name__ == "__main__":
    unittest.main()
