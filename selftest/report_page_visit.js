// Appended to a report by test_report_page.py. Uses the page as a reader would, and leaves what it saw as JSON.
{
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const matrixRows = () => all("#matrix tr[data-row]").filter((row) => row.offsetParent).map((row) => row.dataset.row);
  const set = (selector, property, value, event = "input") => {
    one(selector)[property] = value;
    one(selector).dispatchEvent(new Event(event, { bubbles: true }));
  };
  const filtered = (selector, property, value) => {
    const before = one(selector)[property];
    set(selector, property, value);
    const rows = matrixRows();
    set(selector, property, before);
    return rows;
  };
  const press = (key) => {
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    return document.activeElement.getAttribute("aria-label");
  };
  const opened = (button) => {
    button.click();
    const text = one("dialog").open ? one("dialog").innerText : null;
    one("dialog").close();
    return text;
  };

  const seen = {
    summary: one("#summary").innerText,
    overflows: document.documentElement.scrollWidth > innerWidth,
    rows: matrixRows().length,
    searched: filtered("#search", "value", "FILL.pattern-cop"),
    violated: filtered("#verdict", "value", "violated"),
    differing: filtered("#differences", "checked", true),
    evidence: opened(one("#matrix .mark.violated")),
    symbols: all("#matrix .legend .badge").map((each) => getComputedStyle(each, "::before").content),
    unnamedButtons: all("main button").filter((each) => !each.textContent && !each.ariaLabel).length,
    questions: all("#aliases tbody tr").map((row) => [row.querySelector(".id").textContent, row.cells.length - 1]),
    opensNothing: all("#summary .defect, #capabilities button, #sycl button").filter((each) => !opened(each)).length,
  };
  set("#search", "value", "fill.pattern");
  one("#matrix .scroll").focus();
  seen.walk = ["ArrowDown", "ArrowRight", "ArrowDown"].map(press);
  set("#view", "value", "1", "change");
  seen.firstRunAlone = one("h1").textContent;
  seen.injected = all("marquee").length;
  document.documentElement.textContent = JSON.stringify(seen);
}
