"""Holds plans, output and the kernels' optimised LLVM IR to the FileCheck patterns in expected/filecheck.

In a pattern file, CHECK lines must match in order, and ABSENT-NOT lines nowhere.
"""

import os
import shutil
import subprocess
import unittest

import support
from harness_support import FILL, IMPATIENT, QUERY, QUICK, TestCase

PATTERNS = support.SOURCE / "expected/filecheck"
# Each target's number for the constant address space.
TARGETS = {"spir64": 2, "nvptx64-nvidia-nvcl": 4, "amdgcn-amd-amdhsa": 4}
# The values of memory_order and memory_scope in Clang's headers.
ENUMERATORS = {"RELAXED": 0, "ACQUIRE": 2, "RELEASE": 3, "SEQ_CST": 5, "DEVICE": 2, "ALL_DEVICES": 3}


class FileCheckTestCase(TestCase):
    def tool(self, name):
        names = [f"{name}-14", name, *(f"{name}-{version}" for version in range(15, 40))]
        found = next(filter(None, map(shutil.which, names)), None)
        if not found and "CI" not in os.environ:
            self.skipTest(f"{name} is not installed")
        self.assertTrue(found, f"{name} is not installed")
        return found

    def check(self, text, pattern, *options):
        passes = [options]
        if "ABSENT-NOT" in pattern.read_text():
            passes.append([*options, "--check-prefix=ABSENT"])
        for each in passes:
            command = [self.tool("FileCheck"), pattern, *each]
            self.assert_status(subprocess.run(command, input=text, capture_output=True, text=True, check=False), 0)


class Plans(FileCheckTestCase):
    def test_each_model_file(self):
        """The patterns see a line for each test, "TEST: TYPES...", so each pins all the cases of the test it names."""
        for model in sorted(support.MODELS.glob("*.json")):
            with self.subTest(model.stem):
                tests = {}
                for case in self.suite("--model", model, "--list-cases").stdout.split():
                    test, _, types = case.partition("__")
                    tests.setdefault(test, []).append(types)
                plan = "".join(f"{test}: {' '.join(types)}\n" for test, types in tests.items())
                self.check(plan, PATTERNS / f"plans/{model.stem}.txt", "--match-full-lines")


class Output(FileCheckTestCase):
    def check_run(self, name, *arguments, **options):
        run = self.suite(*arguments, **options)
        self.check(run.stdout, PATTERNS / f"output/{name}.txt", "--match-full-lines", "--strict-whitespace")

    def test_passing(self):
        self.check_run("passing", "--bridge", "-j1", "alloc_success", "fill_system_memory", QUERY)

    def test_skipped(self):
        self.check_run("skipped", "fill_pattern", "alloc_success")

    def test_failure(self):
        self.check_run("failure", "--bridge", "--seed", 7, FILL, unruly="ignore clEnqueueSVMMemFill", status=1)

    def test_trouble(self):
        unruly = "fail clEnqueueSVMMemFill; crash clEnqueueSVMMemcpy; sleep clEnqueueSVMMigrateMem"
        self.check_run("trouble", "--bridge", *IMPATIENT, *QUICK, unruly=unruly, status=1)


class Kernels(FileCheckTestCase):
    def optimised(self, kernel, target):
        standard = "CL2.0" if "// dialect: modern" in kernel.read_text() else "CL1.2"
        options = [f"--target={target}", f"-cl-std={standard}", "-nogpulib", "-O2", "-S", "-emit-llvm", "-o", "-"]
        options += ["-Xclang", "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"]
        done = support.run(self.tool("clang"), *options, kernel)
        self.assert_status(done, 0)
        return done.stdout.replace(" noundef", "")

    def test_each_kernel_file_on_each_target(self):
        """A file's patterns are those whose name begins its own."""
        generated = sorted((support.BUILD / "generated").glob("*.cl"))
        self.assertTrue(generated)
        for kernel in [*sorted((support.SOURCE / "kernels").glob("*.cl")), *generated]:
            patterns = [path for path in (PATTERNS / "kernels").iterdir() if kernel.stem.startswith(path.stem)]
            scopes = ["ALL_DEVICES", "DEVICE"] if kernel.stem.endswith("all_devices") else ["DEVICE", "ALL_DEVICES"]
            values = ENUMERATORS | {"SCOPE": ENUMERATORS[scopes[0]], "OTHER_SCOPE": ENUMERATORS[scopes[1]]}
            definitions = [f"-D{name}=i32 {value}" for name, value in values.items()]
            for target, constant in TARGETS.items():
                with self.subTest(kernel=kernel.name, target=target):
                    self.assertEqual(len(patterns), 1, "each kernel file needs a file of patterns")
                    self.check(self.optimised(kernel, target), patterns[0], f"-DCONSTANT={constant}", *definitions)


if __name__ == "__main__":
    unittest.main()
