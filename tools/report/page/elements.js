"use strict";
// Small pieces of the page. Text only ever enters as text nodes and attribute values.

// element("td.wide", {colspan: 2}, child, ...); the attributes are optional, and false or empty children are dropped.
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) node.setAttribute(key, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

// The catalogue's sentences, with `code` in backticks.
function prose(sentence) {
  return sentence.split("`").map((piece, index) => (index % 2 ? element("code", piece) : piece));
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function inWords(verdict) {
  return verdict.replace("-", " ");
}

// Each verdict has a symbol of its own, from the style sheet, so that none depends on colour.
function badge(verdict, words = inWords(verdict)) {
  return element(`span.badge.${verdict}`, words);
}

// Makes a button open the details of a requirement in a run, or of one of its types. main.js handles the click.
function opening(button, run, row, type) {
  button.setAttribute("data-opens", [run.number, row.id, type ?? ""].join(" "));
  return button;
}

function runHeading(run) {
  return element(
    "th.run",
    { scope: "col", title: run.label },
    element("span.name", element("span.number", `${run.number}`), run.label),
    element("small.platform", run.platform),
    element("small", run.driverVersion),
    element("small.provider", run.provider === "none" ? "no extension" : `extension: ${run.provider}`),
    run.gaps.length > 0 && element("small", "incomplete"),
  );
}

function table(kind, headings, ...bodies) {
  const head = element("thead", element("tr", headings));
  return element("div.scroll", { tabindex: 0 }, element(`table.${kind}`, { style: `--columns: ${headings.length - 1}` }, head, bodies));
}

function columnHeading(...words) {
  return element("th", { scope: "col" }, words);
}

function groupRow(title, columns) {
  return element("tr.group", element("th", { colspan: columns, scope: "rowgroup" }, element("span", title)));
}

function requirementHeading(row) {
  return element(
    "th",
    { scope: "row" },
    element("code.id", row.id),
    element("span.standing", row.standing),
    element("span.statement", prose(row.statement)),
  );
}

function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return element("dl.facts", known.map(([name, value]) => element("div", element("dt", name), element("dd", value))));
}
