// The student's files and results. Only HTML that the server has rendered is ever parsed.

import { $, button, download, fill, focusSource, h, plural, toast } from './dom.js';
import { nextLayout, revealReport } from './panes.js';
import { PdfView } from './pdf.js';
import { call, desk } from './store.js';

const MAX_CACHED_VIEWS = 12;
const SCROLL_STEP_PX = 50;
/** Where a picture's media type is not its extension. */
const PICTURE_TYPES = { jpg: 'jpeg', svg: 'svg+xml' };

const cachedViews = new Map();

/** Gives a promise of the student's list of files and their results. */
export function fetchView(id) {
  const key = `${desk.grading} ${id}`;
  if (!cachedViews.has(key)) {
    const view = call({ call: 'student', student: id }).then(answer => answer.json());
    view.catch(() => cachedViews.delete(key));
    cachedViews.set(key, view);
    const [oldestKey] = cachedViews.keys();
    if (cachedViews.size > MAX_CACHED_VIEWS) cachedViews.delete(oldestKey);
  }
  return cachedViews.get(key);
}

/**
 * What is on screen: the student's `id`, the options of `showWork`, their `reports` (all files but code and data),
 * and the `reportIndex`. For a PDF, there is also its view, `pdf`.
 */
let shown = {};
/** The element of the line that the keys are about. */
let cursor = null;

function parseHtml(html) {
  const box = h('div');
  box.innerHTML = html;
  if (shown.isBlind) {
    const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.data = shown.mask(texts.currentNode.data);
  }
  return [...box.childNodes];
}

async function fetchBytes(file) {
  const answer = await call({ call: 'file', student: shown.id, file: file.name });
  return answer.blob();
}

async function fetchListing(file) {
  if (file.html == null) {
    const answer = await call({ call: 'source', student: shown.id, file: file.name });
    file.html = await answer.json();
  }
  return file.html;
}

function saveButton(file, label) {
  const save = () => fetchBytes(file).then(bytes => download(bytes, shown.mask(file.label)), error => toast(error.message));
  return button('button.link', label, null, save);
}

/** `options` are `{mask, isBlind, onfiles}`. `onfiles` is called when a further file has been drawn. */
export function showWork(id, view, options) {
  shown.pdf?.close();
  const isCode = file => ['notebook', 'code', 'data'].includes(file.kind);
  shown = { id, ...options, reports: view.files.filter(file => !isCode(file)) };
  cursor = null;

  const code = view.files.filter(isCode);
  fill($('code'), code.length ? code.map(codeFile) : h('p.empty', null, 'No source files.'));
  fill($('results'),
    h('header', null,
      casesBadge(view),
      view.findings > 0 && h('b.badge.warn', null, plural(view.findings, 'finding')),
      button('button.link', 'Layout', 'V', nextLayout, { title: 'Results, report or both' })),
    view.results && h('details', { open: !view.is_clean }, h('summary', null, 'Details'), parseHtml(view.results)));
  for (const pane of ['code', 'results', 'scroll']) $(pane).scrollTop = 0;
  showReport(0);
}

function casesBadge({ passed, cases }) {
  if (!cases) return h('b.badge', { class: 'warn' }, 'Not judged');
  return h('b.badge', { class: passed === cases ? 'good' : 'bad' }, `${passed} of ${plural(cases, 'case')} passed`);
}

/** A file that the server has not sent with the view is fetched when it is opened. */
function codeFile(file) {
  const owner = shown;
  async function ontoggle({ target }) {
    const hasListing = () => target.children.length > 1;
    if (!target.open || hasListing()) return;
    const html = await fetchListing(file).catch(error => toast(error.message));
    if (!html || owner !== shown || hasListing()) return;
    target.append(...parseHtml(html));
    owner.onfiles();
  }
  return h('details', { open: file.html != null, ontoggle },
    h('summary', null, h('span.name', null, shown.mask(file.label)), h('small.quiet', null, file.size)),
    file.html != null && parseHtml(file.html));
}

async function showReport(index) {
  const file = shown.reports[index];
  $('report').hidden = !file;
  if (!file) return fill($('report'));
  shown.pdf?.close();
  Object.assign(shown, { reportIndex: index, pdf: null });
  const body = h('div.page', { tabindex: 0 });
  fill($('report'), reportHeader(file), body);
  if (index > 0) $('report').querySelector('[aria-pressed=true]').scrollIntoView({ block: 'nearest', inline: 'center' });
  try {
    if (file.kind === 'prose') await showProse(file, body);
    else if (file.kind === 'pdf' && navigator.pdfViewerEnabled) await showPdf(file, body);
    else if (file.kind === 'picture') await showPicture(file, body);
    else fill(body, h('p.empty', null, `The desk cannot show this file (${file.size}). `, saveButton(file, 'Save a copy')));
  } catch (error) {
    fill(body, h('p.empty.message', null, error.message));
  }
}

function reportHeader(file) {
  const tab = (report, index) =>
    button('button.tab', shown.mask(report.label), null, () => openReport(index), { 'aria-pressed': String(report === file) });
  return h('header', null,
    shown.reports.map(tab),
    h('span', null, button('button.link.reveal', 'Show', 'R', revealReport), saveButton(file, 'Save')));
}

const reportPane = () => $('report').querySelector('.page');

/** It gets the focus, so that the arrow keys scroll it. */
function openReport(index) {
  revealReport();
  if (index !== shown.reportIndex) showReport(index);
  reportPane().focus();
}

// While a file is fetched, the marker may go on. Then `body` is no longer connected.

async function showProse(file, body) {
  const html = file.html ?? await fetchListing(file);
  if (!body.isConnected) return;
  fill(body, parseHtml(html));
  shown.onfiles();
}

async function showPdf(file, body) {
  const fetchPages = call({ call: 'pages', student: shown.id, file: file.name }).then(answer => answer.json());
  const [bytes, pages] = await Promise.all([fetchBytes(file), fetchPages]);
  if (body.isConnected) shown.pdf = new PdfView(body, bytes, pages);
}

async function showPicture(file, body) {
  const alt = shown.mask(file.label);
  const extension = file.name.split('.').pop().toLowerCase();
  const type = 'image/' + (PICTURE_TYPES[extension] ?? extension);
  const reader = new FileReader();
  reader.onload = () => fill(body, h('img', { src: reader.result, alt }));
  reader.readAsDataURL(new Blob([await fetchBytes(file)], { type }));
}

/** A report that is folded away is first shown. */
export function nextReport() {
  if (!reportPane()) return;
  const step = reportPane().checkVisibility() ? 1 : 0;
  openReport((shown.reportIndex + step) % shown.reports.length);
}

export function turnPage(offset) {
  revealReport();
  if (shown.pdf) shown.pdf.turn(offset);
  else reportPane()?.scrollBy(0, offset * reportPane().clientHeight * 0.9);
}

export const zoomBy = steps => shown.pdf?.zoomBy(steps);

/** The pane that the reading keys scroll: the report while it has the focus, or else the source. */
export const paneInFocus = () => document.activeElement.closest('#report .page') ?? $('code');

const allLines = () => [...$('code').querySelectorAll('details[open] [data-line]')];

/** `block` says where in the pane the line is scrolled to. */
export function setCursor(line, block = 'nearest') {
  $('comment-here')?.remove();
  cursor?.removeAttribute('aria-current');
  cursor = line;
  line?.setAttribute('aria-current', 'true');
  line?.scrollIntoView({ block });
}

function isInSight(line) {
  const pane = line.closest('#code, .page').getBoundingClientRect();
  const box = line.getBoundingClientRect();
  return box.bottom > pane.top + 40 && box.top < pane.bottom;
}

/** The line that the keys are about: the cursor's while it is in sight, or else the first that is. */
export function currentLine() {
  const hasCursor = cursor?.isConnected && isInSight(cursor);
  // A PDF has no lines, and what is said about it is not about the source.
  if (paneInFocus() !== $('code')) return hasCursor && paneInFocus().contains(cursor) ? cursor : null;
  if (!hasCursor) setCursor(allLines().find(isInSight));
  return cursor;
}

export function moveCursor(offset) {
  if (paneInFocus() !== $('code')) return paneInFocus().scrollBy(0, offset * SCROLL_STEP_PX);
  const before = cursor;
  // A cursor that was out of sight only comes back into it.
  if (currentLine() !== before) return;
  const lines = allLines();
  setCursor(lines[Math.max(0, Math.min(lines.indexOf(cursor) + offset, lines.length - 1))]);
}

/** Goes to the first line after `from` that fits the selector, and round again from the top. */
function jump(from, selector, block) {
  const lines = allLines();
  const start = lines.indexOf(from) + 1;
  const next = [...lines.slice(start), ...lines.slice(0, start)].find(line => line.matches(selector));
  focusSource();
  if (next) setCursor(next, block);
}

const FIRST_LINE = '[data-line="1"], .cell:first-of-type [data-line]:first-child';

export const jumpToNextFile = () => jump(cursor ?? allLines()[0], FIRST_LINE, 'start');
export const jumpToNextNote = () => jump(cursor, ':has(+ p)', 'center');
