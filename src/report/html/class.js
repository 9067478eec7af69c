"use strict";
const byId = (id) => document.getElementById(id);
const body = byId("grid").tBodies[0];
const headers = [...byId("grid").tHead.rows[0].cells];
const rows = [...body.rows];
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const names = rows.map((row) => folded(row.cells[0].textContent));
const collator = new Intl.Collator(undefined, { numeric: true });

function filter() {
  const words = folded(byId("find").value).split(/\s+/);
  const tag = byId("show").value;
  rows.forEach((row, index) => {
    const tagged = !tag || row.dataset.tags.split(" ").includes(tag);
    row.hidden = !tagged || !words.every((word) => names[index].includes(word));
  });
  byId("count").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sort(header, column) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = header.classList.contains("number") ? (a, b) => a - b : collator.compare;
  // A pass sorts after every failure. An empty cell is not a zero, so it is last either way.
  const keyed = rows.map((row) => [row.cells[column].textContent.replace("✓", "Z"), row]);
  keyed.sort(([a], [b]) => (a && b ? sign * compare(a, b) : !a - !b));
  body.replaceChildren();
  keyed.forEach(([, row]) => body.append(row));
}

headers.forEach((header, column) => {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sort(header, column));
  header.append(button);
});
for (const button of document.querySelectorAll("[data-show]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    byId("find").value = "";
    byId("show").value = button.dataset.show;
    filter();
    byId("show").focus();
    byId("students").scrollIntoView();
  });
}
byId("controls").hidden = false;
byId("controls").addEventListener("input", filter);
// After Back, the browser restores the controls without an input event.
addEventListener("pageshow", filter);
