"""The installed programs find their layers from any folder."""

import unittest

import support


class Install(support.TestCase):
    def test_the_bridge_and_a_model_work_from_a_prefix(self):
        prefix = self.folder / "a prefix"
        self.assert_status(support.run("cmake", "--install", support.BUILD, "--prefix", prefix), 0)
        results = self.folder / "run.jsonl"
        model = prefix / "share/usvm/models/discrete_gpu.json"
        for provider, options in (("bridge", ["--bridge"]), ("model", ["--model", model])):
            with self.subTest(provider):
                suite = prefix / "bin/test_unified_svm"
                self.assert_status(support.run(suite, *options, "--results", results, "fill_pattern", cwd="/"), 0)
                report = support.run(prefix / "bin/usvm", "report", results, "--format", "csv", cwd="/")
                self.assertIn(",fill.pattern,core,coarse,holds,", report.stdout)


if __name__ == "__main__":
    unittest.main()
