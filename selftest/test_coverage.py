"""Every binding requirement has a check, and no conformant model device fails one."""

import csv
import functools
import io
import json
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import support

sys.path.insert(0, str(support.SOURCE / "scripts"))
from usvm_build import catalogue  # noqa: E402

ROWS = catalogue.load().requirements
# What no model has. Of these, docs/coverage.md says which real driver runs each.
BEYOND_THE_MODELS = ("cmdbuf.", "buffer.device-address-ext", "execinfo.program-scope-pointer")
# A race can stay inconclusive on a loaded machine.
CHECKED = ("holds", "inconclusive")


@functools.cache
def declared_requirements():
    lines = support.run(support.SUITE, "--list-requirements").stdout.splitlines()
    return {test: set(ids) for test, *ids in map(str.split, lines)}


def run_model(model, *words):
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "run.jsonl")
        done = support.run(support.SUITE, "--model", model, "--results", results, *words)
        matrix = support.run(support.USVM, "report", results, "--format", "csv").stdout
        records = [json.loads(line) for line in results.read_text().splitlines()]
    return done, [record for record in records if record["record"] == "case"], list(csv.DictReader(io.StringIO(matrix)))


@functools.cache
def model_runs():
    models = sorted(support.MODELS.glob("*.json"))
    with ThreadPoolExecutor(2) as pool:
        return dict(zip((model.stem for model in models), pool.map(run_model, models), strict=True))


class Catalogue(support.TestCase):
    def test_each_row_has_a_test_or_says_why_not(self):
        declared = set().union(*declared_requirements().values())
        self.assertEqual(sum(row.binding for row in ROWS), 227)
        self.assertEqual([row.id for row in ROWS if not row.unobserved and row.id not in declared], [])


class Models(support.TestCase):
    def test_no_model_fails(self):
        for name, (done, _, _) in model_runs().items():
            with self.subTest(name):
                failures = [line for line in done.stdout.splitlines() if not line.endswith((" passed", "supported"))]
                self.assertEqual(done.returncode, 0, "\n".join(failures[-150:]) + done.stderr)
                self.assertRegex(done.stdout.splitlines()[-1], r"^PASSED (\d+) of \1 tests\.$")

    def test_whatever_applies_is_checked(self):
        binding = {row.id for row in ROWS if row.binding}
        for name, (_, _, cells) in model_runs().items():
            with self.subTest(name):
                holes = [cell for cell in cells if cell["verdict"] == "not-run" and cell["requirement"] in binding]
                self.assertEqual([(cell["requirement"], cell["type"]) for cell in holes], [])

    def test_each_binding_row_runs_on_some_model(self):
        cells = [cell for _, _, matrix in model_runs().values() for cell in matrix]
        checked = {cell["requirement"] for cell in cells if cell["verdict"] in CHECKED}
        wanted = {row.id for row in ROWS if row.binding and not row.id.startswith(BEYOND_THE_MODELS)}
        self.assertEqual(wanted - checked, set())

    def test_explain_names_the_tests_that_declare_a_row(self):
        text = support.run(support.USVM, "explain", "fill.pattern").stdout
        tests = [test for test, ids in declared_requirements().items() if "fill.pattern" in ids]
        self.assertIn("fill_large", tests)
        self.assertEqual([test for test in tests if test not in text], [])


if __name__ == "__main__":
    unittest.main()
