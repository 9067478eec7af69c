// The keyboard, the mouse, and the list of keys.

import { acceptReview, deleteComment, noteSeenItems, overruleSheet, toggleItem } from './actions.js';
import { showClassList } from './class-list.js';
import { closeEditor, editComment } from './comments.js';
import { askForScore, chooseAlike, dialog, editItem, openDialog } from './dialogs.js';
import { $, button, focusSource, h, toast } from './dom.js';
import { dropDraft, returnToInvalidMark } from './mark-field.js';
import {
  finishAndGoOn, goTo, goToNeighbour, goToNextUnmarked, isLoading, noteStudentSeen, shownRow, toggleNames,
} from './navigation.js';
import { focusNextDivider, nextLayout } from './panes.js';
import { canAccept, canScore, partsOf } from './parts.js';
import { nameOf } from './roster.js';
import { desk, findEntry, itemKeys, records, rubric } from './store.js';
import { undo } from './undo.js';
import { writeUploads } from './uploads.js';
import {
  currentLine, jumpToNextFile, jumpToNextNote, moveCursor, nextReport, paneInFocus, setCursor, turnPage, zoomBy,
} from './work.js';

/** These go on while a key is held. */
const READING_KEYS = {
  l: showClassList,
  j: () => moveCursor(1),
  k: () => moveCursor(-1),
  arrowdown: () => moveCursor(1),
  arrowup: () => moveCursor(-1),
  ' ': event => paneInFocus().scrollBy(0, paneInFocus().clientHeight * (event.shiftKey ? -0.85 : 0.85)),
  f: jumpToNextFile,
  e: jumpToNextNote,
  ']': () => turnPage(1),
  '[': () => turnPage(-1),
  r: nextReport,
  escape: focusSource,
  v: nextLayout,
  d: focusNextDivider,
  '.': () => $('results').scrollBy(0, 200),
  ',': () => $('results').scrollBy(0, -200),
  arrowright: () => goToNeighbour(1),
  arrowleft: () => goToNeighbour(-1),
  n: goToNextUnmarked,
};

/** Some keyboards have these on the number keys, where the rubric's items come first. */
const ZOOM_KEYS = { '+': () => zoomBy(1), '=': () => zoomBy(1), '-': () => zoomBy(-1) };

const MARKING_KEYS = {
  enter: finishAndGoOn,
  c: event => commentOn(currentLine(), { isNew: event.shiftKey }),
  delete: deleteCurrentComment,
  w: addGeneralComment,
  i: addRubricItem,
  s: () => $('marks').querySelector('input')?.focus(),
  a: acceptOrScore,
  g: () => chooseAlike(shownRow()),
  o: () => overruleSheet(shownRow()),
  z: undoLastAction,
  h: toggleNames,
  u: writeUploads,
  '?': showKeys,
};

const HELP = {
  Mark: [
    ['1 … 0', 'Give or take back an item (Shift for 11 to 20)'],
    ['↵', 'Done, and on to the next unmarked'],
    ['I', 'New item'],
    ['S', 'Type a mark'],
    ['C', 'Comment on the line, or change its comment'],
    ['Del', 'Delete the line’s comment'],
    ['W', 'Write a general comment'],
    ['A', 'Settle the review'],
    ['G', 'Mark those with the same wrong outputs alike'],
    ['O', 'Use the desk’s mark, not that in marks.csv'],
    ['Z', 'Undo'],
  ],
  Read: [
    ['↓ ↑', 'Line by line (also J and K)'],
    ['Space', 'Page by page (Shift for back)'],
    ['F', 'Next file'],
    ['E', 'Next error, finding or comment'],
    ['] [', 'The report’s pages'],
    ['+ −', 'Zoom the PDF'],
    ['R', 'Read the report, or the next one (Esc for the source)'],
    ['. ,', 'Scroll the results'],
    ['V', 'Results, report or both'],
    ['D', 'Next divider, which the arrow keys move'],
  ],
  Class: [
    ['N', 'Next unmarked'],
    ['→ ←', 'Next and previous student'],
    ['Alt ←', 'Back to the student before'],
    ['L', 'The list, and your share of it'],
    ['H', 'Hide names'],
    ['U', 'Write uploads'],
  ],
};

export function showKeys() {
  const caps = keys => keys.split(' ').map(key => key === '…' ? key : h('kbd', null, key));
  const line = ([keys, meaning]) => h('p', null, h('span', null, caps(keys)), meaning);
  const section = ([title, lines]) => h('section', null, h('h3', null, title), lines.map(line));
  openDialog('Keys', h('div.keys', null, Object.entries(HELP).map(section)));
}

function addGeneralComment() {
  if (shownRow().status !== 'missing') editComment(shownRow(), null, null);
}

const placeOf = lineElement => ({ file: lineElement.parentElement.dataset.file, line: Number(lineElement.dataset.line) });

function firstCommentOn(lineElement) {
  const { file, line } = placeOf(lineElement);
  return records(shownRow(), 'comment').find(({ says }) => says.comment.file === file && says.comment.line === line);
}

/** Opens the line's first comment, unless it has none or a new one is wanted. */
function commentOn(lineElement, { isNew }) {
  if (!lineElement) return addGeneralComment();
  const { file, line } = placeOf(lineElement);
  editComment(shownRow(), file, line, isNew ? null : firstCommentOn(lineElement));
}

/** The comment that has the focus, or else the first on the current line. */
function deleteCurrentComment({ target }) {
  if (target.closest('.said')) return target.closest('.said').querySelector('.delete')?.click();
  const record = currentLine() && firstCommentOn(currentLine());
  if (record) deleteComment(shownRow(), record);
}

function addRubricItem() {
  const [part] = partsOf(shownRow());
  if (part) editItem(shownRow(), null, part.name);
}

function acceptOrScore() {
  const row = shownRow();
  if (canAccept(row)) acceptReview(row);
  else if (canScore(row)) askForScore(row);
}

export function undoLastAction() {
  // An open comment is the last action.
  closeEditor();
  if (returnToInvalidMark()) return;
  const action = undo();
  if (!action) return toast('Nothing to undo.');
  const student = desk.rows.get(action.student);
  const what = student ? `${action.what}, for ${nameOf(student)}` : action.what;
  toast(action.isUndone ? `Undone: ${what}.` : `Not undone where another marker has changed it since: ${what}.`);
  noteSeenItems(shownRow());
  if (student && student.id !== shownRow().id) goTo(student.id);
}

function isBrowserShortcut({ metaKey, ctrlKey, altKey, key }) {
  // AltGr, which some layouts need for brackets, comes as Ctrl and Alt.
  return metaKey || (ctrlKey && !altKey) || (altKey && !/[[\]]/.test(key));
}

/** The index of the rubric item that a number key stands for, or null. */
function itemIndex(event) {
  // With Shift, only the key's place on the keyboard says which number it is.
  const digit = /^\d$/.test(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
  if (!digit) return null;
  const isSecondTen = event.shiftKey && event.key !== digit;
  return (Number(digit) + 9) % 10 + (isSecondTen ? 10 : 0);
}

function markingAction(key, event) {
  if (key === 'enter' && event.target.matches('.said')) return () => event.target.click();
  if (MARKING_KEYS[key]) return MARKING_KEYS[key];
  const index = itemIndex(event);
  if (index == null) return null;
  return () => toggleItem(shownRow(), findEntry(rubric(), itemKeys()[index])?.versions[0]);
}

/** In a mark's field, Enter goes to the next field, and Esc leaves. */
function onKeyInField(key, event) {
  const fields = [...$('marks').querySelectorAll('input')];
  if (!fields.includes(event.target) || !['enter', 'escape'].includes(key)) return;
  event.preventDefault();
  if (returnToInvalidMark()) return;
  const next = key === 'enter' ? fields[fields.indexOf(event.target) + 1] : null;
  (next ?? $('code')).focus();
}

function onKey(event) {
  if (!shownRow() || dialog.open || isBrowserShortcut(event) || event.isComposing) return;
  const { target } = event;
  const key = event.key.toLowerCase();
  if (key !== 'enter' && !target.closest('#finish')) noteStudentSeen();
  if (key === 'escape') dropDraft();
  if (target.matches('input, textarea, select')) return onKeyInField(key, event);
  if (['enter', ' '].includes(key) && target.matches('button, summary, a')) return;

  const read = READING_KEYS[key] ?? (itemIndex(event) == null && ZOOM_KEYS[key]);
  if (read) {
    event.preventDefault();
    read(event);
    return;
  }
  const action = markingAction(key, event);
  if (!action) return;
  event.preventDefault();
  // No key may mark a student whom the marker has not seen.
  if (!event.repeat && !isLoading() && !returnToInvalidMark()) action(event);
}

/** It sees a click before the button does, and may stop it. */
function beforeClick(event) {
  if (!event.target.closest('#finish')) noteStudentSeen();
  if (!event.target.closest('#side button') || event.target.closest('.editor')) return;
  // An open comment is the earlier action.
  closeEditor();
  // The second click of two would meet whatever the first has put there.
  if (event.detail > 1 || returnToInvalidMark()) {
    event.stopPropagation();
    if (document.activeElement.matches('button')) focusSource();
  }
}

function afterClick(event) {
  if (event.target.closest('a[href^="#"]')) event.preventDefault();
  const line = event.target.closest('#code [data-line], #report [data-line]');
  const isOnButton = event.target.closest('#comment-here');
  if (line && (isOnButton || getSelection().isCollapsed)) {
    setCursor(line);
    const numberWidth = parseFloat(getComputedStyle(line).paddingLeft) - 4;
    const isOnNumber = event.clientX - line.getBoundingClientRect().left < numberWidth;
    if (isOnNumber || isOnButton) commentOn(line, { isNew: true });
    else line.append(button('button.primary', 'Comment', 'C', null, { id: 'comment-here', tabindex: -1 }));
  }
  // After a click with the mouse, Enter is again for the student, and not for that button.
  const isByMouse = event.detail > 0;
  if (isByMouse && document.activeElement.matches('button, summary') && !dialog.open) {
    (event.target.closest('#report')?.querySelector('.page') ?? $('code')).focus({ preventScroll: true });
  }
}

export function listenForInput() {
  addEventListener('keydown', onKey);
  addEventListener('click', beforeClick, true);
  addEventListener('click', afterClick);
}
