const byId = (id) => document.getElementById(id);
const body = byId("grid").tBodies[0];
const headers = [...byId("grid").tHead.rows[0].cells];
const rows = [...body.rows];
const collator = new Intl.Collator(undefined, { numeric: true });

const controls = [...document.querySelectorAll("#controls :is(input, select)")];
const firstCase = headers.length - (byId("case").length - 1);
const frame = byId("grid").parentElement;
// A later `grade` may write other columns and rows, so the view is kept by their names.
const titles = headers.map((header) => header.title || header.textContent);
const columnOf = ({ title, isCase }) => titles.indexOf(title, isCase ? firstCase : 0);
const nameOf = (column) => ({ title: titles[column], isCase: column >= firstCase });
const chosenCase = () => byId("case").selectedIndex - 1;
let order = [];

// A browser takes seconds to lay out thousands of rows, so they join the page as one scrolls.
const ROWS_AT_ONCE = 200;
const more = Object.assign(document.createElement("button"), { id: "rest" });
let [sorted, matching] = [rows, rows];
const cases = (row) => [...row.cells].slice(firstCase);

function drawUpTo(count) {
  const [only, added] = [chosenCase(), matching.slice(body.rows.length, count)];
  for (const row of [headers[0].parentElement, ...added]) {
    cases(row).forEach((cell, index) => cell.toggleAttribute("hidden", only >= 0 && index !== only));
  }
  added.forEach((row) => body.append(row));
  more.hidden = body.rows.length === matching.length;
  more.textContent = `Show the other ${matching.length - body.rows.length}`;
}

function filter(count = ROWS_AT_ONCE) {
  const [find, tag, , verdict] = controls.map((control) => control.value);
  const only = chosenCase();
  const isFound = finder(find);
  const fits = ({ textContent: text }) => (verdict === "failed" ? text && text !== "✓" : text === verdict);
  matching = sorted.filter((row) => isFound(row.cells[0].textContent)
    && (!tag || row.dataset.tags.split(" ").includes(tag))
    && (!verdict || (only >= 0 ? fits(row.cells[firstCase + only]) : cases(row).some(fits))));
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

// The tab keeps the view, so that Back, a reload and a link to this page all find it again.
const STORED = `view of ${location.pathname}`;
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";
const labelOf = (element) => element.getAttribute("href") ?? element.localName;
const labelled = (label, part) => [part, ...part.querySelectorAll(FOCUSABLE)].filter((element) => labelOf(element) === label);

function placeOf(element) {
  const cell = element.closest("#grid :is(th, td)");
  const part = cell ?? element.closest("[id]") ?? document.body;
  const { top, bottom } = element.getBoundingClientRect();
  const label = labelOf(element);
  const place = { id: part.id, label, nth: labelled(label, part).indexOf(element), isInSight: bottom > 0 && top < innerHeight };
  const row = cell?.parentElement;
  return cell ? { ...place, student: row.dataset.id, row: row.sectionRowIndex, column: nameOf(cell.cellIndex) } : place;
}

// Where the student or the failure is gone, the focus goes to the nearest name.
function elementAt(place) {
  if (!place.column) return labelled(place.label, byId(place.id) ?? document.body)[place.nth];
  if (place.student === undefined) return headers[columnOf(place.column)]?.querySelector("button");
  const own = matching.findIndex((row) => row.dataset.id === place.student);
  const index = own >= 0 ? own : Math.min(place.row, matching.length - 1);
  if (index >= body.rows.length) drawUpTo(index + 1);
  const cell = own >= 0 && body.rows[index].cells[columnOf(place.column)];
  const link = cell && !cell.hidden && (labelled(place.label, cell)[0] ?? cell.querySelector("a"));
  return link || body.rows[index]?.querySelector("a");
}

function remember() {
  const view = {
    values: controls.map((control) => control.value),
    order: order.length ? [nameOf(order[0]), order[1]] : null,
    count: body.rows.length,
    scroll: [frame.scrollLeft, frame.scrollTop],
    unfolded: [...document.querySelectorAll("details[id][open]")].map((details) => details.id),
    focus: document.activeElement.matches(FOCUSABLE) ? placeOf(document.activeElement) : null,
  };
  sessionStorage.setItem(STORED, JSON.stringify(view));
}

function restore(view) {
  // A mistake is named by its commonest symptom, and a regrade may make that another.
  const current = (tag) => [...byId("show").options].find((option) => option.dataset.also?.split(" ").includes(tag))?.value ?? tag;
  controls.forEach((control, index) => {
    const value = view.values[index];
    control.value = control.id === "show" && value ? current(value) : value;
    if (control.selectedIndex < 0) control.value = "";
  });
  if (view.order && columnOf(view.order[0]) >= 0) sort(columnOf(view.order[0]), view.order[1]);
  filter(Math.max(view.count, ROWS_AT_ONCE));
  view.unfolded.forEach((id) => byId(current(id))?.setAttribute("open", ""));
  // Only now has the page its full size.
  addEventListener("load", () => {
    frame.scrollTo(...view.scroll);
    const focused = view.focus && elementAt({ ...view.focus, id: view.focus.id && current(view.focus.id) });
    focused?.focus({ preventScroll: true });
    if (view.focus?.isInSight) focused?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

// Not every browser gives the focus to a link that is clicked.
document.addEventListener("click", ({ target }) => target.closest("a:not([href^='#'])")?.focus({ preventScroll: true }));
try {
  const view = JSON.parse(sessionStorage.getItem(STORED));
  addEventListener("pagehide", remember);
  if (view) restore(view);
} catch {
  // A browser that blocks storage starts afresh each time.
}
