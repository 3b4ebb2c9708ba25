"""The bridge and the model: runs selftest/layers under each of them, and the suite on the models."""

import itertools
import json
import sys
import unittest

from support import BUILD, DRIVERS, LAYERS, MODELS, SOURCE, SUITE, TestCase, run

TESTS = BUILD / "selftest/bin/layer_tests"
BRIDGE = LAYERS / "libusvm_bridge.so"
MODEL = LAYERS / "libusvm_model.so"
PICKY_DRIVER = LAYERS / "libusvm_picky_driver.so"
CPU_DRIVERS = [name for name in ("default", "pocl-7.1", "intel") if name in DRIVERS]

# The model composes its last words inside the fault handler.
SANITIZERS = {"TSAN_OPTIONS": "report_signal_unsafe=0"}


def stacked(*layers):
    """The value of OPENCL_LAYERS. The first layer is the nearest to the driver."""
    return ":".join(str(layer) for layer in layers)


class LayerTestCase(TestCase):
    def assert_tests_pass(self, pattern, *layers, **options):
        done = run(TESTS, f"--gtest_filter={pattern}", OPENCL_LAYERS=stacked(*layers), **SANITIZERS, **options)
        self.assert_status(done, 0)
        self.assertRegex(done.stdout, r"PASSED  \] [1-9]")

    def write_model(self, **device):
        path = self.folder / "model.json"
        path.write_text(json.dumps({"devices": [device]}))
        return path


class Parts(LayerTestCase):
    def test_without_a_driver(self):
        self.assert_tests_pass("RangeMap.*:ModelFile.*")


class Bridge(LayerTestCase):
    def test_on_each_driver(self):
        for driver in CPU_DRIVERS:
            with self.subTest(driver):
                self.assert_tests_pass("Extension.*:Bridge.*", BRIDGE, driver=driver)

    def test_on_a_driver_that_refuses_what_the_extension_allows(self):
        # Under this mock the argument stays a null buffer, which the PoCL 3.1 beneath it cannot clone.
        self.assert_tests_pass("Extension.*-*CanBeCloned", PICKY_DRIVER, BRIDGE)

    def test_on_a_strict_driver_with_only_core_svm(self):
        model = self.write_model(types=[], core=["COARSE_GRAIN_BUFFER"])
        self.assert_tests_pass("Extension.*:Bridge.Counts*", MODEL, BRIDGE, USVM_MODEL=model)

    def test_does_nothing_over_a_driver_that_has_the_extension(self):
        self.assert_tests_pass("Extension.IsReported*", MODEL, BRIDGE, USVM_MODEL=MODELS / "discrete_gpu.json")

    def test_gives_nothing_to_a_device_without_svm(self):
        model = self.write_model(types=[])
        done = run(TESTS, "--gtest_filter=Bridge.*", OPENCL_LAYERS=stacked(MODEL, BRIDGE), USVM_MODEL=model)
        self.assertIn("no layer provides the extension", done.stdout)


class Model(LayerTestCase):
    def test_provides_the_extension_on_each_driver(self):
        for driver in CPU_DRIVERS:
            with self.subTest(driver):
                model = MODELS / "integrated_gpu.json"
                self.assert_tests_pass("Extension.*:Model.BufferAnd*", MODEL, driver=driver, USVM_MODEL=model)

    def test_is_strict(self):
        self.assert_tests_pass("Model.*:ModelWith*", MODEL, USVM_MODEL=SOURCE / "selftest/layers/strictness.json")

    def test_each_awkward_way_takes_effect_on_each_driver(self):
        # A process reads one model file, and each of these suites writes its own.
        listing = run(TESTS, "--gtest_filter=Awkward*", "--gtest_list_tests").stdout
        suites = [line for line in listing.splitlines() if line.startswith("Awkward")]
        self.assertTrue(suites)
        for driver, suite in itertools.product(CPU_DRIVERS, suites):
            with self.subTest(driver=driver, suite=suite):
                self.assert_tests_pass(f"{suite}*", MODEL, driver=driver)

    def test_a_bad_file_leaves_no_platform(self):
        model = self.write_model(types=[["DEVICE_RED"]])
        done = run(TESTS, "--gtest_filter=Extension.IsReported*", OPENCL_LAYERS=MODEL, USVM_MODEL=model)
        self.assertIn(f'usvm model: {model}: device 0: type 0: "DEVICE_RED"', done.stderr)
        self.assertIn("no layer provides the extension", done.stdout)

    def test_the_suite_passes_a_sample_of_random_tables(self):
        done = run(sys.executable, "-B", SOURCE / "scripts/random_models.py", "--suite", SUITE, "--count", 3)
        self.assert_status(done, 0)
        self.assertIn("3 of 3 models passed", done.stdout)


if __name__ == "__main__":
    unittest.main()
