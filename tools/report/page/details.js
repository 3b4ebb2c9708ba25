"use strict";
// The dialog that a cell opens.

function showDialog(title, ...content) {
  const dialog = document.getElementById("details");
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector(".content").replaceChildren(element("div", ...content));
  dialog.showModal();
  dialog.scrollTop = 0;
}

function retryNote(result) {
  if (result.retry === "intermittent") return "intermittent: it passed when run again";
  if (result.retry === "follows-case") return `it passed alone, and failed after ${result.follows}`;
  return result.retry === "repeats" ? "it failed again in a clean process" : "";
}

function caseEvidence(result) {
  const ending = result.ending === "completed" ? "" : result.ending;
  return element(
    "div.case",
    element("p", element("code.id", result.name), element("small", [ending, retryNote(result)].filter(Boolean).join("; "))),
    result.detail && element("pre", result.detail),
    result.output && element("details", element("summary", "What the driver printed"), element("pre", result.output)),
    element("pre.command", { "aria-label": "Command to rerun it" }, result.rerun),
  );
}

function evidenceList(evidence) {
  const SHOWN = 3;
  const rest = evidence.slice(SHOWN);
  return [
    ...evidence.slice(0, SHOWN).map(caseEvidence),
    rest.length > 0 && element("details", element("summary", counted(rest.length, "more case")), rest.map(caseEvidence)),
  ];
}

function cellDetails(run, cell, open) {
  const evidence = evidenceOf(run, cell.evidence);
  const notes = [cell.checks > 0 && counted(cell.checks, "check"), cell.bridgeAlone && "decided by the bridge alone"];
  const heading = [
    badge(cell.verdict),
    element("b", cell.type === WHOLE_DEVICE ? "whole device" : cell.type),
    element("small", evidence.length ? notes.filter(Boolean).join("; ") : cell.detail),
  ];
  if (!evidence.length) return element("p.cell", heading);
  return element("details.cell", open ? { open: "" } : {}, element("summary", heading), evidenceList(evidence));
}

function readingDetails(id) {
  const { title, problem, reading } = report.readings[id];
  return element(
    "details.reading",
    element("summary", "Our reading: ", prose(title)),
    element("p", prose(problem)),
    element("p", prose(reading)),
  );
}

function showRequirement(run, row, type) {
  const all = cellsOf(run, row);
  const ofType = all.filter((cell) => cell.type === type);
  const cells = ofType.length ? ofType : all;
  const telling = cells.find((cell) => cell.verdict === verdictOf(run, row)) ?? cells[0];
  const ordered = [telling, ...cells.filter((cell) => cell !== telling)];
  ordered.sort((a, b) => (a.verdict === "not-applicable") - (b.verdict === "not-applicable"));
  showDialog(
    row.id,
    element("p.statement", prose(row.statement)),
    facts([["Standing", row.force], ["Source", row.source], ["Applies", row.applies]]),
    row.readings.map(readingDetails),
    element("h3", run.label, element("small", `extension provided by ${run.providedBy}`)),
    ordered.map((cell) => cellDetails(run, cell, cell === telling)),
  );
}

function claimKind(claim) {
  return claim.word === "claimed" ? "claimed" : claim.verdict;
}

function showClaims(run, type) {
  const line = ([name, claim]) =>
    element("p.cell", badge(claimKind(claim), claim.word), element("b", name), element("small", claim.row));
  showDialog(type.label, element("p.statement", run.label), Object.entries(type.claims).map(line));
}

function showFailedTest(run, defect) {
  showDialog(
    defect.test,
    element("p.statement", "These cases could not be carried out, so they decided no requirement."),
    evidenceList(evidenceOf(run, defect.evidence)),
  );
}
