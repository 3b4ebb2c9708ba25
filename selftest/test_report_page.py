"""The HTML report, in headless Chromium."""

import html
import json
import re
import shutil
import unittest

import results_support
import support
from results_support import SAMPLES, Results

HOSTILE = "</script></title></pre><marquee><!--<script>=1+1"
CASE = "fill_pattern__fine"


@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class Page(results_support.TestCase):
    def run_named(self, name):
        results = Results((SAMPLES / "results-v1.jsonl").read_text(encoding="utf-8"))
        results.keep_cases(case for case in results.cases if case["outcome"] != "fail")
        results.device["name"] = name
        return results

    def visit(self, width, *runs):
        files = [self.save(results, f"{index}.jsonl") for index, results in enumerate(runs)]
        page = self.usvm("report", *files, "--format", "html")
        self.assertNotRegex(page, r'(src|href)="[^#]|url\(|@import', "the page must load nothing")
        script = (support.SOURCE / "selftest/report_page_visit.js").read_text(encoding="utf-8")
        path = self.folder / "report.html"
        path.write_text(f"{page}<script>{script}</script>", encoding="utf-8")
        # The sandbox cannot start in most containers, and the page is our own.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        options += [f"--user-data-dir={self.folder}/profile", f"--window-size={width},900", "--enable-logging=stderr"]
        done = support.run("chromium", *options, "--dump-dom", path.as_uri())
        self.assertEqual([line for line in done.stderr.splitlines() if ":CONSOLE" in line], [])
        self.assert_status(done, 0)
        seen = json.loads(html.unescape(re.search(r">(\{.*\})</html>", done.stdout)[1]))

        self.assertFalse(seen["overflows"])
        self.assertEqual([seen["injected"], seen["unnamedButtons"], seen["opensNothing"]], [0, 0, 0])
        self.assertEqual(seen["rows"], len({row["requirement"] for row in self.rows(*files)}))
        self.assertEqual(seen["searched"], ["fill.pattern-copied"])
        self.assertEqual(seen["violated"], ["fill.pattern"])
        self.assertEqual(len(set(seen["symbols"])), len(seen["symbols"]), "each verdict needs a symbol of its own")
        for words in ("A fill repeats a pattern", "clEnqueueSVMMemFill", HOSTILE, f"test_unified_svm --bridge {CASE}"):
            self.assertIn(words, seen["evidence"])
        return seen

    def test_one_run_on_a_phone(self):
        results = self.run_named(HOSTILE)
        results.fail(CASE, "fill.pattern", "crash", HOSTILE)
        results.add_case("unbuilt", [], outcome="fail", ending="setup-failed", reason=HOSTILE)
        results.end = None
        seen = self.visit(500, results)
        for words in (HOSTILE, "the bridge", "not a conformance result", "Incomplete run", "fill.pattern", "unbuilt"):
            self.assertIn(words, seen["summary"])
        walk = ["fill.pattern on coarse: holds", "fill.pattern on fine: violated", "fill.pattern-copied on fine"]
        self.assertEqual([name[: len(start)] for name, start in zip(seen["walk"], walk, strict=True)], walk)

    def test_a_comparison(self):
        newer = self.run_named("Newer")
        newer.fail(CASE, "fill.pattern", detail=HOSTILE)
        seen = self.visit(1300, self.run_named("Older"), newer)
        self.assertEqual(seen["differing"], ["fill.pattern"])
        self.assertEqual(seen["questions"][0], ["alias.1a", 2])
        self.assertRegex(seen["walk"][1], r"fill.pattern on run 2: violated on 1/\d types")
        self.assertEqual(seen["firstRunAlone"], "Older")


if __name__ == "__main__":
    unittest.main()
