"use strict";
const byId = (id) => document.getElementById(id);
const body = byId("grid").tBodies[0];
const headers = [...byId("grid").tHead.rows[0].cells];
const rows = [...body.rows];
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const names = rows.map((row) => folded(row.cells[0].textContent));
const collator = new Intl.Collator(undefined, { numeric: true });

const controls = [...document.querySelectorAll("#controls :is(input, select)")];
const firstCase = headers.length - (byId("case").length - 1);
const frame = byId("grid").parentElement;
let order = [];

// The entry in the history holds the view, so that Back and a reload find it again.
function remember() {
  const values = controls.map((control) => control.value);
  history.replaceState({ values, order, scroll: [frame.scrollLeft, frame.scrollTop] }, "");
}

function filter() {
  const [find, tag, only, verdict] = controls.map((control) => control.value);
  const words = folded(find).split(/\s+/);
  const isShown = (cell) => !only || cell.cellIndex === firstCase + Number(only);
  const fits = ({ textContent: text }) => (verdict === "failed" ? text && text !== "✓" : text === verdict);
  const cases = (row) => [...row.cells].slice(firstCase);
  if (only !== (frame.dataset.only ?? "")) {
    for (const row of byId("grid").rows) cases(row).forEach((cell) => (cell.hidden = !isShown(cell)));
    frame.dataset.only = only;
  }
  rows.forEach((row, index) => {
    const tagged = !tag || row.dataset.tags.split(" ").includes(tag);
    const judged = !verdict || cases(row).some((cell) => !cell.hidden && fits(cell));
    row.hidden = !tagged || !judged || !words.every((word) => names[index].includes(word));
  });
  byId("count").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sort(column, sign) {
  const header = headers[column];
  order = [column, sign];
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
  button.addEventListener("click", () => {
    sort(column, order[0] === column ? -order[1] : 1);
    remember();
  });
  header.append(button);
});
for (const button of document.querySelectorAll("[data-show]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    controls.forEach((control) => (control.value = ""));
    byId("show").value = button.dataset.show;
    filter();
    remember();
    byId("show").focus();
    byId("students").scrollIntoView();
  });
}
byId("controls").hidden = false;
byId("controls").addEventListener("input", ({ target }) => {
  // Whoever picks a case most likely asks who failed it.
  if (target.id === "case") byId("verdict").value = target.value && (byId("verdict").value || "failed");
  filter();
  remember();
});
body.addEventListener("click", remember);
body.addEventListener("keydown", (event) => {
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  if (down === undefined || event.altKey || event.metaKey) return;
  let cell = event.target.closest("td, th");
  do cell = body.rows[cell.parentElement.sectionRowIndex + down]?.cells[cell.cellIndex + right];
  while (cell && (cell.hidden || cell.parentElement.hidden || !cell.querySelector("a")));
  cell?.querySelector("a").focus();
  event.preventDefault();
});
// What has the focus must not lie under the headings or the names.
frame.addEventListener("focusin", ({ target }) => {
  frame.style.scrollPadding = `${headers[0].offsetHeight + 8}px 0 8px ${headers[0].offsetWidth}px`;
  if (body.contains(target) && target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
});
addEventListener("pageshow", () => {
  const view = history.state;
  view?.values.forEach((value, index) => (controls[index].value = value));
  // A later `grade` may have written a page without that choice.
  for (const control of controls) if (control.selectedIndex < 0) control.value = "";
  if (headers[view?.order[0]]) sort(...view.order);
  filter();
  if (view) frame.scrollTo(...view.scroll);
});
