"""Real results for the tests of usvm, and ways to change one thing in them."""

import copy
import csv
import functools
import io
import json
import tempfile
from pathlib import Path

import support

SAMPLES = support.SOURCE / "selftest/samples"
# A few quick tests: with types and without, and one that the default driver fails.
SOME_TESTS = ("fill_pattern*", "fill_errors", "fill_null")


class Results:
    """The records of a results file."""

    def __init__(self, text):
        records = [json.loads(line) for line in text.splitlines()]
        self.header, self.end = records[0], records[-1]
        self.cases = [record for record in records if record["record"] == "case"]
        self.retries = []

    @property
    def device(self):
        return self.header["device"]

    def text(self):
        records = [self.header, *self.cases, *self.retries, *([self.end] if self.end else [])]
        return "".join(json.dumps(record) + "\n" for record in records)

    def case(self, name):
        return next(case for case in self.cases if case["name"] == name)

    def keep_cases(self, cases):
        self.cases = list(cases)
        self.header["cases"] = [case["name"] for case in self.cases]
        self.header["cases_in_all_shards"] = len(self.cases)

    def add_case(self, test, types, *findings, **fields):
        case = {"record": "case", "name": "__".join([test, *types]), "test": test, "types": list(types)}
        case |= {"outcome": "pass", "ending": "completed", "reason": "", "output": "", "rerun": "", "seconds": 0}
        self.keep_cases([*self.cases, case | {"findings": list(findings)} | fields])
        return self.cases[-1]

    def fail(self, name, requirement=None, ending="completed", detail="got 0, expected -30"):
        """Without a requirement, the case fails and violates nothing."""
        case = self.case(name)
        case |= {"outcome": "fail", "ending": ending, "rerun": f"test_unified_svm --bridge {name}"}
        case["findings"] = [each for each in case["findings"] if each["requirement"] != requirement]
        if requirement:
            case["findings"].append(finding(requirement, "violated", detail))

    def skip(self, name, *findings, ending="completed"):
        self.case(name).update(outcome="skip", ending=ending, reason="not today", findings=list(findings))

    def retry(self, name, result, follows=""):
        self.retries.append({"record": "retry", "name": name, "retry": result, "follows": follows})


def finding(requirement, verdict="holds", detail="", bridge_alone=False):
    fields = {"requirement": requirement, "verdict": verdict, "detail": detail}
    return fields | {"subcase": "", "checks": 1, "bridge_alone": bridge_alone}


@functools.cache
def suite_output(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.jsonl"
        support.run(support.SUITE, "--results", path, *arguments)
        return path.read_text(encoding="utf-8")


def real_run(*options):
    """Some tests, run through the bridge on the default driver, posing as a whole suite."""
    results = Results(suite_output("--bridge", *options, *SOME_TESTS))
    results.header["filtered"] = False
    return results


def passing_run():
    results = real_run()
    results.keep_cases(case for case in results.cases if case["outcome"] == "pass")
    return results


class TestCase(support.TestCase):
    def save(self, results, name="run.jsonl"):
        path = self.folder / name
        path.write_text(results.text(), encoding="utf-8")
        return path

    def usvm(self, *arguments, status=0):
        done = support.run(support.USVM, *arguments, cwd=self.folder)
        self.assert_status(done, status)
        return done.stdout if status == 0 else done.stdout + done.stderr

    def rows(self, *paths):
        return list(csv.DictReader(io.StringIO(self.usvm("report", "--format", "csv", *paths))))

    def cells(self, results):
        return {(row["requirement"], row["type"]): row for row in self.rows(self.save(results))}

    def conforming(self, results):
        """A copy in which the driver provides the extension, and what was not run holds."""
        results = copy.deepcopy(results)
        results.device["provider"] = "driver"
        unchecked = {}
        for (requirement, label), cell in self.cells(results).items():
            if cell["verdict"] == "not-run" and cell["standing"] in ("core", "draft", "intent"):
                unchecked.setdefault(label, []).append(finding(requirement))
        for label, findings in unchecked.items():
            results.add_case("the_rest", [] if label == "-" else [label], *findings)
        return results


def set_verdict(results, requirement, label, verdict):
    """Changes every finding behind one cell."""
    for case in results.cases:
        for each in case["findings"]:
            if each["requirement"] == requirement and label in case["types"]:
                each["verdict"] = verdict
                case["outcome"] = "fail" if verdict == "violated" else case["outcome"]
