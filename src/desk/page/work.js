// The student's files and results. Only HTML that the server has rendered is ever parsed.

import { $, button, download, fill, h, plural, toast } from './dom.js';
import { call, desk } from './store.js';

const MOST_CACHED = 12;
const PICTURES = { jpg: 'jpeg', svg: 'svg+xml' };

const cache = new Map();
export function fetchView(id) {
  const key = `${desk.edition} ${id}`;
  if (!cache.has(key)) {
    const view = call({ call: 'student', student: id }).then(it => it.json());
    view.catch(() => cache.delete(key));
    cache.set(key, view);
    if (cache.size > MOST_CACHED) cache.delete(cache.keys().next().value);
  }
  return cache.get(key);
}

/** What is on screen: `{id, mask, onfiles, reports, index, page, pages, address}`. */
let shown = {};
let cursor = null;

function rendered(html) {
  const box = h('div');
  box.innerHTML = html;
  const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  while (shown.isBlind && texts.nextNode()) texts.currentNode.data = shown.mask(texts.currentNode.data);
  return [...box.childNodes];
}

const bytesOf = file => call({ call: 'file', student: shown.id, file: file.name }).then(it => it.blob());
const listingOf = async file => file.html ??= await (await call({ call: 'source', student: shown.id, file: file.name })).json();
const saver = (file, label) => button('button.link', label, null,
  () => bytesOf(file).then(it => download(it, shown.mask(file.label)), it => toast(it.message)));

export function showWork(id, view, options) {
  URL.revokeObjectURL(shown.address);
  const isCode = it => it.kind === 'code' || it.kind === 'data';
  shown = { id, ...options, reports: view.files.filter(it => !isCode(it)) };
  cursor = null;
  const code = view.files.filter(isCode);
  fill($('code'), code.length ? code.map(codeFile) : h('p.empty', null, 'No source files.'));
  const isJudged = view.cases > 0;
  fill($('results'), h('header', null,
    h('b.badge', { class: !isJudged ? 'warn' : view.passed === view.cases ? 'good' : 'bad' },
      isJudged ? `${view.passed} of ${plural(view.cases, 'case')} passed` : 'Not judged'),
    view.findings > 0 && h('b.badge.warn', null, plural(view.findings, 'finding')),
    button('button.link', 'Layout', 'V', options.nextLayout)),
  view.results && h('details', { open: !view.is_clean }, h('summary', null, 'Details'), rendered(view.results)));
  for (const pane of ['code', 'results', 'scroll']) $(pane).scrollTop = 0;
  showReport(0);
}

function codeFile(file) {
  const own = shown;
  const load = async ({ target }) => {
    if (!target.open || target.children.length > 1) return;
    const html = await listingOf(file).catch(it => toast(it.message));
    if (html && own === shown && target.children.length === 1) target.append(...rendered(html)), own.onfiles();
  };
  return h('details', { open: file.html != null, ontoggle: load },
    h('summary', null, h('span.name', null, shown.mask(file.label)), h('small.quiet', null, file.size)),
    file.html != null && rendered(file.html));
}

async function showReport(index) {
  const own = shown;
  const file = own.reports[index];
  $('report').hidden = !file;
  if (!file) return fill($('report'));
  URL.revokeObjectURL(own.address);
  Object.assign(own, { index, page: 1, address: null });
  const body = h('div.page');
  const isShown = () => body.isConnected;
  fill($('report'), h('header', null,
    own.reports.map((it, at) => button('button.tab', own.mask(it.label), null, () => showReport(at), { 'aria-pressed': String(at === index) })),
    h('span', null, file.kind === 'pdf' && [button('button.link', 'Open in a tab', null, () => own.address && open(own.address)), ' · '],
      saver(file, 'Save'))), body);
  try {
    if (file.kind === 'prose') {
      const html = file.html ?? await listingOf(file);
      if (isShown()) fill(body, rendered(html)), own.onfiles();
    } else if (file.kind === 'pdf') {
      const bytes = await bytesOf(file);
      if (!isShown()) return;
      // With this type, the browser hands it to its PDF viewer, whatever the bytes are.
      own.address = URL.createObjectURL(new Blob([bytes], { type: 'application/pdf' }));
      turnPage(0);
      // Pages in compressed objects cannot be counted so.
      own.pages = (await bytes.text()).match(/\/Type\s*\/Page\b/g)?.length ?? Infinity;
    } else if (file.kind === 'picture') {
      const ending = file.name.split('.').pop().toLowerCase();
      const reader = new FileReader();
      reader.onload = () => fill(body, h('img', { src: reader.result, alt: own.mask(file.label) }));
      reader.readAsDataURL(new Blob([await bytesOf(file)], { type: 'image/' + (PICTURES[ending] ?? ending) }));
    } else {
      fill(body, h('p.empty', null, `The desk cannot show this file (${file.size}). `, saver(file, 'Save a copy')));
    }
  } catch (error) {
    fill(body, h('p.empty', null, error.message));
  }
}

export const nextReport = () => shown.reports?.length > 1 && showReport((shown.index + 1) % shown.reports.length);

export function turnPage(by) {
  // The first key makes room for a whole page.
  const results = $('results').querySelector(':scope > details[open]');
  if (by && results?.checkVisibility() && !$('report').hidden) return results.removeAttribute('open');
  const body = $('report').querySelector('.page');
  if (!shown.address) return body?.scrollBy(0, by * body.clientHeight * 0.9);
  shown.page = Math.max(1, Math.min(shown.page + by, shown.pages ?? Infinity));
  // A viewer reads its page only as it starts.
  fill(body, h('iframe', { title: 'The report', tabindex: -1, src: `${shown.address}#page=${shown.page}&toolbar=0&navpanes=0&view=FitH` }));
}

const allLines = () => [...$('code').querySelectorAll('details[open] [data-line]')];

export function setCursor(line, block = 'nearest') {
  cursor?.removeAttribute('aria-current');
  cursor = line;
  line?.setAttribute('aria-current', 'true');
  line?.scrollIntoView({ block });
}

/** The line that the keys are about: the cursor's while it is in sight, else the first that is. */
export function currentLine() {
  const isInSight = line => {
    const [pane, box] = [line.closest('#code, .page').getBoundingClientRect(), line.getBoundingClientRect()];
    return box.bottom > pane.top + 40 && box.top < pane.bottom;
  };
  if (!cursor?.isConnected || !isInSight(cursor)) setCursor(allLines().find(isInSight));
  return cursor;
}

export function moveCursor(by) {
  const before = cursor;
  const [line, lines] = [currentLine(), allLines()];
  if (line === before) setCursor(lines[Math.max(0, Math.min(lines.indexOf(line) + by, lines.length - 1))]);
}

/** To the next line that fits the selector, and round again from the top. */
export function jumpTo(selector, block) {
  const lines = allLines();
  const from = lines.indexOf(cursor ?? (block === 'start' ? lines[0] : null)) + 1;
  const next = [...lines.slice(from), ...lines.slice(0, from)].find(it => it.matches(selector));
  if (next) setCursor(next, block);
}
