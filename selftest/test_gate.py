"""Each thing that turns the gate red, and each that must not, made by changing one thing in a real run."""

import copy
import unittest
import xml.etree.ElementTree as xml

import results_support
from results_support import finding, passing_run, real_run, set_verdict

CASE, SIBLING = "fill_pattern__coarse", "fill_pattern__fine"


class GateCase(results_support.TestCase):
    def setUp(self):
        super().setUp()
        self.results = passing_run()
        self.baseline = self.folder / "baseline.txt"

    def record(self, entries=None):
        if entries is not None:
            self.baseline.write_text("usvm-baseline 1\n" + entries)
        return self.usvm("gate", self.save(self.results), "--baseline", self.baseline, "--update")

    def gate(self, status, *words, files=None):
        """Also checks that the JUnit file agrees with the exit status."""
        against = ["--baseline", self.baseline] if self.baseline.exists() else []
        said = self.usvm("gate", *(files or [self.save(self.results)]), *against, "--junit", "out.xml", status=status)
        for word in words:
            self.assertIn(word, said)
        self.junit = xml.parse(self.folder / "out.xml").getroot()
        self.assertEqual(int(self.junit.get("tests")), len(self.junit.findall(".//testcase")))
        self.assertEqual(int(self.junit.get("failures")), len(self.junit.findall(".//failure")))
        self.assertEqual(self.junit.get("failures") != "0", status == 1)
        return said


class WithoutBaseline(GateCase):
    def setUp(self):
        super().setUp()
        self.results = self.conforming(self.results)

    def test_a_conforming_driver_passes(self):
        self.gate(0, "the driver conforms")

    def test_only_the_driver_can_conform(self):
        for provider in ("bridge", "model", "layer", "none"):
            self.results.device["provider"] = provider
            self.gate(1, "did not test the driver's own")

    def test_no_usable_type(self):
        for each in self.results.device["types"]:
            each["capabilities"] &= ~(0b11 << 9) if each["index"] >= 0 else -1
        self.gate(1, "no type of the extension")

    def test_one_unchecked_cell(self):
        set_verdict(self.results, "fill.pattern", "fine", "not-run")
        self.gate(1, "1 binding requirement not checked", "fill.pattern on fine")

    def test_a_violation(self):
        self.results.fail(CASE, "fill.pattern")
        self.gate(1, f"violation of fill.pattern: {CASE}", "got 0, expected -30", "rerun: ")

    def test_a_violation_of_a_requirement_from_a_newer_suite(self):
        self.results.fail(CASE, "future.rule")
        self.gate(1, "violation of future.rule")

    def test_a_case_that_could_not_be_carried_out(self):
        self.results.add_case("extra", [], outcome="fail", ending="setup-failed")
        self.gate(1, "set-up failure: extra")

    def test_a_skip_list(self):
        self.results.add_case("extra", [], outcome="skip", ending="excused")
        self.gate(1, "no baseline to allow it")

    def test_an_inconclusive_race_is_only_noted(self):
        set_verdict(self.results, "sync.byte-granularity", "core_fine", "inconclusive")
        self.gate(0, "1 requirement inconclusive")


class IncompleteRuns(GateCase):
    def test_each_is_red_and_cannot_become_a_baseline(self):
        changes = {
            "no end record": lambda run: setattr(run, "end", None),
            "interrupted": lambda run: run.end.update(interrupted=True),
            "filtered": lambda run: run.header.update(filtered=True),
            "wimpy": lambda run: run.header.update(wimpy=True),
            "no result for 1 planned case": lambda run: run.cases.pop(),
            "the run is empty": lambda run: run.keep_cases([]),
        }
        whole = self.results = self.conforming(self.results)
        self.record()
        recorded = self.baseline.read_text()
        for words, change in changes.items():
            with self.subTest(words):
                self.results = copy.deepcopy(whole)
                change(self.results)
                self.gate(1, words)
                self.assertIn(words, self.usvm("gate", "run.jsonl", status=1))
                self.usvm("gate", "run.jsonl", "--baseline", self.baseline, "--update", status=2)
                self.assertEqual(self.baseline.read_text(), recorded)

    def test_shards(self):
        self.results = real_run()
        self.record()
        first, second = (self.save(real_run("--shard", f"{each}/2"), f"{each}.jsonl") for each in (1, 2))
        self.gate(0, files=[second, first])
        self.gate(1, "missing shard 2 of 2", files=[first])
        self.assertIn("not a further shard", self.usvm("gate", first, first, status=2))
        stranger = real_run("--shard", "2/2")
        stranger.device["driver_version"] = "another"
        self.assertIn("not a further shard", self.usvm("gate", first, self.save(stranger), status=2))


class AgainstCleanBaseline(GateCase):
    def setUp(self):
        super().setUp()
        self.record()

    def test_a_new_driver_version_is_the_normal_case(self):
        self.results.device["driver_version"] = "99.0"
        self.results.cases.reverse()
        self.gate(0, "to 99.0")

    def test_new_failures(self):
        for ending, words in (("completed", ":"), ("crash", " (crash)"), ("hang", " (hang)")):
            self.results.fail(CASE, "fill.pattern", ending)
            self.gate(1, f"new violation of fill.pattern{words}")
            self.assertIsNotNone(self.junit.find(f".//testcase[@name='{CASE}']/failure"))

    def test_a_crash_outside_any_check(self):
        self.results.fail(CASE, ending="crash")
        self.gate(1, f"new crash: {CASE}")

    def test_a_pass_that_became_a_skip(self):
        self.results.skip(CASE)
        self.gate(1, f"a pass became a skip: {CASE}")

    def test_a_pass_that_checks_less(self):
        set_verdict(self.results, "fill.pattern", "coarse", "not-applicable")
        self.gate(1, "fill.pattern is no longer checked")

    def test_a_missing_case(self):
        self.results.keep_cases(case for case in self.results.cases if case["name"] != CASE)
        self.gate(1, f"missing from this run: {CASE}")

    def test_a_missing_type(self):
        self.results.keep_cases(case for case in self.results.cases if "fine" not in case["types"])
        self.results.device["types"] = [each for each in self.results.device["types"] if each["label"] != "fine"]
        self.gate(1, "the type fine is missing")

    def test_capability_bits(self):
        first = self.results.device["types"][0]
        first["capabilities"] |= 1 << 40
        self.gate(0, "gained BIT_40")
        first["capabilities"] &= ~1
        self.gate(1, "lost SINGLE_ADDRESS_SPACE")

    def test_another_provider_driver_or_device(self):
        for field, value, word in (
            ("provider", "driver", "provider"),
            ("platform", "X", "driver"),
            ("name", "X", "device"),
        ):
            self.results = passing_run()
            self.results.device[field] = value
            self.gate(1, f"another {word}")

    def test_a_pattern_for_the_device(self):
        self.record("[same device]\nmodel 1*: the name has the clock rate\n")
        self.results.device["name"] = "Model 1 at 3 GHz"
        self.gate(0)
        self.results.device["name"] = "Model 2"
        self.gate(1, "another device")

    def test_a_shallower_run(self):
        self.results.header["thorough"] = True
        self.gate(0)
        self.record()
        self.results.header["thorough"] = False
        self.gate(1, "--thorough")

    def test_new_cases_are_apart_from_regressions(self):
        self.results.add_case("newer", ["fine"], finding("fill.pattern"))
        self.gate(0, "not in the baseline yet: newer__fine")
        self.results.fail("newer__fine", "fill.pattern")
        self.assertNotIn("The driver's failures", self.gate(1, "new to the baseline"))

    def test_a_race_may_be_inconclusive_in_either_run(self):
        self.results.skip(CASE, finding("fill.pattern", "inconclusive"))
        self.gate(0)
        self.record()
        self.results = passing_run()
        self.gate(0)
        self.results.skip(CASE)
        self.gate(1, "became a skip")

    def test_only_this_baselines_skip_list_counts(self):
        self.results.skip(CASE, ending="excused")
        self.gate(1, "not on this baseline's skip list")
        self.baseline.write_text(self.baseline.read_text() + "[skip]\nfill_pattern: wedges the device\n")
        self.gate(0, "(1 on the skip list)")

    def test_the_suite_reads_the_skip_list(self):
        self.results = real_run()
        self.record("[skip]\nfill_pattern__c*: wedges the device\n")
        self.results = real_run("--skip-list", self.baseline)
        self.assertEqual(self.results.case(CASE)["ending"], "excused")
        self.gate(0)
        self.assertIn("wedges", self.junit.find(f".//testcase[@name='{CASE}']/skipped").get("message"))


class AgainstKnownFailure(GateCase):
    def setUp(self):
        super().setUp()
        self.results.fail(CASE, "fill.pattern")
        self.record("# ours\n[known failures]\nfill.*: bug #7\n")

    def test_it_is_allowed(self):
        self.gate(0, "(1 known)")
        self.assertEqual(self.junit.find(f".//*[@name='{CASE}']/skipped").get("message"), "known failure: bug #7")

    def test_a_broad_pattern_excuses_no_other_case(self):
        self.results.fail(SIBLING, "fill.pattern")
        self.gate(1, f"new violation of fill.pattern: {SIBLING}\n")

    def test_another_requirement_in_the_same_case(self):
        self.results.fail(CASE, "fill.misaligned")
        self.gate(1, "new violation of fill.misaligned")

    def test_it_became_a_crash(self):
        self.results.fail(CASE, "fill.pattern", "crash")
        self.gate(1, 'which the baseline has as "fail"')

    def test_it_needs_a_reason(self):
        self.baseline.write_text(self.baseline.read_text().replace("fill.*: bug #7", ""))
        self.gate(1, "no entry under [known failures]")

    def test_it_now_passes(self):
        self.results = passing_run()
        self.gate(1, "the known violation of fill.pattern is gone")
        self.record()
        self.assertIn("# no longer fails: fill.*: bug #7", self.baseline.read_text())
        self.gate(0)

    def test_it_is_now_skipped(self):
        self.results.skip(CASE)
        self.gate(1, "a known failure became a skip")

    def test_it_is_now_inconclusive(self):
        self.results.skip(CASE, finding("fill.pattern", "inconclusive"))
        self.gate(0, "inconclusive this time")

    def test_it_went_away_on_a_retry(self):
        for result in ("intermittent", "follows-case"):
            self.results.retry(CASE, result, SIBLING)
            self.gate(1, "intermittent violation of fill.pattern")
        self.record()
        self.assertIn(f"[intermittent]\nfill.pattern {CASE}: UNREVIEWED", self.baseline.read_text())

    def test_an_intermittent_entry_lets_it_come_and_go(self):
        self.record("[intermittent]\nfill.pattern fill_pattern: a race\n")
        self.results.fail(CASE, "fill.pattern", "crash")
        self.results.retry(CASE, "intermittent")
        self.gate(0)
        self.results = passing_run()
        self.gate(0)
        self.results.fail(CASE, "fill.misaligned")
        self.gate(1, "new violation of fill.misaligned")

    def test_update_keeps_what_people_wrote_and_invents_no_reason(self):
        self.baseline.write_text(self.baseline.read_text().replace("[end]", "# inside\n[end]\n# after"))
        for name in (CASE, SIBLING):
            self.results.fail(name, "map.bad-flags")
        self.assertIn("1 reason marked UNREVIEWED", self.record())
        updated = self.baseline.read_text()
        added = "map.bad-flags: UNREVIEWED (core since 2.0; got 0, expected -30)"
        edited_part = f"# ours\n[known failures]\nfill.*: bug #7\n{added}\n"
        self.assertEqual(updated.partition("\n[inventory]")[0], f"usvm-baseline 1\n{edited_part}\n# inside\n# after\n")
        self.record()
        self.assertEqual(self.baseline.read_text(), updated)


if __name__ == "__main__":
    unittest.main()
