"use strict";
// The report's data. What is numerous comes as short arrays, with texts by position, and is unpacked on demand.

const report = JSON.parse(document.getElementById("data").textContent);

// In the order of the C++ enumeration.
const VERDICTS = ["not-applicable", "not-run", "inconclusive", "observed", "holds", "violated"];
const WHOLE_DEVICE = "-";

report.rows.forEach((row, index) => (row.index = index));
report.runs.forEach((run, index) => (run.number = index + 1));
const rowsById = new Map(report.rows.map((row) => [row.id, row]));

// `packed` alternates a case's position and a text. Only failed cases carry more than a name.
function evidenceOf(run, packed) {
  const evidence = [];
  for (let at = 0; at < packed.length; at += 2) {
    const entry = run.cases[packed[at]];
    const name = report.texts[entry];
    const result = typeof entry === "number" ? { name, rerun: `${run.command} ${name}` } : entry;
    evidence.push({ ...result, detail: report.texts[packed[at + 1]] });
  }
  return evidence;
}

function verdictOf(run, row) {
  return VERDICTS[run.rows[row.index]?.[0]];
}

function cellsOf(run, row) {
  return (run.rows[row.index]?.[1] ?? []).map(([type, verdict, detail, checks = 0, bridgeAlone = 0, evidence = []]) => ({
    type: report.texts[type],
    verdict: VERDICTS[verdict],
    detail: report.texts[detail],
    checks,
    bridgeAlone: bridgeAlone === 1,
    evidence,
  }));
}

function answersOf(run, row) {
  return run.rows[row.index][2].map(([verdict, detail, types]) => ({
    verdict: VERDICTS[verdict],
    detail: report.texts[detail],
    types: report.texts[types],
  }));
}
