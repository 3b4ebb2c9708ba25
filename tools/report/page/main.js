"use strict";
// Puts the page together, and handles the mouse and the keyboard.

// Shows the run with this number alone, or all of them for 0.
function showView(number) {
  const runs = number ? [report.runs[number - 1]] : report.runs;
  const sections = {
    summary: summarySection(runs),
    capabilities: capabilitiesSection(runs),
    sycl: syclSection(runs),
    matrix: matrixSection(runs),
    aliases: questionsSection(runs, "alias"),
    open: questionsSection(runs, "open"),
  };
  for (const [id, content] of Object.entries(sections)) {
    document.querySelector(`#${id} .content`).replaceChildren(element("div", content));
  }
  document.body.classList.toggle("compared", runs.length > 1);
  document.body.classList.toggle("crowded", runs.length > 8);
  document.getElementById("view").value = number;
  document.getElementById("differences-label").hidden = runs.length === 1;
  filterMatrix();
}

function handleClick(event) {
  if (event.target.matches("dialog")) event.target.close(); // its backdrop
  const { opens, view } = event.target.closest("button")?.dataset ?? {};
  if (view) {
    showView(Number(view));
    document.getElementById("view").focus();
    scrollTo(0, 0);
  }
  if (opens) {
    const [number, id, type] = opens.split(" ");
    showRequirement(report.runs[number - 1], rowsById.get(id), type);
  }
}

// A table is one stop for the Tab key, however many cells it has; the arrow keys move within it.
function handleArrow(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const box = event.target.closest(".scroll");
  if (!step || !box || event.altKey || event.ctrlKey || event.metaKey) return;
  const buttonsIn = (row) => [...(row?.querySelectorAll("button") ?? [])];
  const rows = [...box.querySelectorAll("tbody tr:not([hidden])")].filter((row) => row.querySelector("button"));
  const cell = event.target.closest("td");
  let next = buttonsIn(rows[0])[0];
  if (cell) {
    const buttons = buttonsIn(rows[rows.indexOf(cell.parentNode) + step[0]]);
    next = step[0]
      ? (buttons.find((button) => button.parentNode.cellIndex >= cell.cellIndex) ?? buttons.at(-1))
      : buttons[buttons.indexOf(event.target) + step[1]];
  }
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function start() {
  const view = document.getElementById("view");
  view.append(
    element("option", { value: 0 }, `All ${report.runs.length} runs`),
    ...report.runs.map((run) => element("option", { value: run.number }, `${run.number}. ${run.label}`)),
  );
  view.hidden = report.runs.length === 1;
  view.addEventListener("change", () => showView(Number(view.value)));

  const filters = document.getElementById("filters");
  for (const verdict of [...VERDICTS].reverse()) {
    filters.elements.verdict.append(element("option", { value: verdict }, inWords(verdict)));
  }
  filters.addEventListener("input", filterMatrix);
  filters.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("click", handleClick);
  document.addEventListener("keydown", handleArrow);
  showView(0);
  document.body.classList.add("ready");
}

start();
