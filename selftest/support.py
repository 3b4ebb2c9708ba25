"""What the end-to-end tests share: the built programs, and the drivers to run them on."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("USVM_BUILD", SOURCE / "build"))
SUITE = BUILD / "bin/test_unified_svm"
USVM = BUILD / "bin/usvm"
LAYERS = BUILD / "lib/usvm"
MODELS = SOURCE / "expected/models"

# An .icd file, or a folder of them, for each driver. USVM_DRIVERS names a folder that holds more such folders.
DEFAULT_DRIVER = Path("/etc/OpenCL/vendors/pocl.icd")
DRIVERS = {"default": DEFAULT_DRIVER}
if "USVM_DRIVERS" in os.environ:
    DRIVERS |= {folder.name: folder for folder in sorted(Path(os.environ["USVM_DRIVERS"]).iterdir())}


def environment(driver="default", **variables):
    """The caller's environment, less whatever would steer OpenCL or the suite."""
    steering = ("OPENCL_LAYERS", "OCL_ICD_", "CL_", "POCL_DEVICES")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return clean | {"OCL_ICD_VENDORS": str(DRIVERS[driver])} | {name: str(value) for name, value in variables.items()}


def run(*command, driver="default", timeout=300, cwd=None, **variables):
    """Runs a command to its end. Keywords in capitals are environment variables."""
    return subprocess.run(
        [str(word) for word in command],
        env=environment(driver, **variables),
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
    )


class TestCase(unittest.TestCase):
    """Gives each test an empty folder, `self.folder`."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def need_driver(self, name):
        if name not in DRIVERS:
            self.skipTest(f"USVM_DRIVERS has no {name}")

    def assert_status(self, done, status):
        self.assertEqual(done.returncode, status, f"{done.args}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}")
