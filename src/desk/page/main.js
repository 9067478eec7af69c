// Starts the page, and draws it whenever something changes.
//
// store.js holds the data and talks to the server. parts.js works out marks from it, and actions.js
// changes them. navigation.js knows which student is on screen. The other modules draw.

import { showClassList } from './class-list.js';
import { closeEditor, showComments } from './comments.js';
import { $, button, clickEnded, fill, h, patch, plural, points } from './dom.js';
import { listenForInput, showKeys, undoLastAction } from './keys.js';
import {
  ensureStudentShown, finishAndGoOn, followHistory, goToNeighbour, neighbour, shownRow, toggleNames,
} from './navigation.js';
import { panel } from './panel.js';
import { drawLayout, listenToDividers } from './panes.js';
import { STATES, badgeClass, partsOf, stateOf, total } from './parts.js';
import { keepFocusFromViewers } from './pdf.js';
import { idBesideName, nameOf, ownStudents, presenceNote } from './roster.js';
import { connect, desk, preferences, rubric } from './store.js';
import { lastAction } from './undo.js';
import { writeUploads } from './uploads.js';

function render() {
  patch($('alerts'), alerts());
  if (!desk.head) return;
  if (!desk.rows.size) return fill($('code'), h('p.empty', null, 'The class has no students.'));
  ensureStudentShown();
  const row = shownRow();
  if (!row) return;
  document.title = `${nameOf(row)} · ${desk.head.title}`;
  drawLayout();
  patch($('bar'), topBar(row));
  patch($('marks'), panel(row));
  patch($('finish'), footer(row));
  showComments(row);
}

function alerts() {
  const unsaved = desk.pending.length;
  return [
    desk.saveError && h('p.bad.message', null,
      unsaved > 0 && h('b', null, `${plural(unsaved, 'change')} not saved yet. `),
      desk.saveError),
    desk.head?.is_behind && h('p.warn', { id: 'behind' },
      h('b', null, 'The class has changed since this desk graded it, so work and grades here may be old. '),
      button('button', 'Grade it again', 'U', writeUploads)),
    desk.head?.fault && h('p.warn.message', null,
      h('b', null, 'Marks are saved, but grades wait until this is fixed: '),
      desk.head.fault),
  ];
}

function topBar(row) {
  const entries = rubric();
  const states = ownStudents().map(student => stateOf(student, entries)).filter(state => state !== STATES.missing);
  const markedCount = states.filter(state => state === STATES.done).length;
  const state = stateOf(row);
  const presence = presenceNote(row);
  const progress = [
    h('progress', { value: markedCount, max: states.length || 1 }),
    `${markedCount} of ${states.length} marked`,
    preferences.share !== '1/1' && ` in share ${preferences.share}`,
  ];
  return [
    neighbourButton('‹', -1, 'Previous student', '←'),
    neighbourButton('›', 1, 'Next student', '→'),
    h('h1', { id: 'who' }, nameOf(row)),
    h('small.quiet', null, idBesideName(row)),
    h('span', { id: 'state', class: badgeClass(state) }, state.label),
    presence
      ? h('span.title', null, h('span.badge.warn', { id: 'presence', title: presence }, presence))
      : h('span.title.quiet', null, desk.head.title),
    h('small', { id: 'saved', class: desk.saveError ? 'minus' : 'quiet', title: desk.head.file }, saveStatus()),
    button('button', 'Undo', 'Z', undoLastAction, { id: 'undo', title: lastAction() ? `Undo ${lastAction()}` : 'Nothing to undo' }),
    button('button', progress, 'L', showClassList, { id: 'progress' }),
    button('button', preferences.blind ? 'Show names' : 'Hide names', 'H', toggleNames),
    uploadsButton({ isAllMarked: markedCount === states.length }),
    button('button', 'Keys', '?', showKeys),
  ];
}

function uploadsButton({ isAllMarked }) {
  const { unwritten, is_behind } = desk.head;
  const isOld = unwritten > 0 || is_behind;
  const label = ['Write uploads', h('small', { class: isOld ? 'badge warn' : 'tag' }, isOld ? 'out of date' : 'up to date')];
  const title = unwritten > 0 && `The uploads lack the latest marks or comments of ${plural(unwritten, 'student')}`;
  return button(isAllMarked && isOld ? 'button.primary' : 'button', label, 'U', writeUploads, { id: 'uploads', title });
}

function neighbourButton(symbol, offset, label, key) {
  const attributes = { disabled: !neighbour(offset), 'aria-label': label, title: `${label} (${key})` };
  return button('button', symbol, null, () => goToNeighbour(offset), attributes);
}

function saveStatus() {
  if (!desk.pending.length) return 'Saved';
  return desk.saveError ? 'Not saved' : 'Saving…';
}

function footer(row) {
  const { label, value } = total(row);
  const isDone = partsOf(row).every(part => part.isDone);
  return [
    row.status !== 'missing' && h('p.score', { id: 'total' },
      h('small', null, label),
      h('b', null, value == null ? '–' : points(value)),
      ` / ${points(row.max_grade)}`),
    button('button.primary', isDone ? 'Next unmarked' : 'Done, next', '↵', finishAndGoOn),
  ];
}

let isRenderQueued = false;

desk.onchange = async () => {
  if (isRenderQueued) return;
  isRenderQueued = true;
  await clickEnded();
  isRenderQueued = false;
  render();
};

desk.onleave = () => {
  closeEditor();
  // This saves a mark that is still in its field.
  document.activeElement.blur();
};

listenForInput();
listenToDividers();
keepFocusFromViewers();
followHistory();
connect();
