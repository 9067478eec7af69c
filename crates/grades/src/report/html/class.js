"use strict";
const byId = (id) => document.getElementById(id);
const body = byId("grid").tBodies[0];
const headers = [...byId("grid").tHead.rows[0].cells];
const rows = [...body.rows];
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const names = new Map(rows.map((row) => [row, folded(row.cells[0].textContent)]));
const collator = new Intl.Collator(undefined, { numeric: true });

const controls = [...document.querySelectorAll("#controls :is(input, select)")];
const firstCase = headers.length - (byId("case").length - 1);
const frame = byId("grid").parentElement;
let order = [];

// A browser takes seconds to lay out thousands of rows, so they join the page as one scrolls.
const ROWS_AT_ONCE = 200;
const more = Object.assign(document.createElement("button"), { id: "rest" });
let [sorted, matching] = [rows, rows];
const cases = (row) => [...row.cells].slice(firstCase);

// The entry in the history holds the view, so that Back and a reload find it again.
function remember() {
  const values = controls.map((control) => control.value);
  history.replaceState({ values, order, count: body.rows.length, scroll: [frame.scrollLeft, frame.scrollTop] }, "");
}

function drawUpTo(count) {
  const [only, added] = [byId("case").value, matching.slice(body.rows.length, count)];
  for (const row of [headers[0].parentElement, ...added]) {
    cases(row).forEach((cell, index) => cell.toggleAttribute("hidden", only !== "" && index !== Number(only)));
  }
  added.forEach((row) => body.append(row));
  more.hidden = body.rows.length === matching.length;
  more.textContent = `Show the other ${matching.length - body.rows.length}`;
}

function filter(count = ROWS_AT_ONCE) {
  const [find, tag, only, verdict] = controls.map((control) => control.value);
  const words = folded(find).split(/\s+/);
  const fits = ({ textContent: text }) => (verdict === "failed" ? text && text !== "✓" : text === verdict);
  matching = sorted.filter((row) => words.every((word) => names.get(row).includes(word))
    && (!tag || row.dataset.tags.split(" ").includes(tag))
    && (!verdict || (only ? fits(row.cells[firstCase + Number(only)]) : cases(row).some(fits))));
  byId("count").value = `${matching.length} of ${rows.length}`;
  body.replaceChildren();
  drawUpTo(count);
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
  sorted = keyed.map(([, row]) => row);
}

function showAnew() {
  filter();
  frame.scrollTop = 0;
  remember();
}

filter();
frame.append(more);
more.addEventListener("click", () => drawUpTo(Infinity));
addEventListener("beforeprint", () => drawUpTo(Infinity));
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && drawUpTo(body.rows.length + ROWS_AT_ONCE)).observe(more);
headers.forEach((header, column) => {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => {
    sort(column, order[0] === column ? -order[1] : 1);
    showAnew();
  });
  header.append(button);
});
for (const button of document.querySelectorAll("[data-show]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    controls.forEach((control) => (control.value = ""));
    byId("show").value = button.dataset.show;
    showAnew();
    byId("show").focus();
    byId("students").scrollIntoView();
  });
}
byId("controls").hidden = false;
byId("controls").addEventListener("input", ({ target }) => {
  // Whoever picks a case most likely asks who failed it.
  if (target.id === "case") byId("verdict").value = target.value && (byId("verdict").value || "failed");
  showAnew();
});
body.addEventListener("click", remember);
body.addEventListener("keydown", (event) => {
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  if (down === undefined || event.altKey || event.metaKey) return;
  let cell = event.target.closest("td, th");
  do {
    const row = cell.parentElement.sectionRowIndex + down;
    if (row === body.rows.length) drawUpTo(row + ROWS_AT_ONCE);
    cell = body.rows[row]?.cells[cell.cellIndex + right];
  } while (cell && (cell.hidden || !cell.querySelector("a")));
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
  filter(Math.max(view?.count ?? 0, ROWS_AT_ONCE));
  if (view) frame.scrollTo(...view.scroll);
});
