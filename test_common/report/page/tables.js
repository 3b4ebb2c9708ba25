"use strict";
// The sections for capabilities, SYCL and the questions.

function typeHeading(type) {
  return columnHeading(type.label, element("small", type.index < 0 ? "core SVM" : `type ${type.index}`));
}

function claimCell(run, type, capability) {
  const claim = type.claims[capability];
  if (!claim) return element("td");
  const name = `${capability} on ${type.label}: ${claim.word}`;
  const kind = claim.word === "claimed" ? "claimed" : claim.verdict;
  if (!claim.row) return element("td", element(`span.mark.${kind}`, { role: "img", "aria-label": name, title: name }));
  const button = element(`button.mark.${kind}`, { "aria-label": name, title: name, tabindex: -1 });
  return element("td", opening(button, run, rowsById.get(claim.row), type.label));
}

function claimsTable(run) {
  if (!run.types.length) return element("p.lead", "This run has no type of SVM.");
  const names = new Set([...report.capabilities, ...run.types.flatMap((type) => Object.keys(type.claims))]);
  const rows = [...names].map((name) =>
    element("tr", element("th", { scope: "row" }, element("code", name)), run.types.map((type) => claimCell(run, type, name))),
  );
  return table("grid.claims", [columnHeading("Capability"), ...run.types.map(typeHeading)], element("tbody", rows));
}

function capabilitiesSection(runs) {
  const legend = element(
    "p.legend",
    badge("holds", "demonstrated"),
    badge("violated", "claimed but violated"),
    badge("inconclusive"),
    badge("claimed", "claimed only"),
  );
  if (runs.length === 1) return [legend, claimsTable(runs[0])];
  const folded = runs.map((run) => {
    const types = run.types.map((type) => type.label).join(", ") || "no SVM";
    const heading = element("summary", element("span.number", `${run.number}`), element("b", run.label), element("small", types));
    const details = element("details.card.fold", heading);
    details.addEventListener("toggle", () => details.append(claimsTable(run)), { once: true });
    return details;
  });
  return [legend, folded];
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
    emulated && element("p.lead", "Where the extension is emulated, “ready” holds only with that layer loaded."),
    table("words", resultHeadings("SYCL 2020", runs), group("Aspects", true), group("Operations", false)),
  ];
}

function answerCell(run, row) {
  const answers = answersOf(run, row).map(({ verdict, detail, types }) =>
    element(`span.part.of-${verdict}`, badge(verdict), element("span.words", detail, element("small", types))),
  );
  return element("td", opening(element("button.answer", { tabindex: -1 }, answers), run, row));
}

function questionsSection(runs, kind) {
  const rows = report.rows.filter((row) => row.question === kind);
  const body = rows.map((row) => element("tr", requirementHeading(row), runs.map((run) => answerCell(run, row))));
  return table("words", resultHeadings("Question", runs), element("tbody", body));
}
