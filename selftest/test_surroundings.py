"""Who provides the extension, and what a user is told when the machine or the command is wrong."""

import re
import shutil
import unittest
from pathlib import Path

import support
from harness_support import ALLOC, BRIDGE, FILL, MODEL, QUERY, UNRULY, TestCase

DISCRETE_GPU = support.MODELS / "discrete_gpu.json"
EXTENSION = "cl_khr_unified_svm"


class SurroundingsTestCase(TestCase):
    def hollow_driver(self, version, **variables):
        """The variables that put selftest/unruly/hollow_driver.cpp in the place of all drivers."""
        icd = self.folder / "hollow.icd"
        icd.write_text(f"{support.LAYERS / 'libusvm_hollow_driver.so'}\n")
        return {"OCL_ICD_VENDORS": icd, "USVM_HOLLOW_VERSION": f"OpenCL {version} "} | variables

    def refusal(self, arguments, *phrases, **options):
        self.assert_refused(self.start(*arguments, **options).finish(), *phrases)


class Providers(SurroundingsTestCase):
    def assert_provider(self, provider, *arguments, **options):
        run = self.start(*arguments, QUERY, **options).finish()
        self.assertEqual(run.header["device"]["provider"], provider)
        [line] = re.findall(f"^Provider of {EXTENSION}: (.*)", run.stdout, re.MULTILINE)
        self.assertTrue(line.startswith(provider), line)
        self.assertEqual("emulation" in line, provider not in ("driver", "none"), line)

    def test_none(self):
        self.assert_provider("none")
        self.assert_provider("none", "--core")
        self.assert_provider("none", OPENCL_LAYERS=UNRULY)

    def test_the_driver_even_under_layers(self):
        driver = self.hollow_driver("3.0", USVM_HOLLOW_EXTENSIONS=EXTENSION)
        self.assert_provider("driver", **driver)
        self.assert_provider("driver", "--bridge", **driver)
        self.assert_provider("driver", unruly="claim", **driver)

    def test_a_driver_that_is_no_icd(self):
        shutil.copy(support.LAYERS / "libusvm_plain_driver.so", self.folder / "libOpenCL.so.1")
        self.assert_provider("driver", LD_LIBRARY_PATH=self.folder)

    def test_the_bridge_however_it_was_loaded(self):
        self.assert_provider("bridge", "--bridge")
        self.assert_provider("bridge", OPENCL_LAYERS=shutil.copy(BRIDGE, self.folder / "libdriver.so"))
        self.assert_provider("bridge", "--bridge", OPENCL_LAYERS=BRIDGE)
        self.assert_provider("bridge", "--assume-extension", OPENCL_LAYERS=f"{BRIDGE}:{UNRULY}")

    def test_the_model_however_it_was_loaded(self):
        self.assert_provider("model", "--model", DISCRETE_GPU)
        self.assert_provider("model", OPENCL_LAYERS=MODEL, USVM_MODEL=DISCRETE_GPU)
        self.assert_provider("model", "--bridge", OPENCL_LAYERS=MODEL, USVM_MODEL=DISCRETE_GPU)

    def test_someone_elses_layer(self):
        self.assert_provider("layer", unruly="claim")

    def test_a_users_layer_sits_above_ours(self):
        # Ours answer an empty fill of NULL by themselves, so a layer beneath them would never see it.
        for arguments in (["--bridge"], ["--model", DISCRETE_GPU]):
            with self.subTest(arguments[0]):
                run = self.suite(*arguments, "fill_null", unruly="crash clEnqueueSVMMemFill", status=1)
                findings = run.cases["fill_null"]["findings"]
                self.assertEqual(
                    [(each["requirement"], each["verdict"]) for each in findings], [("fill.null-zero-size", "violated")]
                )


class WithoutTheExtension(SurroundingsTestCase):
    def test_nothing_is_emulated_unless_asked(self):
        run = self.suite()
        self.assertEqual({verdict for _, verdict in run.lines}, {"test not supported"})
        self.assertEqual(run.closing_line, f"SKIPPED {len(run.lines)} of {len(run.lines)} tests.")
        for option in ("--bridge", "--core", "--model", "--assume-extension"):
            self.assertIn(option, run.stdout)

    def test_require_extension(self):
        self.assertEqual(
            self.suite("--require-extension", "alloc_success", status=1).closing_line, "FAILED 1 of 1 tests."
        )
        self.suite("--require-extension", "--bridge", "alloc_success")

    def test_core_tests_core_memory_alone(self):
        run = self.suite("--core", "alloc_success", "fill_pattern_copied")
        self.assertCountEqual(run.cases, ["fill_pattern_copied__core_coarse", "fill_pattern_copied__core_fine"])

    def test_assume_extension_fails_only_the_cases_that_need_a_missing_function(self):
        run = self.suite("--assume-extension", "suggest_errors", "fill_pattern_copied__core_fine", status=1)
        self.assertEqual(list(run.failures), ["suggest_errors"])
        self.assertIn("the driver has no clGetSVMSuggestedTypeIndexKHR", run.stdout)

    def assert_has_no_svm(self, cause, *device, **options):
        for arguments in ([], ["--bridge"], ["--core"], ["--require-extension"]):
            with self.subTest(arguments=arguments, cause=cause):
                required = "--require-extension" in arguments
                run = self.suite(*arguments, *device, "alloc*", "fill*", status=int(required), **options)
                self.assertRegex(run.stdout, f"no SVM to test: {cause}.*\n.*--list-devices")
                self.assertRegex(run.closing_line, "^FAILED" if required else "^SKIPPED")
                self.assertEqual((run.cases, run.header["device"]["types"]), ({}, []))

    def test_devices_without_svm(self):
        self.assert_has_no_svm("it reports no SVM capability", **self.hollow_driver("3.0"))
        self.assert_has_no_svm("that takes OpenCL 2.0", **self.hollow_driver("1.1"))

    def test_mesa(self):
        self.need_driver("mesa")
        mesa = {"driver": "mesa", "RUSTICL_ENABLE": "llvmpipe", "LP_CL": 1}
        devices = [line.split("\t") for line in self.suite("--list-devices", **mesa).stdout.splitlines()]
        self.assertEqual({offer for _, _, offer, _ in devices}, {"none"})
        for platform, device, *_ in devices:
            self.assert_has_no_svm("", platform, device, **mesa)


class Loaders(SurroundingsTestCase):
    def test_one_that_ignores_layers_is_used_and_the_layers_work(self):
        cache = support.run("/sbin/ldconfig", "-p").stdout
        real = Path(re.search(r"libOpenCL\.so\.1 .*=> (\S+)", cache)[1]).read_bytes()
        changed = real.replace(b"OPENCL_LAYERS", b"NO_SUCH_THING").replace(b"OCL_ICD_VENDORS", b"OUR_ICD_VENDORS")
        (self.folder / "libOpenCL.so.1").write_bytes(changed)
        # Only the copy finds a driver.
        drivers = {"OUR_ICD_VENDORS": support.DEFAULT_DRIVER, "OCL_ICD_VENDORS": self.folder}
        run = self.suite("--bridge", ALLOC, LD_LIBRARY_PATH=self.folder, **drivers)
        self.assertEqual(run.header["device"]["provider"], "bridge")

    def test_a_layer_that_does_not_load(self):
        self.refusal(["--bridge"], "cannot load the layer", "absent.so", OPENCL_LAYERS=self.folder / "absent.so")

    def test_a_layer_that_refuses_to_start(self):
        layer = support.LAYERS / "libusvm_refusing.so"
        for arguments in ([], ["--bridge"], ["--in-process"], ["--list-devices"]):
            with self.subTest(arguments):
                self.refusal(arguments, f"the layer {layer} refused to start", "CL_INVALID_VALUE", OPENCL_LAYERS=layer)

    def test_a_library_that_is_no_layer(self):
        self.refusal([], "does not export clGetLayerInfo", OPENCL_LAYERS=support.LAYERS / "libusvm_hollow_driver.so")

    def test_a_failed_query_is_no_answer(self):
        driver = self.hollow_driver("3.0", USVM_HOLLOW_FAILS=0x1053)
        words = "the query CL_DEVICE_SVM_CAPABILITIES gave CL_OUT_OF_RESOURCES"
        self.refusal([], words, **driver)
        self.assertIn(f"unknown\t{words}", self.suite("--list-devices", **driver).stdout)

    def test_a_program_without_its_layers(self):
        (self.folder / "bin").mkdir()
        self.refusal(
            ["--bridge"], "libusvm_bridge.so is missing", program=shutil.copy(support.SUITE, self.folder / "bin")
        )

    def test_no_platform(self):
        for arguments in ([], ["--bridge"], ["--model", DISCRETE_GPU], ["--list-devices"], ["--in-process"]):
            with self.subTest(arguments):
                self.refusal(arguments, "no OpenCL platform", "install a driver", OCL_ICD_VENDORS=self.folder)


class Mistakes(SurroundingsTestCase):
    def test_on_the_command_line(self):
        mistakes = {
            "pid7": "platform index 7 is out of range",
            "id7": "device index 7 is out of range",
            "fill_patern": "there is no test fill_patern; --list",
            "nothing*": "there is no test nothing*",
            "--exclude fill_patern": "there is no test fill_patern",
            "--bridge fill_pattern__nothing": "no case fill_pattern__nothing; --list-cases",
            "--brigde": "--brigde",
            "--bridge --core": "excludes",
            "--jobs 0": "--jobs",
            "--seed -1": "whole number",
            "--shard 0/2": "from 1 to N",
            "--shard 3/2": "from 1 to N",
            "--timeout-scale 0": "--timeout-scale",
            "--timeout-scale nan": "--timeout-scale",
            "--bridge --subcase width": "--subcase",
            "--skip-list absent.txt": "cannot read absent.txt",
            "--model absent.json": "cannot read absent.json",
        }
        for words, phrase in mistakes.items():
            with self.subTest(words):
                self.refusal([*words.split(), FILL], phrase)

    def test_in_the_environment(self):
        for name in ("CL_PLATFORM_INDEX", "CL_DEVICE_INDEX", "CL_DEVICE_TYPE"):
            with self.subTest(name):
                self.refusal([], f'{name} is "first"', **{name: "first"})

    def test_a_path_that_cannot_be_written_costs_no_run(self):
        for path in (self.folder, self.folder / "absent/run.json"):
            self.refusal(["--bridge", "--results", path], f"cannot write {path}", unruly="crash start once")
            self.assertFalse(self.mark.exists())
            self.refusal(["--bridge"], f"cannot write {path}", CL_CONFORMANCE_RESULTS_FILENAME=path)

    def test_a_bad_model_file(self):
        path = self.folder / "model.json"
        for text, phrase in (("{", "line 1"), ('{"devices": [{"types": [["DEVICE_RED"]]}]}', "DEVICE_RED")):
            path.write_text(text)
            self.refusal(["--model", path], str(path), phrase)

    def test_results_never_take_the_place_of_an_input(self):
        for option, source in (
            ("--model", DISCRETE_GPU),
            ("--skip-list", support.SOURCE / "selftest/samples/baseline-v1.txt"),
        ):
            with self.subTest(option):
                path = Path(shutil.copy(source, self.folder))
                self.refusal([option, path, "--results", path.name, ALLOC], "would overwrite")
                self.assertEqual(path.read_bytes(), source.read_bytes())


if __name__ == "__main__":
    unittest.main()
