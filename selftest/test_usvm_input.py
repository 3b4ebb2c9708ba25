"""What usvm makes of files that are old, untidy, damaged or hostile."""

import unittest
import xml.etree.ElementTree as xml

import results_support
from results_support import SAMPLES, Results

RESULTS = (SAMPLES / "results-v1.jsonl").read_bytes()
BASELINE = (SAMPLES / "baseline-v1.txt").read_bytes()
LINES = RESULTS.splitlines(keepends=True)
HOSTILE = '=1+1 </script><b>bold</b> | [link](x) "quoted", \x1b[2J \uffff\nGate passed'


class InputCase(results_support.TestCase):
    def gate(self, results=RESULTS, baseline=BASELINE, *options, status=0):
        (self.folder / "run.jsonl").write_bytes(results)
        (self.folder / "baseline.txt").write_bytes(baseline)
        return self.usvm("gate", "run.jsonl", "--baseline", "baseline.txt", *options, status=status)


class Readable(InputCase):
    def test_the_version_1_samples(self):
        said = self.gate()
        self.assertRegex(said, r"(\d+) failed \(\1 known\)")
        self.assertNotIn("Notes", said)

    def test_as_editors_save_them(self):
        untidy = {
            "BOM": lambda text: b"\xef\xbb\xbf" + text,
            "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
            "CR": lambda text: text.replace(b"\n", b"\r"),
            "blank lines and spaces": lambda text: b"\n" + text.replace(b"\n", b" \t\n\n  "),
            "no last newline": bytes.rstrip,
        }
        clean = self.gate()
        for name, change in untidy.items():
            with self.subTest(name):
                self.assertEqual(self.gate(change(RESULTS), change(BASELINE)), clean)
        edited, heading, inventory = BASELINE.partition(b"[inventory]")
        self.assertEqual(self.gate(baseline=edited.upper() + heading + inventory), clean)

    def test_unknown_fields_are_ignored(self):
        self.gate(RESULTS.replace(b'"record":', b'"later":[1],"record":'))

    def test_a_truncated_run_is_red_and_still_reported(self):
        self.assertIn("run.jsonl:4: the file ends within a record", self.gate(b"".join(LINES[:4])[:-9], status=1))
        self.assertIn("Incomplete: the run was cut short", self.usvm("report", "run.jsonl"))
        self.assertIn(",incomplete\n", self.usvm("report", "run.jsonl", "--format", "csv"))


class Unusable(InputCase):
    def test_results(self):
        failed = next(line for line in LINES if b'"outcome":"fail"' in line)
        for words, results in {
            "1: the file is empty": b"",
            "1: cannot read this as results": b'{"cmd": "test_svm", "results": {}}\n',
            "1: a NUL byte": RESULTS.decode().encode("utf-16"),
            "1: .*format version is 2": RESULTS.replace(b'"format_version":1', b'"format_version":2'),
            "1: the first record must describe the run": b"".join(LINES[1:]),
            "1: there is no shard 3 of 1": RESULTS.replace(b'"shard":1', b'"shard":3'),
            "1: longer than the limit": b"[" * (17 << 20),
            "2: .*parse error": b"".join([LINES[0], LINES[1][:40] + b"\n", *LINES[2:]]),
            "2: .*'outcome' not found": RESULTS.replace(b'"outcome"', b'"result"', 1),
            '2: "maybe" is no outcome': LINES[0] + failed.replace(b'"fail"', b'"maybe"'),
            "2: .* went wrong, yet its outcome is pass": LINES[0] + failed.replace(b'"fail"', b'"pass"'),
            '2: "<b>.*" is not a name': LINES[0] + LINES[1].replace(b'"name":"', b'"name":"<b>'),
            "2: a second run begins here": LINES[0] + RESULTS,
            "3: .* is recorded twice": LINES[0] + LINES[1] * 2,
            f"{len(LINES) + 1}: a record follows the end": RESULTS + LINES[1],
        }.items():
            with self.subTest(words):
                self.assertRegex(self.gate(results, status=2), f"run.jsonl:{words}")
                self.usvm("report", "run.jsonl", status=2)

    def test_baselines(self):
        start = b"usvm-baseline 1\n"
        for words, baseline in {
            "1: this is not a baseline": RESULTS,
            "1: the format version is 2": b"usvm-baseline 2\n",
            r"2: \[known failure\] is no section": start + b"[known failure]\n",
            "2: .* is in no section": start + b"fill_pattern: why\n",
            '3: expected "PATTERN: reason"': start + b"[skip]\nfill_pattern\n",
            r"3: \[skip\] takes tests and cases": start + b"[skip]\nfill.pattern: why\n",
            r'3: "\*_host" is not a name': start + b"[skip]\n*_host: why\n",
            "3: there is no requirement fill.patern": start + b"[known failures]\nfill.patern: why\n",
            r"\d+: the file is cut short": BASELINE.replace(b"[end]", b""),
            r"\d+: .* is no line of an inventory": BASELINE.replace(b"\npass ", b"\n<<<<<<< HEAD\npass ", 1),
            r'\d+: "HOST_MAPP" is no capability': BASELINE.replace(b"HOST_MAP", b"HOST_MAPP"),
        }.items():
            with self.subTest(words):
                self.assertRegex(self.gate(RESULTS, baseline, "--update", status=2), f"baseline.txt:{words}")
                self.assertEqual((self.folder / "baseline.txt").read_bytes(), baseline)
        self.assertIn("no [inventory]", self.gate(baseline=start, status=2))

    def test_a_file_past_the_limit(self):
        with open(self.folder / "huge.jsonl", "wb") as sparse:
            sparse.truncate(257 << 20)
        self.assertIn("limit of 256 MiB", self.usvm("report", "huge.jsonl", status=2))

    def test_command_lines(self):
        self.gate()
        for words, arguments in {
            "cannot read absent.jsonl": ("gate", "absent.jsonl"),
            "cannot read absent.txt": ("gate", "run.jsonl", "--baseline", "absent.txt"),
            "the name is empty": ("gate", "run.jsonl", "--baseline", ""),
            "requires --baseline": ("gate", "run.jsonl", "--update"),
            "write over the input baseline": (
                "gate",
                "run.jsonl",
                "--baseline",
                "baseline.txt",
                "--junit",
                "baseline.txt",
            ),
            "write over the input run": ("report", "run.jsonl", "--out", "./run.jsonl"),
            "cannot write absent/r.html": ("report", "run.jsonl", "--out", "absent/r.html"),
            'no format "pdf"': ("report", "run.jsonl", "--format", "pdf"),
            "Subcommands": (),
        }.items():
            with self.subTest(words):
                self.assertIn(words, self.usvm(*arguments, status=2))


class ForeignText(InputCase):
    def setUp(self):
        super().setUp()
        results = Results(RESULTS.decode())
        results.device.update(name=HOSTILE + " BYTES", platform=HOSTILE, driver_version=HOSTILE)
        results.fail(results.cases[0]["name"], "fill.pattern", detail=HOSTILE)
        results.cases[0]["output"] = HOSTILE
        self.hostile = results.text().encode().replace(b"BYTES", b"\xff\xc3")
        (self.folder / "run.jsonl").write_bytes(self.hostile)

    def report(self, name):
        self.usvm("report", "run.jsonl", "--out", name)
        text = (self.folder / name).read_text(encoding="utf-8")
        self.assertNotIn("\x1b", text)
        self.assertNotIn("\nGate passed", text)
        return text

    def test_text(self):
        self.assertIn("</script><b>bold</b>", self.report("r.txt"))

    def test_markdown(self):
        text = self.report("r.md")
        self.assertIn(r"&lt;b&gt;bold&lt;/b&gt; \| \[link\](x)", text)
        self.assertNotIn("<", text)

    def test_html(self):
        self.assertNotIn("<b>bold", self.report("r.html"))

    def test_csv(self):
        self.report("r.csv")
        rows = self.rows("run.jsonl")
        self.assertTrue(all(row["device"].startswith("'=1+1 </script>") and None not in row for row in rows))
        self.assertFalse([text for row in rows for text in row.values() if text.startswith(("=", "+", "@"))])

    def test_junit_and_baseline(self):
        self.gate(self.hostile, b"", "--update")
        self.usvm("gate", "run.jsonl", "--baseline", "baseline.txt")
        self.assertNotIn("\nGate passed", self.usvm("gate", "run.jsonl", "--junit", "out.xml", status=1))
        device = xml.parse(self.folder / "out.xml").find(".//property[@name='device']")
        self.assertIn("</script><b>bold</b>", device.get("value"))


if __name__ == "__main__":
    unittest.main()
