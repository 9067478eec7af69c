// Which student is on the desk, the bar above, and the keys.

import { closeEditor, edit, showComments } from './comments.js';
import { STATES, chooseAlike, classList, editItem, help, setScore, writeUploads } from './dialogs.js';
import { $, button, clickEnded, fill, h, patch, plural, points, toast } from './dom.js';
import { accept, canAccept, canScore, dropDraft, finish, insistOnMark, lookAt, overrule, panel, partsOf, stateOf, toggle, total } from './marks.js';
import { choices, choose, desk, itemKeys, records, rubric, start } from './store.js';
import { undo } from './undo.js';
import { currentLine, fetchView, jumpTo, moveCursor, nextReport, setCursor, showWork, turnPage } from './work.js';

const LAYOUTS = ['both', 'report', 'results'];
/** Nobody reads a student's work in less. */
const GLANCE_MS = 600;

/** The student on screen. Keys are for them, also while the next one is on the way. */
let current = null;
let wanted = null;
/** What the files on screen depend on. */
let drawn = null;
let hasFiles = false;
/** Until then, “Done” is taken for a repeat of the key or click that brought this student. Any other input ends that. */
let unseenUntil = 0;
const row = () => desk.rows.get(current);

const scrambled = id => [...id].reduce((sum, it) => Math.imul(sum ^ sum >>> 15 ^ it.codePointAt(0), 2654435761), 7) >>> 0;
let sorted = {};
/** Each student's place by id, which shares the class out, and a number that tells nothing. */
function places() {
  if (sorted.edition !== desk.edition) {
    const ids = [...desk.rows.values()].filter(it => it.status !== 'missing').map(it => it.id).sort();
    const ranks = all => new Map(all.map((id, at) => [id, at]));
    sorted = { edition: desk.edition, share: ranks(ids), blind: ranks([...desk.rows.keys()].sort((a, b) => scrambled(a) - scrambled(b))) };
  }
  return sorted;
}

const ui = {
  go,
  setScore,
  chooseAlike,
  editItem: (entry, part) => editItem(row(), entry, part),
  nameOf: it => choices.blind ? `Student ${places().blind.get(it.id) + 1}` : it.name || it.id,
  /** This marker's students. */
  order() {
    const [[index, count], { share, blind }] = [choices.share.split('/').map(Number), places()];
    const own = [...desk.rows.values()].filter(it => count === 1 || share.get(it.id) % count === index - 1);
    return choices.blind ? own.sort((a, b) => blind.get(a.id) - blind.get(b.id)) : own;
  },
  mask: text => text,
};

/** Takes the student's names out of a text. Short ones would also fit what is code. */
function masker(student) {
  const names = [student.name, student.id, ...student.aliases].filter(it => it.length >= (/^[ -~]*$/.test(it) ? 4 : 2));
  const pattern = names.map(it => it.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '[\\s_-]*')).join('|');
  const known = new RegExp(pattern, 'gi');
  return text => choices.blind && pattern ? text.replace(known, '▒▒▒') : text;
}

async function go(id) {
  closeEditor();
  wanted = id;
  const [edition, isBlind] = [desk.edition, choices.blind];
  const view = await fetchView(id).catch(error => error);
  await clickEnded();
  if (wanted !== id) return;
  wanted = null;
  if (id !== current && insistOnMark()) return;
  if (edition !== desk.edition || isBlind !== choices.blind) return desk.rows.has(id) ? go(id) : render();
  if (view instanceof Error) return toast(view.message);
  closeEditor();
  if (!$('dialog').open) $('code').focus();
  if (current != null && id !== current) unseenUntil = performance.now() + GLANCE_MS;
  [current, drawn, hasFiles] = [id, `${edition} ${isBlind}`, view.files.length > 0];
  sessionStorage.setItem('student', id);
  ui.mask = masker(row());
  lookAt(row());
  showWork(id, view, { mask: ui.mask, isBlind, nextLayout, onfiles: () => showComments(row(), true) });
  showComments(row(), true);
  render();
  for (const it of [nextUnmarked(), neighbour(1)]) if (it) fetchView(it.id);
}

function neighbour(by) {
  const order = ui.order();
  return order[order.findIndex(it => it.id === current) + by];
}

function nextUnmarked() {
  const [order, entries] = [ui.order(), rubric()];
  const at = order.findIndex(it => it.id === current);
  return [...order.slice(at + 1), ...order.slice(0, Math.max(at, 0))].find(it => !['done', 'missing'].includes(stateOf(it, entries)));
}

function advance() {
  const next = nextUnmarked();
  if (next) return go(next.id);
  toast(['done', 'missing'].includes(stateOf(row())) ? 'All are marked. U writes the uploads.' : 'This is the last one.');
}

const step = by => neighbour(by) && go(neighbour(by).id);
function done() {
  const isUnmarked = partsOf(row()).some(it => !it.isDone && !it.versions.length);
  if (isUnmarked && !hasFiles) return toast('There is nothing to read, so type the marks (S). N goes on without.');
  if (performance.now() < unseenUntil) {
    unseenUntil = performance.now() + GLANCE_MS;
    return toast('This is the next student, who is not marked yet.');
  }
  if (finish(row())) advance();
}
const nextLayout = () => choose({ layout: (choices.layout + 1) % LAYOUTS.length });
const hideNames = () => choose({ blind: !choices.blind });
const list = () => classList(current, ui);

function comment(line, isNew) {
  if (!line) return MARKING.w();
  const [file, number] = [line.parentElement.dataset.file, Number(line.dataset.line)];
  const own = records(row(), 'comment').find(({ says }) => says.comment.file === file && says.comment.line === number);
  edit(row(), file, number, isNew ? null : own);
}

function render() {
  const fault = desk.head?.fault;
  patch($('alerts'),
    desk.trouble && h('p.bad', null, desk.pending.length > 0 && h('b', null, `${plural(desk.pending.length, 'change')} not saved yet. `), desk.trouble),
    desk.head?.is_behind && h('p.warn', { id: 'behind' }, h('b', null, 'The class has changed since this desk graded it, so work and grades here may be old. '),
      button('button', 'Grade it again', 'U', () => writeUploads(ui))),
    fault && h('p.warn.message', null, h('b', null, 'Marks are saved, but grades wait until this is mended: '), fault));
  if (!desk.head) return;
  if (!desk.rows.size) return fill($('code'), h('p.empty', null, 'The class has no students.'));
  // Drawing anew would take the focus, and the rest of the text would run as keys.
  const isTyping = document.activeElement.matches('textarea, #marks input');
  if (wanted == null && (!row() || !isTyping && drawn !== `${desk.edition} ${choices.blind}`)) {
    const last = desk.rows.get(current ?? sessionStorage.getItem('student'));
    go((last ?? nextUnmarked() ?? ui.order()[0] ?? [...desk.rows.values()][0]).id);
  }
  if (!row()) return;
  const [student, entries] = [row(), rubric()];
  const states = ui.order().map(it => stateOf(it, entries)).filter(it => it !== 'missing');
  const marked = states.filter(it => it === 'done').length;
  const [state, tone] = STATES[stateOf(student)];
  document.title = `${ui.nameOf(student)} · ${desk.head.title}`;
  $('columns').dataset.layout = LAYOUTS[choices.layout];
  patch($('bar'),
    button('button', '‹', null, () => step(-1), { disabled: !neighbour(-1), 'aria-label': 'Previous student', title: 'Previous student (←)' }),
    button('button', '›', null, () => step(1), { disabled: !neighbour(1), 'aria-label': 'Next student', title: 'Next student (→)' }),
    h('h1', { id: 'who' }, ui.nameOf(student)),
    h('small.quiet', null, !choices.blind && student.id !== student.name && student.id),
    h('span', { id: 'state', class: tone ? `badge ${tone}` : 'tag' }, state),
    h('span.title.quiet', null, desk.head.title),
    h('small', { id: 'saved', class: desk.trouble ? 'minus' : 'quiet', title: desk.head.file },
      desk.pending.length ? desk.trouble ? 'Not saved' : 'Saving…' : 'Saved'),
    button('button', [h('progress', { value: marked, max: states.length || 1 }), `${marked} of ${states.length} marked`,
      choices.share !== '1/1' && ` in share ${choices.share}`], 'L', list, { id: 'progress' }),
    button('button', choices.blind ? 'Show names' : 'Hide names', 'H', hideNames),
    button(marked === states.length ? 'button.primary' : 'button', 'Write uploads', 'U', () => writeUploads(ui)),
    button('button', 'Keys', '?', help));
  patch($('marks'), panel(student, ui));
  const { label, value } = total(student);
  patch($('finish'),
    student.status !== 'missing' && h('p.score', { id: 'total' }, h('small', null, label), h('b', null, points(value)), ` / ${points(student.max_grade)}`),
    button('button.primary', partsOf(student).every(it => it.isDone) ? 'Next unmarked' : 'Done, next', '↵', done));
  showComments(student);
}

/** These go on while a key is held. */
const READING = {
  l: list,
  j: () => moveCursor(1), k: () => moveCursor(-1), arrowdown: () => moveCursor(1), arrowup: () => moveCursor(-1),
  ' ': event => $('code').scrollBy(0, $('code').clientHeight * (event.shiftKey ? -0.85 : 0.85)),
  f: () => jumpTo('[data-line="1"]', 'start'), e: () => jumpTo(':has(+ p)', 'center'),
  ']': () => turnPage(1), '[': () => turnPage(-1), r: nextReport, v: nextLayout,
  '.': () => $('results').scrollBy(0, 200), ',': () => $('results').scrollBy(0, -200),
  arrowright: () => step(1), arrowleft: () => step(-1), n: advance,
};
const MARKING = {
  enter: done,
  c: event => comment(currentLine(), event.shiftKey),
  w: () => row().status !== 'missing' && edit(row(), null, null),
  i: () => partsOf(row()).length && ui.editItem(null, partsOf(row())[0].name),
  s: () => $('marks').querySelector('input')?.focus(),
  a: () => canAccept(row()) ? accept(row()) : canScore(row()) && setScore(row()),
  g: () => chooseAlike(row()),
  o: () => overrule(row()),
  z() {
    const last = undo();
    if (!last) return toast('Nothing to undo.');
    const student = desk.rows.get(last.student);
    const what = student ? `${last.what}, for ${ui.nameOf(student)}` : last.what;
    toast(last.isUndone ? `Undone: ${what}.` : `Not undone where another marker has changed it since: ${what}.`);
    lookAt(row());
    if (student && student.id !== current) go(student.id);
  },
  h: hideNames, u: () => writeUploads(ui), '?': help,
};

addEventListener('keydown', event => {
  const { target } = event;
  // AltGr, which some layouts need for brackets, comes as Ctrl and Alt.
  const isShortcut = event.metaKey || event.ctrlKey && !event.altKey || event.altKey && !/[[\]]/.test(event.key);
  if (!row() || $('dialog').open || isShortcut || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (key !== 'enter' && !target.closest('#finish')) unseenUntil = 0;
  if (key === 'escape') dropDraft();
  if (target.matches('input, textarea, select')) {
    const inputs = [...$('marks').querySelectorAll('input')];
    if (!inputs.includes(target) || !['enter', 'escape'].includes(key)) return;
    if (!insistOnMark()) (key === 'enter' && inputs[inputs.indexOf(target) + 1] || $('code')).focus();
    return event.preventDefault();
  }
  if (['enter', ' '].includes(key) && target.matches('button, summary, a')) return;
  const digit = /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(event.code)?.[1];
  const index = (Number(digit) + 9) % 10 + (event.shiftKey && key !== digit ? 10 : 0);
  const marking = key === 'enter' && target.matches('.said') ? () => target.click()
    : MARKING[key] ?? (digit && (() => toggle(row(), rubric().map(it => it.versions[0]).find(it => it.key === itemKeys()[index]))));
  const action = READING[key] ?? marking;
  if (!action) return;
  event.preventDefault();
  // No key may mark a student whom the marker has not seen.
  if (READING[key] || !event.repeat && wanted == null && !insistOnMark()) action(event);
});

addEventListener('click', event => {
  if (!event.target.closest('#finish')) unseenUntil = 0;
  if (!event.target.closest('#side button')) return;
  // An open comment is the earlier action.
  closeEditor();
  // The second click of two would meet whatever the first has put there.
  if (event.detail > 1 || insistOnMark()) {
    event.stopPropagation();
    if (document.activeElement.matches('button')) $('code').focus({ preventScroll: true });
  }
}, true);

addEventListener('click', event => {
  const { target } = event;
  if (target.closest('a[href^="#"]')) event.preventDefault();
  const line = target.closest('#code [data-line], #report [data-line]');
  if (line && getSelection().isCollapsed) {
    setCursor(line);
    if (event.clientX - line.getBoundingClientRect().left < parseFloat(getComputedStyle(line).paddingLeft) - 4) comment(line, true);
  }
  // After a click, Enter is again for the student, and not for that button.
  const isOnButton = document.activeElement.matches('button, summary');
  if (event.detail && isOnButton && !$('dialog').open) $('code').focus({ preventScroll: true });
});
// A PDF viewer keeps the keys to itself, and may take them unasked. It has them only under the pointer.
let focused = null;
const takeKeysBack = () => !$('report').matches('.pointed') && document.activeElement.matches('iframe')
  && (focused?.isConnected ? focused : $('code')).focus({ preventScroll: true });
addEventListener('focusin', ({ target }) => { if (target.matches?.(':not(iframe)')) focused = target; });
// Over a viewer the page hears nothing, so a viewer gets the pointer only once the page has seen it come.
addEventListener('pointerover', ({ target }) => {
  $('report').classList.toggle('pointed', !!target.closest('#report .page'));
  takeKeysBack();
});
addEventListener('blur', () => setTimeout(takeKeysBack));

desk.onleave = () => {
  closeEditor();
  // That saves a mark which is still in its field.
  document.activeElement.blur();
};

let isQueued = false;
desk.onchange = async () => {
  if (isQueued) return;
  isQueued = true;
  await clickEnded();
  isQueued = false;
  render();
};
start();
