"use strict";
// The sections for capabilities, SYCL and the questions.

function typeHeading(type) {
  return columnHeading(type.label, element("small", type.index < 0 ? "core SVM" : `type ${type.index}`));
}

function claimCell(run, type, capability) {
  const claim = type.claims[capability];
  if (!claim) return element("td");
  const name = `${capability} on ${type.label}: ${claim.word}`;
  const kind = claimKind(claim);
  if (!claim.row) return element("td", element(`span.mark.${kind}`, { role: "img", "aria-label": name, title: name }));
  const button = element(`button.mark.${kind}`, { "aria-label": name, title: name, tabindex: -1 });
  return element("td", opening(button, run, rowsById.get(claim.row), type.label));
}

function claimsTable(run) {
  const names = new Set([...report.capabilities, ...run.types.flatMap((type) => Object.keys(type.claims))]);
  const rows = [...names].map((name) =>
    element("tr", element("th", { scope: "row" }, element("code", name)), run.types.map((type) => claimCell(run, type, name))),
  );
  return table("grid.claims", [columnHeading("Capability"), ...run.types.map(typeHeading)], element("tbody", rows));
}

function typeSummaryCell(run, label) {
  const type = run.types.find((each) => each.label === label);
  if (!type) return element("td");
  const claims = Object.values(type.claims);
  const count = (verdict) => claims.filter((claim) => claim.verdict === verdict).length;
  const verdict = ["violated", "inconclusive", "holds"].find(count) ?? "claimed";
  const words = `${count("holds")}/${claims.length}`;
  const name = `${label} in run ${run.number}: ${words} demonstrated, ${count("violated")} violated`;
  const button = element(`button.mark.${verdict}`, { "aria-label": name, title: name, tabindex: -1 }, words);
  button.addEventListener("click", () => showClaims(run, type));
  return element("td", button);
}

function typesTable(runs) {
  const types = runs.flatMap((run) => run.types).sort((a, b) => (a.index < 0) - (b.index < 0));
  const rows = [...new Set(types.map((type) => type.label))].map((label) =>
    element("tr", element("th", { scope: "row" }, element("code.id", label)), runs.map((run) => typeSummaryCell(run, label))),
  );
  const first = columnHeading("Type", element("small", "with how many of its capabilities are demonstrated"));
  return table("grid.types", [first, ...runs.map(runHeading)], element("tbody", rows));
}

function capabilitiesSection(runs) {
  if (runs.every((run) => !run.types.length)) return element("p.lead", "No type of SVM was tested.");
  const legend = element(
    "p.legend",
    badge("holds", "demonstrated"),
    badge("violated", "claimed but violated"),
    badge("inconclusive"),
    badge("claimed", "claimed only"),
  );
  return [legend, runs.length === 1 ? claimsTable(runs[0]) : typesTable(runs)];
}

function resultHeadings(first, runs) {
  return [columnHeading(first), ...(runs.length === 1 ? [columnHeading("Result")] : runs.map(runHeading))];
}

function readinessCell(run, index) {
  const { verdict, word, detail, row } = run.sycl[index];
  const content = [badge(verdict, word), element("span.words", detail)];
  if (!row) return element("td", element("div.answer", content));
  return element("td", opening(element("button.answer", { tabindex: -1 }, content), run, rowsById.get(row)));
}

function syclSection(runs) {
  const group = (title, aspect) =>
    element(
      "tbody",
      groupRow(title, runs.length + 1),
      report.sycl.map(
        (need, index) =>
          need.aspect === aspect &&
          element(
            "tr",
            element("th", { scope: "row" }, element(aspect ? "code.id" : "b", need.name), element("span.statement", need.title)),
            runs.map((run) => readinessCell(run, index)),
          ),
      ),
    );
  const emulated = runs.some((run) => run.provider !== "driver" && run.provider !== "none");
  return [
    table("answers", resultHeadings("SYCL 2020", runs), group("Aspects", true), group("Operations", false)),
    emulated && element("p.lead", "Where the extension is emulated, “ready” holds only with that layer loaded."),
  ];
}

function answerCell(run, row) {
  const answers = answersOf(run, row).map(({ verdict, detail, types }) =>
    element(
      `span.part.of-${verdict}`,
      element("span", badge(verdict), element("small", types)),
      element("span.words", detail.split("\n").map((line) => line && element("span", line))),
    ),
  );
  return element("td", opening(element("button.answer", { tabindex: -1 }, answers), run, row));
}

function questionsSection(runs, kind) {
  const rows = report.rows.filter((row) => row.question === kind);
  const body = rows.map((row) => element("tr", requirementHeading(row), runs.map((run) => answerCell(run, row))));
  return table("answers", resultHeadings("Question", runs), element("tbody", body));
}
