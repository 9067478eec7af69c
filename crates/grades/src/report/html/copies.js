"use strict";
// Shows either the list or the one pair that the address names: `#p3`, or a line of it, `#p3a0-12`.
// The pairs are drawn from data, as a class has thousands that share the same sources.
const byId = (id) => document.getElementById(id);
const sources = JSON.parse(byId("sources").textContent);
const article = document.querySelector("#pair article");
const listTitle = document.title;
/** The anchor of the pair that is shown, or was shown last. */
let shownPair = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A work's files as lines of pieces, and all its written pieces by their positions. */
function read(work, anchor) {
  const written = [];
  const files = work.files.map((file, index) => {
    const { name, pieces, tags } = sources.files[file];
    const lines = [[]];
    for (const [at, text] of pieces.entries()) {
      const piece = { text, line: `${anchor}${index}-${lines.length}` };
      // Blanks and written pieces alternate.
      if (at % 2 === 1) {
        piece.tag = tags[(at - 1) / 2];
        written.push(piece);
      }
      text.split("\n").forEach((part, row) => {
        if (row > 0) lines.push([]);
        if (part !== "") lines.at(-1).push({ piece, text: part });
      });
    }
    if (lines.at(-1).length === 0) lines.pop();
    return { name, lines, anchor: `${anchor}${index}` };
  });
  for (const [origin, { start, end }] of work.set_aside) {
    for (const piece of written.slice(start, end)) piece.mark = origin === "course" ? "course" : "common";
  }
  return { name: work.name, files, written, links: new Map() };
}

function markRuns(runs, [left, right], colour) {
  for (const [onLeft, onRight, length] of runs) {
    for (let offset = 0; offset < length; offset++) {
      const [one, other] = [left.written[onLeft + offset], right.written[onRight + offset]];
      one.mark = other.mark = `${one.text === other.text ? "same" : "changed"} ${colour}`;
    }
  }
}

/** Numbers a passage on both sides, with a link to the other. */
function linkPassage(number, starts, sides) {
  const lines = sides.map((side, index) => side.written[starts[index]].line);
  sides.forEach(({ links }, index) => {
    const link = element("a", { href: `#${lines[1 - index]}`, title: `Passage ${number} on the other side` }, number);
    if (!links.has(lines[index])) links.set(lines[index], []);
    links.get(lines[index]).push(link);
  });
}

function drawLine(parts, id, number, links) {
  const line = element("div", { id }, ...links);
  line.dataset.line = number;
  let [parent, openMark] = [line, undefined];
  parts.forEach(({ piece, text }, at) => {
    // A blank is marked only between two pieces that have the same mark.
    const isBetween = piece.tag === undefined && parts[at + 1]?.piece.mark === openMark;
    const mark = isBetween ? openMark : piece.mark;
    if (mark !== openMark) parent = mark ? line.appendChild(element("span", { className: mark })) : line;
    openMark = mark;
    parent.append(piece.tag ? element(piece.tag, {}, text) : text);
  });
  return line;
}

function drawSide({ name, files, links }) {
  const pane = element("div", { tabIndex: 0, role: "region", ariaLabel: name });
  for (const file of files) {
    const listing = element("div", { className: "source" });
    file.lines.forEach((parts, at) => {
      const id = `${file.anchor}-${at + 1}`;
      listing.append(drawLine(parts, id, at + 1, links.get(id) ?? []));
    });
    pane.append(element("h3", {}, file.name), listing);
  }
  const count = (selector) => pane.querySelectorAll(`.source > div${selector}`).length;
  const tally = element("span", { className: "quiet" }, `lines with a match: ${count(":has(.same)")} of ${count("")}`);
  return element("section", { className: "side" }, element("h2", {}, name, " ", tally), pane);
}

function drawPair(anchor, template) {
  const { works, passages, comments } = JSON.parse(template.dataset.matches);
  const sides = works.map((work, index) => read(sources.works[work], anchor + "ab"[index]));
  markRuns(comments, sides, "");
  passages.forEach((runs, index) => {
    markRuns(runs, sides, index % 2 === 0 ? "" : "second");
    linkPassage(index + 1, runs[0], sides);
  });
  byId("findings").replaceChildren(template.content.cloneNode(true));
  article.querySelector(".sides").replaceChildren(...sides.map(drawSide));
}

/** Scrolls a line's pane, so that the line is `depth` pixels below the pane's top. */
function scrollPane(line, depth) {
  line.closest("[role=region]").scrollTop += depthOf(line) - depth;
}

function depthOf(line) {
  return line.getBoundingClientRect().top - line.closest("[role=region]").getBoundingClientRect().top;
}

function goToLine(line) {
  line.scrollIntoView({ block: "nearest" });
  line.tabIndex = -1;
  line.focus();
}

function showList() {
  const link = shownPair && byId(shownPair);
  for (let fold = link?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  link?.focus();
  document.title = listTitle;
}

function showPair(anchor, template) {
  drawPair(anchor, template);
  shownPair = anchor;
  const heading = article.querySelector("h1");
  document.title = heading.textContent;
  heading.focus();
  scrollTo(0, 0);
  const first = article.querySelector(".source a");
  if (first) [first.parentElement, byId(first.hash.slice(1))].forEach((line) => scrollPane(line, 60));
  const line = location.hash !== `#${anchor}` && byId(location.hash.slice(1));
  if (line) goToLine(line);
}

function followAddress() {
  const anchor = location.hash.match(/^#(p\d+)/)?.[1];
  const template = byId(`template-${anchor}`);
  byId("list").hidden = template !== null;
  byId("pair").hidden = template === null;
  if (template) showPair(anchor, template);
  else showList();
}

/** The file has the pair and the style, and neither the script nor the class's data. */
function savePair() {
  const saved = document.implementation.createHTMLDocument();
  saved.documentElement.lang = document.documentElement.lang;
  saved.head.replaceWith(document.head.cloneNode(true));
  saved.body.append(element("main", {}, article.cloneNode(true)), document.querySelector("footer").cloneNode(true));
  const file = new Blob(["<!DOCTYPE html>\n", saved.documentElement.outerHTML], { type: "text/html" });
  const name = document.title.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").slice(0, 100);
  element("a", { href: URL.createObjectURL(file), download: `${name}.html` }).click();
}

// A jump within the pair stays out of the history, so that Back leads to the list.
article.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const line = link && byId(link.hash.slice(1));
  if (!line) return;
  event.preventDefault();
  const from = link.closest(".source > div");
  if (from) scrollPane(line, depthOf(from));
  goToLine(line);
});
// The browser's own Save would keep the whole class.
addEventListener("keydown", (event) => {
  if (byId("pair").hidden || event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  savePair();
});
byId("save").addEventListener("click", savePair);
byId("print").addEventListener("click", () => print());
addEventListener("hashchange", followAddress);
followAddress();
