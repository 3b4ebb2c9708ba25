"use strict";
// The matrix: one run by type, or several runs side by side.

// What the filters need of each row on the page, by area.
let matrixAreas = [];

function markCell(run, row, { type, verdict, bridgeAlone, share }, attributes = {}) {
  const where = type === undefined ? `run ${run.number}` : type === WHOLE_DEVICE ? "the whole device" : type;
  const name = `${row.id} on ${where}: ${inWords(verdict)}${share ? ` on ${share} types` : ""}` +
    (bridgeAlone ? ", decided by the bridge alone" : "");
  const button = element(`button.mark.${verdict}${bridgeAlone ? ".bridge" : ""}`, { "aria-label": name, tabindex: -1 }, share);
  if (attributes.colspan > 1) button.append("whole device");
  return element("td", attributes, opening(button, run, row, type));
}

function typeCells(run, row, types) {
  const cells = cellsOf(run, row);
  if (cells.length === 1 && cells[0].type === WHOLE_DEVICE) return markCell(run, row, cells[0], { colspan: types.length });
  const byType = new Map(cells.map((cell) => [cell.type, cell]));
  return types.map((type) => (byType.has(type) ? markCell(run, row, byType.get(type)) : element("td")));
}

function runCell(run, row) {
  const verdict = verdictOf(run, row);
  if (!verdict) return element("td");
  const cells = cellsOf(run, row);
  const agreeing = cells.filter((cell) => cell.verdict === verdict);
  const applying = cells.filter((cell) => cell.verdict !== "not-applicable");
  const share = agreeing.length < applying.length ? `${agreeing.length}/${applying.length}` : "";
  return markCell(run, row, { verdict, share, bridgeAlone: agreeing.every((cell) => cell.bridgeAlone) });
}

// A requirement on types may also have been checked with no type at hand, which takes a column of its own.
function matrixColumns(run) {
  const mixes = (cells) => cells.length > 1 && cells.some((cell) => cell.type === WHOLE_DEVICE);
  const untyped = !run.types.length || report.rows.some((row) => mixes(cellsOf(run, row)));
  return {
    types: [...run.types.map((type) => type.label), ...(untyped ? [WHOLE_DEVICE] : [])],
    headings: [...run.types.map(typeHeading), ...(untyped ? [columnHeading("any")] : [])],
  };
}

function matrixSection(runs) {
  const { types, headings } = runs.length === 1 ? matrixColumns(runs[0]) : { headings: runs.map(runHeading) };
  matrixAreas = [];
  for (const row of report.rows) {
    if (matrixAreas.at(-1)?.title !== row.area) {
      matrixAreas.push({ title: row.area, body: element("tbody", groupRow(row.area, headings.length + 1)), rows: [] });
    }
    const cells = types ? typeCells(runs[0], row, types) : runs.map((run) => runCell(run, row));
    const node = element("tr", { "data-row": row.id }, requirementHeading(row), cells);
    const verdicts = new Set(runs.flatMap((run) => cellsOf(run, row).map((cell) => cell.verdict)));
    const words = [row.id, row.area, row.statement, row.source].join(" ").toLowerCase();
    matrixAreas.at(-1).body.append(node);
    matrixAreas.at(-1).rows.push({ row, node, verdicts, words });
  }
  const bridged = runs.some((run) => run.provider === "bridge");
  return [
    element(
      "p.legend",
      [...VERDICTS].reverse().map((verdict) => badge(verdict)),
      bridged && element("span.badge.holds.bridge", "decided by the bridge alone"),
    ),
    table("grid", [columnHeading("Requirement"), ...headings], ...matrixAreas.map((area) => area.body)),
  ];
}

function filterMatrix() {
  const form = document.getElementById("filters").elements;
  const wanted = form.search.value.toLowerCase().split(/\s+/);
  const onlyDifferences = form.differences.checked && !document.getElementById("differences-label").hidden;
  let shown = 0;
  for (const area of matrixAreas) {
    for (const { row, node, verdicts, words } of area.rows) {
      node.hidden = !(
        wanted.every((word) => words.includes(word)) &&
        (!form.verdict.value || verdicts.has(form.verdict.value)) &&
        (!form.standing.value || form.standing.value.split(" ").includes(row.standing)) &&
        (!onlyDifferences || row.differs)
      );
      if (!node.hidden) ++shown;
    }
    area.body.hidden = area.rows.every(({ node }) => node.hidden);
  }
  form.shown.value = `${shown} of ${report.rows.length} requirements`;
}
