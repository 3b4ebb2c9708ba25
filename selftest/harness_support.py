"""Runs of the suite on a driver that misbehaves; selftest/unruly/unruly.cpp explains the rules."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import support

UNRULY = support.LAYERS / "libusvm_unruly.so"
BRIDGE = support.LAYERS / "libusvm_bridge.so"
MODEL = support.LAYERS / "libusvm_model.so"

# Cases that pass through the bridge and build no kernel, in the order in which they run.
ALLOC = "alloc_success__coarse"
FILL = "fill_capabilities__coarse"
COPY = "memcpy_zero_size__coarse"
MIGRATE = "migrate_whole_allocation__coarse"
QUERY = "query_short_buffer"
EXIT = "driver_exit"
QUICK = ("--jobs=1", ALLOC, FILL, COPY, MIGRATE, QUERY, EXIT)

# A sleeping call is a hang after a second, and a spinning one after two.
IMPATIENT = ("--timeout-scale", "0.2")
RESULT_LINE = re.compile(r"^(\w+) (passed|FAILED|test not supported|not run)$", re.MULTILINE)


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain until {what}")
        time.sleep(0.02)
    return found


class Run:
    """The suite, in a session of its own, so that all that it starts can be found."""

    def __init__(self, command, results, variables, **popen):
        self.path = results
        self.args = [str(word) for word in command]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(
            self.args, env=variables, text=True, errors="replace", start_new_session=True, **streams | popen
        )

    def processes(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _parent, _group, session = path.read_text(errors="replace").rpartition(")")[2].split()[:4]
                if int(session) == self.process.pid and state != "Z":
                    found.append(int(path.parent.name))
        return found

    def kill_all(self):
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()

    def finish(self):
        stdout, self.stderr = self.process.communicate(timeout=300)
        self.stdout, self.returncode = stdout or "", self.process.returncode
        wait_until(lambda: not self.processes(), "no process was left")
        return self

    def records(self, kind):
        """Those that are whole."""
        text = self.path.read_text(encoding="utf-8") if self.path.exists() else ""
        return [record for record in map(json.loads, text.split("\n")[:-1]) if record["record"] == kind]

    @property
    def header(self):
        return self.records("run")[0]

    @property
    def cases(self):
        return {record["name"]: record for record in self.records("case")}

    @property
    def failures(self):
        return {name: case["ending"] for name, case in self.cases.items() if case["outcome"] == "fail"}

    @property
    def obstacles(self):
        return {name: case["obstacle"] for name, case in self.cases.items() if "obstacle" in case}

    def with_verdict(self, verdict):
        """The requirements that some case gave it."""
        return {
            each["requirement"]
            for case in self.cases.values()
            for each in case["findings"]
            if each["verdict"] == verdict
        }

    @property
    def retries(self):
        return {record["name"]: record["retry"] for record in self.records("retry")}

    @property
    def lines(self):
        return RESULT_LINE.findall(self.stdout)

    @property
    def closing_line(self):
        return self.stdout.splitlines()[-1]


class TestCase(support.TestCase):
    def setUp(self):
        super().setUp()
        self.run_count = 0

    def start(self, *arguments, unruly=None, driver="default", popen=None, program=support.SUITE, **variables):
        """Keywords in capitals are environment variables."""
        self.run_count += 1
        results = self.folder / f"{self.run_count}.jsonl"
        self.mark = self.folder / f"{self.run_count}.mark"
        if unruly:
            variables = {"OPENCL_LAYERS": UNRULY, "USVM_UNRULY": unruly, "USVM_UNRULY_MARK": self.mark} | variables
        command = [program, *([] if "--results" in arguments else ["--results", results]), *arguments]
        run = Run(command, results, support.environment(driver, **variables), cwd=self.folder, **popen or {})
        self.addCleanup(run.kill_all)
        return run

    def suite(self, *arguments, status=0, **options):
        run = self.start(*arguments, **options).finish()
        self.assert_status(run, status)
        return run

    def rerun(self, case, **variables):
        """Gives a failure's rerun line to a shell that has no driver, layer or other setting of its own."""
        results = self.folder / "rerun.jsonl"
        command = ["sh", "-c", f"{case['rerun']} --results {shlex.quote(str(results))}"]
        clean = support.environment(**variables) | {"OCL_ICD_VENDORS": str(self.folder)}
        return Run(command, results, clean, cwd=self.folder).finish()

    def assert_only_failures(self, run, failures):
        """Every planned case has a result; these failed, with these endings, and the others passed."""
        self.assertEqual(run.failures, failures, run.stdout)
        self.assertCountEqual([case["name"] for case in run.records("case")], run.header["cases"])
        self.assertNotIn("skip", [case["outcome"] for case in run.cases.values()])
        self.assertFalse(run.records("end")[0]["interrupted"])

    def assert_refused(self, run, *phrases):
        """It says why, and nothing reads as a pass."""
        self.assert_status(run, 1)
        for phrase in phrases:
            self.assertIn(phrase, run.stderr)
        self.assertNotRegex(run.stdout, "passed|PASSED|SKIPPED")
