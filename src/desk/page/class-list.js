// The list of the class, in which a marker finds a student and chooses their share.

import { dialog, field, noteList, openDialog, select } from './dialogs.js';
import { h, patch, points } from './dom.js';
import { finder } from './find.js';
import { goTo, shownRow } from './navigation.js';
import { badgeClass, stateOf } from './parts.js';
import { idBesideName, nameOf, ownStudents, presenceNote } from './roster.js';
import { desk, preferences, rubric, setPreferences } from './store.js';

const MAX_LISTED = 200;
const MAX_SHARES = 12;

/** This marker's students who fit all the typed words, as `{row, state}`. */
function matching(typed) {
  const fits = finder(typed);
  const entries = rubric();
  return ownStudents()
    .map(row => ({ row, state: stateOf(row, entries) }))
    .filter(({ row, state }) => fits(`${nameOf(row)} ${preferences.blind ? '' : row.id} ${state.label}`));
}

function pick(row) {
  dialog.close();
  if (row) goTo(row.id);
}

function line({ row, state }, isSelected) {
  const id = idBesideName(row);
  const presence = presenceNote(row);
  return h('p', { role: 'option', 'aria-selected': String(isSelected), onclick: () => pick(row) },
    h('span', null, nameOf(row), id && h('small.quiet', null, id), presence && h('small.presence', null, presence)),
    h('span', { class: badgeClass(state) }, state.label),
    h('b', null, row.grade == null ? '' : points(row.grade)));
}

function drawLines(list, found, selected) {
  const first = Math.max(0, selected - MAX_LISTED / 2);
  patch(list,
    found.slice(first, first + MAX_LISTED).map((student, index) => line(student, first + index === selected)),
    found.length > first + MAX_LISTED && h('small.quiet', null, 'Type to find the others.'));
  list.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest' });
}

/** The two menus that say what this marker marks. */
function shareMenus(onchange) {
  const shares = [['1/1', 'Everybody']];
  for (let count = 2; count <= MAX_SHARES; count++) {
    for (let share = 1; share <= count; share++) shares.push([`${share}/${count}`, `Share ${share} of ${count}`]);
  }
  const parts = [['', 'All parts']];
  for (const { name } of shownRow()?.part_marks ?? []) parts.push([name, name]);

  const menu = (name, options) => select(options, preferences[name], {
    name,
    onchange({ target }) {
      setPreferences({ [name]: target.value });
      onchange();
    },
  });
  return h('div.pair', null, field('I mark', menu('share', shares)), field('In', menu('part', parts)));
}

export function showClassList() {
  const list = h('div.students', { role: 'listbox' });
  let found = matching('');
  let selected = Math.max(0, found.findIndex(({ row }) => row.id === shownRow()?.id));

  function draw(index) {
    found = matching(search.value);
    selected = index;
    drawLines(list, found, selected);
  }
  function onkeydown(event) {
    const offset = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (offset == null || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    const index = Math.max(0, Math.min(selected + offset, found.length - 1));
    if (event.key === 'Enter') pick(found[index]?.row);
    else draw(index);
  }
  const search = h('input', {
    autofocus: true,
    placeholder: 'A name, an id, or a state like “review”',
    'aria-label': 'Find a student',
    oninput: () => draw(0),
    onkeydown,
  });
  openDialog('The class', shareMenus(() => draw(0)), search, list, noteList(desk.head.notes));
  drawLines(list, found, selected);
}
