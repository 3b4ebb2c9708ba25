"""The matrix, the conclusions drawn from it, and the commands survey and explain."""

import copy
import re
import shutil
import sys
import unittest

import results_support
import support
from results_support import Results, finding, passing_run, set_verdict, suite_output


class Matrix(results_support.TestCase):
    def setUp(self):
        super().setUp()
        self.results = passing_run()
        self.results.keep_cases([])
        self.results.add_case("other", [], finding("query.entry-points"))

    def assert_cell(self, requirement, label, verdict, detail=""):
        cell = self.cells(self.results)[requirement, label]
        self.assertEqual(cell["verdict"], verdict)
        self.assertIn(detail, cell["detail"])
        return cell

    def test_a_cell_for_each_type_or_one_for_the_device(self):
        cells = self.cells(self.results)
        self.assertRegex(",".join(cells["fill.null-pointer", "-"]), "^device,requirement,standing,type,verdict,detail,")
        labels = [each["label"] for each in self.results.device["types"]]
        self.assertEqual([label for name, label in cells if name == "fill.pattern"], labels)
        self.assertEqual(
            [key for key, cell in cells.items() if cell["verdict"] == "holds"], [("query.entry-points", "-")]
        )

    def test_where_findings_count(self):
        pair = ["coarse", "fine"]
        self.results.add_case("copy", pair, finding("memcpy.svm"), finding("cap.host-read"), finding("free.null"))
        self.results.add_case("untyped", [], finding("fill.pattern"), finding("future.rule", "observed", "seen"))
        self.assert_cell("memcpy.svm", "coarse", "holds")
        self.assert_cell("memcpy.svm", "fine", "holds")
        self.assert_cell("cap.host-read", "coarse", "not-applicable", "needs HOST_READ")
        self.assert_cell("free.null", "-", "holds")
        self.assert_cell("fill.pattern", "-", "holds")
        self.assert_cell("fill.pattern", "fine", "not-run")
        self.assert_cell("future.rule", "-", "observed", "seen")
        self.results.fail("copy__coarse__fine", "cap.host-read")
        self.assert_cell("cap.host-read", "coarse", "violated")

    def test_several_findings_for_a_cell(self):
        self.results.add_case("first", ["fine"], finding("fill.pattern", "inconclusive", bridge_alone=True))
        self.assertEqual(self.assert_cell("fill.pattern", "fine", "inconclusive")["bridge_alone"], "yes")
        self.results.add_case("second", ["fine"], finding("fill.pattern"))
        self.assertEqual(self.assert_cell("fill.pattern", "fine", "holds")["bridge_alone"], "no")
        self.results.fail("first__fine", "fill.pattern")
        self.assert_cell("fill.pattern", "fine", "violated", "expected -30")

    def test_why_not_run(self):
        self.assert_cell("alias.1g", "core_coarse", "not-run", "--probe-undefined")
        self.results.header["filtered"] = True
        self.assert_cell("fill.pattern", "fine", "not-run", "filtered")
        case = self.results.add_case("fill_pattern", ["fine"], outcome="skip", ending="excused", reason="wedges")
        self.assert_cell("fill.pattern", "fine", "not-run", "fill_pattern__fine was skipped: wedges")
        case.update(outcome="fail", ending="setup-failed")
        self.assert_cell("fill.pattern", "fine", "not-run", "failed before")

    def test_a_run_that_was_skipped_shows_nothing_as_holding(self):
        self.results = Results(suite_output())
        self.assertEqual({cell["verdict"] for cell in self.cells(self.results).values()}, {"not-run", "not-applicable"})
        self.assertIn("Result: Extension not supported", self.usvm("report", "run.jsonl"))


class Conclusions(results_support.TestCase):
    def setUp(self):
        super().setUp()
        results = passing_run()
        bits = {"SINGLE_ADDRESS_SPACE": 0, "DEVICE_OWNED": 2, "DEVICE_READ": 9, "DEVICE_WRITE": 10}
        bits |= {"DEVICE_ATOMIC_ACCESS": 11, "INDIRECT_ACCESS": 14}
        features = [*bits, "ext_type", "checkable", "copyable", "migratable"]
        mask = sum(1 << bit for bit in bits.values())
        results.device["types"].append({"label": "device", "index": 2, "capabilities": mask, "features": features})
        self.results = self.conforming(results)

    def report(self, *others):
        return self.usvm("report", self.save(self.results), *others)

    def test_headlines(self):
        self.assertIn("Result: Conforms.", self.report())
        self.results.header["wimpy"] = True
        self.assertIn("Result: Conformance not shown.", self.report())
        set_verdict(self.results, "fill.pattern", "fine", "violated")
        self.assertRegex(self.report(), r"(?s)Result: Does not conform.*What is broken\s+- fill.pattern on fine")

    def test_emulation_never_reads_as_conformance(self):
        for provider in ("bridge", "model", "layer"):
            self.results.device["provider"] = provider
            self.assertIn("Result: Emulated, not a conformance result", self.report())

    def test_claimed_against_demonstrated(self):
        self.assertRegex(self.report(), r"DEVICE_OWNED .* claimed\n(?s:.*)INDIRECT_ACCESS .* demonstrated\n")
        for verdict, word in (("not-run", "claimed"), ("inconclusive", "inconclusive"), ("violated", "violated")):
            set_verdict(self.results, "execinfo.indirect-on", "device", verdict)
            self.assertRegex(self.report(), f"INDIRECT_ACCESS .* {word}\n")

    def test_sycl_readiness_names_what_is_in_the_way(self):
        set_verdict(self.results, "fill.pattern", "device", "violated")
        set_verdict(self.results, "enqueue.eventless", "device", "not-run")
        set_verdict(self.results, "memcpy.svm", "core_coarse", "violated")
        report = self.report()
        self.assertRegex(report, "usm_device_allocations +ready: on device")
        self.assertRegex(report, "usm_system_allocations +unavailable: .* fine, needs SYSTEM_ALLOCATED")
        self.assertRegex(report, "memset +blocked: fill.pattern violated on device")
        self.assertRegex(report, "submission without events +not shown: enqueue.eventless not run on device")
        self.assertRegex(report, "copy +ready")

    def test_the_alias_questions_are_in_the_order_asked(self):
        asked = re.findall(r"^  alias\.(\d[a-i]) \(", self.report(), re.MULTILINE)
        self.assertEqual(asked, [group + letter for group in "12" for letter in "abcdefghi"])

    def test_a_comparison_lists_only_what_differs(self):
        newer = copy.deepcopy(self.results)
        newer.device["driver_version"] = "99"
        self.assertIn("The runs agree", self.report(self.save(newer, "newer.jsonl")))
        set_verdict(newer, "fill.pattern", "fine", "violated")
        differences = (
            self.report(self.save(newer, "newer.jsonl")).partition("\nDifferences")[2].partition("\nMatrix")[0]
        )
        self.assertEqual(re.findall(r"(\S+) +core +holds +violated 1/\d", differences), ["fill.pattern"])
        self.assertEqual(len(re.findall(r"^  \w+\.", differences, re.MULTILINE)), 1)
        self.assertEqual(len({row["device"] for row in self.rows("run.jsonl", "newer.jsonl")}), 2)


class Survey(results_support.TestCase):
    def test_every_device_gets_results(self):
        done = support.run(
            support.USVM, "survey", "--out", self.folder / "a b", "--", "fill_null", POCL_DEVICES="pthread pthread"
        )
        self.assert_status(done, 0)
        files = sorted((self.folder / "a b").glob("*.jsonl"))
        self.assertEqual([Results(path.read_text()).device["provider"] for path in files], ["bridge"] * 2)
        self.assertIn("2 runs", (self.folder / "a b/report.html").read_text())
        self.assertIn("Emulated, not a conformance result", done.stdout)

    def test_one_crash_stops_no_other_device(self):
        (self.folder / "bin").mkdir()
        shutil.copy(support.USVM, self.folder / "bin")
        stand_in = self.folder / "bin/test_unified_svm"
        stand_in.write_text(f"""#!/bin/sh
            echo "$*" >> calls
            case "$*" in
              --list-devices) printf 'pid0\\tid0\\textension\\tA\\npid0\\tid1\\tsvm\\t../B\\npid1\\tid0\\tnone\\tC\\n'
                echo a hint >&2;;
              *"pid0 id0") kill -KILL $$;;
              *) cp "{results_support.SAMPLES}/results-v1.jsonl" "$2";;
            esac""")
        stand_in.chmod(0o755)
        done = support.run(self.folder / "bin/usvm", "survey", "--out", "out", cwd=self.folder)
        self.assert_status(done, 1)
        self.assertRegex(done.stderr, "(?s)a hint.*no results for A: .* signal 9")
        calls = [call.split()[1:] for call in (self.folder / "calls").read_text().splitlines()[1:]]
        self.assertEqual(calls[1], ["out/pid0-id1-b.jsonl", "pid0", "id1", "--bridge"])
        self.assertEqual([call[3:] for call in calls], [[], ["--bridge"], ["--core"]])
        self.assertIn("2 runs", (self.folder / "out/report.html").read_text())

    def test_no_platform(self):
        done = support.run(support.USVM, "survey", "--out", self.folder / "out", OCL_ICD_VENDORS=self.folder)
        self.assert_status(done, 2)
        self.assertIn("found no OpenCL device", done.stderr)


class Catalogue(results_support.TestCase):
    def test_explain_a_requirement(self):
        said = self.usvm("explain", "alloc.zero-size")
        self.assertRegex(said, r"(?s)A size of 0.*Standing: +intent.*Source: .*Tests: .*Reading: +NULL with")
        self.assertEqual(self.usvm("explain", "ALLOC_ZERO_SIZE"), said)
        self.assertRegex(self.usvm("explain", "fill.pattern"), "Tests: .*fill_pattern")

    def test_explain_lists_an_area_or_a_case(self):
        self.assertIn("fill.misaligned ", self.usvm("explain", "fill"))
        self.assertIn("fill.pattern ", self.usvm("explain", "fill_pattern__fine"))

    def test_explain_suggests(self):
        self.assertIn("fill.pattern", self.usvm("explain", "fill.patern", status=2))

    def test_the_page_of_readings_is_current(self):
        self.assert_status(support.run(sys.executable, "-B", support.SOURCE / "scripts/generate_docs.py", "--check"), 0)


if __name__ == "__main__":
    unittest.main()
