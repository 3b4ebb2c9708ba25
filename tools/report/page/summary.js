"use strict";
// The first screen: which device, who provides the extension, whether it conforms, and what is broken.

const TALLIED = ["holds", "violated", "inconclusive", "not-run"];

function tallyBar(run) {
  const bar = element("div.bar", { "aria-hidden": "true" });
  for (const verdict of TALLIED) {
    if (run.tally[verdict]) bar.append(element(`span.${verdict}`, { style: `flex-grow: ${run.tally[verdict]}` }));
  }
  return bar;
}

function tallyFigures(run) {
  const figure = (verdict) =>
    element(run.tally[verdict] ? "li" : "li.none", element("b", `${run.tally[verdict]}`), badge(verdict));
  return element("ul.figures", TALLIED.map(figure));
}

function incompleteNotice(run) {
  return run.gaps.length > 0 && element("p.incomplete", element("b", "Incomplete run: "), run.gaps.join("; "));
}

function defectButton(run, defect, ...content) {
  const button = element("button.defect", element("code.id", defect.row || defect.test), content);
  if (defect.row) return opening(button, run, rowsById.get(defect.row));
  button.addEventListener("click", () => showFailedTest(run, defect));
  return button;
}

function brokenList(run) {
  const item = (defect) => {
    const evidence = evidenceOf(run, defect.evidence);
    const endings = new Set(evidence.map((result) => result.ending).filter((ending) => ending !== "completed"));
    const gist = defect.gist.replace(/^(crash|hang): /, ""); // the tag before it says so
    const force = rowsById.get(defect.row)?.force;
    return element(
      "li",
      defectButton(
        run,
        defect,
        element("span.seen", [...endings].map((ending) => element("b", inWords(ending))), gist),
        element("small", { title: defect.types.join(", ") }, [typesInBrief(run, defect.types), force].filter(Boolean).join("; ")),
      ),
    );
  };
  return element(
    "div.card.broken",
    element("h2", "What is broken"),
    run.defects.length ? element("ul", run.defects.map(item)) : element("p.lead", "No case failed."),
  );
}

function typesInBrief(run, types) {
  if (types.length === 0) return "whole device";
  return types.length > 2 ? `${types.length} of ${run.types.length} types` : types.join(", ");
}

function singleSummary(run) {
  return [
    element("h1", run.label),
    facts([
      ["Platform", run.platform],
      ["Driver version", run.driverVersion],
      ["Device", [run.kind.toUpperCase(), run.vendor].filter(Boolean).join(", ")],
      ["Extension provided by", run.providedBy],
    ]),
    incompleteNotice(run),
    element(
      "div.pair",
      element(`div.card.result.${run.tone}`, element("h2", run.headline), element("p", run.explanation)),
      element("div.card", element("h2.minor", "Binding requirements that apply"), tallyFigures(run), tallyBar(run)),
    ),
    brokenList(run),
    element(
      "p.provenance",
      `${counted(run.cases.length, "case")}, started ${run.started} · ${run.version} · suite ${run.suiteVersion} · ` +
        `draft ${run.draftCommit.slice(0, 8)} · `,
      element("code", run.command),
    ),
  ];
}

function runCard(run) {
  const SHOWN = 6;
  const hidden = run.defects.length - SHOWN;
  return element(
    "div.card.run",
    element("h2", element("button.link", { "data-view": run.number }, element("span.number", `${run.number}`), run.label)),
    element("p.lead", `${run.platform}, driver ${run.driverVersion}`, element("br"), `Extension provided by ${run.providedBy}`),
    element("div", element("p", badge(run.tone, run.headline)), incompleteNotice(run)),
    element("div", tallyFigures(run), tallyBar(run)),
    element(
      "div.chips",
      run.defects.slice(0, SHOWN).map((defect) => defectButton(run, defect)),
      hidden > 0 && element("button.link", { "data-view": run.number }, `and ${hidden} more`),
    ),
  );
}

function summarySection(runs) {
  if (runs.length === 1) return singleSummary(runs[0]);
  const differing = report.rows.filter((row) => row.differs).length;
  return [
    element("h1", `${runs.length} runs compared`),
    element("p.lead", `They differ on ${differing} of ${report.rows.length} requirements. Choose a run to see it alone.`),
    element("div.cards", runs.map(runCard)),
  ];
}
