// The class list, the forms, the upload files and the list of keys.

import { $, button, download, fill, h, number, patch, plural, points, signed, toast } from './dom.js';
import { addItem, generalComments, markAlike, partOf, partsOf, replaceItem, settle, stateOf, untouchedAlike } from './marks.js';
import { call, choices, choose, desk, newId, rubric, sync } from './store.js';

export const STATES = {
  open: ['To mark', ''], done: ['Marked', 'good'], review: ['To review', 'warn'],
  dispute: ['Marks differ', 'warn'], missing: ['Nothing handed in', ''],
};
const MOST_LISTED = 200;
const MOST_SHARES = 12;

const dialog = $('dialog');
function open(title, ...content) {
  fill(dialog, h('div.line', null, h('h1', null, title), button('button.link', 'Close', 'Esc', () => dialog.close())), content);
  if (!dialog.open) {
    // Closing gives the focus back at once, so the very next key is the student's again.
    $('code').focus({ preventScroll: true });
    dialog.showModal();
  }
  dialog.querySelector('[autofocus]')?.focus();
}

const field = (label, input) => h('label.field', null, h('span', null, label), input);
const select = (options, chosen, attributes) =>
  h('select', attributes, options.map(([value, label]) => h('option', { value, selected: value === chosen }, label)));
const form = (save, ...content) => h('form', { onsubmit(event) { event.preventDefault(); dialog.close(); save(); } }, content);
function pointsField(value, fault, attributes) {
  const check = () => input.setCustomValidity(fault(number(input.value), input.value.trim()) || '');
  const input = h('input', { value, required: true, oninput: check, onfocus: () => input.select(), ...attributes });
  return input;
}

/** Without an entry, makes an item in that part and gives it to the student. */
export function editItem(row, entry, partName) {
  const old = entry?.versions[0];
  const text = h('input', { value: old?.text, required: true, pattern: '.*\\S.*', maxlength: 500, autofocus: !old, placeholder: 'What the student will read' });
  const amount = pointsField(old && signed(old.points), it => Number.isNaN(it) && 'Write points, like 5 or +2.', { autofocus: !!old });
  const part = select(row.part_marks.map(it => [it.name, it.name]), old?.part ?? partName, { disabled: !!old });
  const has = it => it.part_marks.some(tally => partOf(it, tally).marks.items.includes(old.key));
  const count = old ? [...desk.rows.values()].filter(has).length : 0;
  const save = () => {
    // A number with no sign keeps the item's. Most new items take points off.
    const hasSign = /^[-+−]/.test(amount.value.normalize('NFKC').trim());
    const typed = number(amount.value) * (hasSign || old?.points > 0 ? 1 : -1);
    const value = old && amount.value === amount.defaultValue ? old.points : typed;
    const item = { key: newId(), ...old, part: part.value, text: text.value.trim().toWellFormed(), points: value };
    if (old) replaceItem(entry, item); else addItem(row, item);
  };
  open(old ? 'Change the item' : 'New rubric item', form(save,
    entry?.versions.length > 1 && h('div.callout.warn', null, 'It was changed in two ways. What you save replaces both:',
      entry.versions.map(it => h('p', null, `${signed(it.points)} ${it.text}`))),
    field('Text', text), field(old?.points > 0 ? 'Points: 2 is a bonus, and -5 takes five off' : 'Points: 5 takes five off, and +2 is a bonus', amount), field('Part', part),
    h('div.line', null, h('span.quiet', null, old ? `This changes the marks of ${plural(count, 'student')}.` : 'This student gets it at once.'),
      h('span', null, old && !count && old.points_in_settings == null && button('button', 'Delete', null, () => { replaceItem(entry, null); dialog.close(); }),
        h('button.primary', null, 'Save', h('kbd', null, '↵'))))));
}

/** The same output says nothing of a report, so the marker chooses among several parts. */
export function chooseAlike(row) {
  const parts = partsOf(row).filter(part => untouchedAlike(row, part.name).length);
  if (!parts.length) return toast('No unmarked student has the same wrong outputs.');
  const comments = generalComments(row);
  if (row.part_marks.length === 1) return markAlike(row, parts, comments);
  const boxes = new Map();
  const option = (value, label) => {
    boxes.set(value, h('input', { type: 'checkbox', autofocus: !boxes.size }));
    return h('label.option', null, boxes.get(value), label);
  };
  const isChosen = value => boxes.get(value).checked;
  open('What do the others get?', form(() => markAlike(row, parts.filter(isChosen), comments.filter(isChosen)),
    parts.map(part => option(part, `${part.name}: ${points(part.score)} / ${points(part.most)}, for ${plural(untouchedAlike(row, part.name).length, 'student')}`)),
    comments.map(comment => option(comment, `The comment “${comment.text}”`)),
    h('div.line', null, h('small.quiet', null, 'Only their outputs are the same. Space ticks a box.'),
      h('button.primary', null, 'Mark them', h('kbd', null, '↵')))));
}

export function setScore(row) {
  const most = row.max_score;
  const score = pointsField(row.proposal && points(row.proposal.score), it => !(it >= 0 && it <= most) && `Write a number from 0 to ${most}.`, { autofocus: true });
  const reason = h('input', { required: true, pattern: '.*\\S.*', maxlength: 500, placeholder: 'Builds only on Windows; run by hand' });
  open('Settle the review', form(() => settle(row, number(score.value), reason.value.trim().toWellFormed()),
    field(`The automatic part, out of ${points(most)}`, score), field('The reason, which the student will read', reason),
    h('div.line', null, h('small.quiet', null, 'To judge another main file or a mended copy, name it in decisions.toml and write the uploads.'),
      h('button.primary', null, 'Save', h('kbd', null, '↵')))));
}

/** `ui` has `order`, `nameOf` and `go`. */
export function classList(current, ui) {
  const list = h('div.students', { role: 'listbox' });
  let [found, chosen] = [[], 0];
  const pick = row => { dialog.close(); if (row) ui.go(row.id); };
  const draw = () => {
    const [words, entries] = [search.value.toLowerCase().split(/\s+/), rubric()];
    const states = ui.order().map(row => ({ row, state: STATES[stateOf(row, entries)] }));
    found = states.filter(({ row, state }) => words.every(it =>
      `${ui.nameOf(row)} ${choices.blind ? '' : row.id} ${state[0]}`.toLowerCase().includes(it)));
    if (chosen == null) chosen = Math.max(0, found.findIndex(it => it.row.id === current));
    const from = Math.max(0, chosen - MOST_LISTED / 2);
    patch(list, found.slice(from, from + MOST_LISTED).map(({ row, state }, index) => h('p', {
      role: 'option', 'aria-selected': String(from + index === chosen), onclick: () => pick(row),
    }, h('span', null, ui.nameOf(row), !choices.blind && row.id !== row.name && h('small.quiet', null, row.id)),
      h('span', { class: state[1] ? `badge ${state[1]}` : 'tag' }, state[0]), h('b', null, row.grade == null ? '' : points(row.grade)))),
    found.length > from + MOST_LISTED && h('small.quiet', null, 'Type to find the others.'));
    list.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest' });
  };
  const search = h('input', {
    autofocus: true, placeholder: 'A name, an id, or a state like “review”', 'aria-label': 'Find a student',
    oninput() { chosen = 0; draw(); },
    onkeydown(event) {
      const by = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (by == null || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      chosen = Math.max(0, Math.min(chosen + by, found.length - 1));
      if (by) draw(); else pick(found[chosen]?.row);
    },
  });
  const chooser = (key, options) => select(options, choices[key], { name: key, onchange(it) { choose({ [key]: it.target.value }); chosen = 0; draw(); } });
  const shares = Array.from({ length: MOST_SHARES - 1 }, (_, at) => at + 2)
    .flatMap(count => Array.from({ length: count }, (_, at) => [`${at + 1}/${count}`, `Share ${at + 1} of ${count}`]));
  const parts = desk.rows.get(current)?.part_marks.map(it => [it.name, it.name]) ?? [];
  open('The class', h('div.pair', null, field('I mark', chooser('share', [['1/1', 'Everybody'], ...shares])),
    field('In', chooser('part', [['', 'All parts'], ...parts]))), search, list, notes(desk.head.notes));
  chosen = null;
  draw();
}

const notes = all => all.length > 0 && h('details.notes', { open: !choices.blind },
  h('summary', null, plural(all.length, 'note'), choices.blind && ', with names'), all.map(it => h('p.note.message', null, it)));

export async function writeUploads(ui) {
  const title = 'Write uploads';
  const waiting = h('p', null, 'Grading the class and writing its files…');
  open(title, waiting);
  try {
    await sync();
    if (desk.pending.length) throw Error(`Some marks are not saved yet. ${desk.trouble ?? ''}`);
    const written = await (await call({ call: 'grade' })).json();
    await sync();
    if (!dialog.open || !waiting.isConnected) return toast('The uploads are written.');
    const lacking = [...desk.rows.values()].filter(it => it.status !== 'missing' && it.grade == null);
    const save = (path, index) => () => call({ call: 'upload', index }).then(it => it.blob()).then(it => download(it, path), it => toast(it.message));
    open(title, h('p.callout.good', { id: 'written' }, `${plural(written.graded, 'grade')} written, with the feedback, in ${written.folder}.`),
      lacking.length > 0 && h('p.callout.warn', null, `${plural(lacking.length, 'student')} with no grade yet: `,
        lacking.slice(0, 20).map((it, at) => [at > 0 && ', ', button('button.link', ui.nameOf(it), null, () => { dialog.close(); ui.go(it.id); })]), lacking.length > 20 && ', …'),
      written.uploads.map((path, index) => h('div.line.upload', null, h('code', null, path), button('button', 'Save a copy', null, save(path, index)))),
      !written.uploads.length && h('p.quiet', null, 'Start the desk with --worksheet to have the LMS’s sheet filled in.'),
      notes([...written.advice, ...written.notes]));
  } catch (error) {
    open(title, h('p.callout.bad.message', null, error.message));
  }
}

const KEYS = {
  Mark: [['1 … 0', 'Give or take back an item (Shift for 11 to 20)'], ['↵', 'Done, and on to the next unmarked'], ['I', 'New item'],
    ['S', 'Type a mark'], ['C', 'Comment on the line, or change its comment'], ['W', 'Comment on the whole'], ['A', 'Settle the review'],
    ['G', 'Mark those with the same wrong outputs alike'], ['O', 'Use the desk’s mark, not that in marks.csv'], ['Z', 'Undo']],
  Read: [['↓ ↑', 'Line by line (also J and K)'], ['Space', 'Page by page (Shift for back)'], ['F', 'Next file'], ['E', 'Next error, finding or comment'],
    ['] [', 'The report’s pages'], ['R', 'Next report file'], ['. ,', 'Scroll the results'], ['V', 'Results, report or both']],
  Class: [['N', 'Next unmarked'], ['→ ←', 'Next and previous student'], ['L', 'The list, and your share of it'], ['H', 'Hide names'], ['U', 'Write uploads']],
};
export const help = () => open('Keys', h('div.keys', null, Object.entries(KEYS).map(([title, keys]) =>
  h('section', null, h('h3', null, title), keys.map(([key, what]) => h('p', null, h('span', null, key.split(' ').map(it => it === '…' ? it : h('kbd', null, it))), what))))));
